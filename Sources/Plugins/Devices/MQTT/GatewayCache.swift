import FoundationEssentials
import HubCore

/// Tells a contact's new readings from those that Zigbee2MQTT repeats from its cache.
///
/// It sends the cached reading when it starts, and again with each battery report. That is right as long as it has
/// been listening all the time. Once it has been away the door may have moved unheard, and only a change is news.
final class GatewayCache {
    private struct Memory: Codable, Equatable {
        var wasClosed: Bool?
        var isInDoubt = false
    }

    /// How long after it is back Zigbee2MQTT may still be sending its cache.
    private static let startUp = Duration.seconds(30)

    private let hub: Context
    private let memory: Stored<Memory>
    /// The availability topics on which a live `online` has come since the hub connected.
    private var online: Set<String> = []
    /// When the gateway came back, until its first reading.
    private var backAt: Duration?

    var isInDoubt: Bool { memory.value.isInDoubt }

    init(hub: Context) {
        self.hub = hub
        memory = hub.stored("gateway", default: Memory())
        hub.onStart { [self] in if hub.hasRebooted { beginDoubt() } }
        hub.onBrokerChange { [self] in online = [] }
    }

    /// Returns true if the gateway, or its link to the device, is or has just been away.
    func noteAvailability(isOnline: Bool, _ message: Message) -> Bool {
        if !isOnline { online.remove(message.topic) }
        // The first live `online` says that it has only just connected. It repeats that when Home Assistant starts.
        let hasBeenAway = !isOnline || !message.isRetained && online.insert(message.topic).inserted
        if hasBeenAway { beginDoubt() }
        return hasBeenAway
    }

    /// Nil if the reading only repeats what may be out of date.
    func judge(_ reading: Reading, isRetained: Bool, lastSeen: JSON) -> Reading? {
        let (before, isClosed) = (memory.value, reading == .closed)
        let isFromCache = exchange(&backAt, with: nil).map {
            isRetained || hub.now.uptime < $0 + Self.startUp && !wasSeen(lastSeen, after: $0)
        }
        memory.value.wasClosed = isClosed
        guard before.isInDoubt else { return reading }
        // With nothing to compare it to, the hub believes only `closed`, on which nothing moves by itself.
        if isClosed == before.wasClosed ?? false { return nil }
        // The cache is saved only every five minutes, so it can be older than what the hub knew.
        if isFromCache == true, before.wasClosed != nil { return .unclear }
        memory.value.isInDoubt = false
        return reading
    }

    private func beginDoubt() {
        memory.value.isInDoubt = true
        backAt = hub.now.uptime
    }

    /// `last_seen` is off by default. If it is on, it is in ISO 8601 or in milliseconds.
    private func wasSeen(_ lastSeen: JSON, after uptime: Duration) -> Bool {
        let time =
            lastSeen.number.map { Date(timeIntervalSince1970: $0 / 1000) }
            ?? lastSeen.string.flatMap(Date.init(rfc3339:))
        return time.map { $0 >= hub.now.date(atUptime: uptime) } ?? false
    }
}
