import FoundationEssentials
import HubCore
import Signals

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

    /// How long after a birth message Zigbee2MQTT answers it, with `online` and its cache.
    private static let answerTime = Duration.seconds(29)...Duration.seconds(35)

    /// How long after a question the device's next message counts as its answer.
    private static let longestAnswer = Duration.seconds(3)

    private let hub: Context
    private let memory: Stored<Memory>
    /// When the doubt began, and whether the hub was there to hear the cache being sent. Nil after the first reading.
    private var gap: (endedAt: Duration, sawItsEnd: Bool)?
    private var brokerLostAt: Duration?
    /// When the hub sent a birth message, and whether the broker has said since that the gateway was already there.
    private var greeting: (at: Duration, wasOnline: Bool)?
    /// The uptime until which the gateway may send its cache, which looks like an answer.
    private var replaysEnd = Duration.zero
    private var answerDue = Duration.zero
    /// Whether the last reading was a change or an answer, and so came from the device and not from the cache.
    private(set) var wasFirstHand = false

    var isInDoubt: Bool { memory.value.isInDoubt }
    private var expectsAnswer: Bool { hub.now.uptime < answerDue }
    /// After Home Assistant's birth message the gateway sends its cached states again. A retained one that it finds at
    /// its start counts too.
    private var replayTime: Duration { greeting == nil ? Self.startUp : Self.startUp + Self.answerTime.upperBound }

    init(hub: Context) {
        self.hub = hub
        memory = hub.stored("gateway", default: Memory())
        hub.signals.on(GatewaysGreeted.self, about: "+") { [self] _ in greeting = (hub.now.uptime, false) }
        hub.onStart { [self] in if hub.lifecycle.hasRebooted { beginDoubt(sawItsEnd: false) } }
        hub.onBrokerChange { [self] in
            // The gateway may have restarted while the broker was away, when it could not say so.
            let lostAt = exchange(&brokerLostAt, with: hub.isBrokerConnected ? nil : hub.now.uptime)
            if let lostAt, hub.now.uptime > lostAt + Self.startUp { beginDoubt(sawItsEnd: false) }
        }
    }

    /// Returns true if the gateway, or its link to the device, is or has just been away.
    func noteAvailability(_ word: Availability.Word) -> Bool {
        if word == .wasOnline { greeting?.wasOnline = true }
        // The gateway repeats `online` after Home Assistant's birth message. That is no restart: it was running, or it
        // would not have heard it.
        let isAnswer = greeting.map { $0.wasOnline && Self.answerTime.contains(hub.now.uptime - $0.at) } ?? false
        let hasBeenAway = word == .offline || word == .hasConnected && !isAnswer
        if hasBeenAway { beginDoubt(sawItsEnd: true) }
        return hasBeenAway
    }

    func noteQuestion() {
        if !isInDoubt || hub.now.uptime > replaysEnd { answerDue = hub.now.uptime + Self.longestAnswer }
    }

    /// Returns the reading to believe, or nil if it only repeats what may be out of date.
    func judge(_ reading: Reading, isRetained: Bool, lastSeen: JSON) -> Reading? {
        let before = memory.value
        let isClosed = reading == .closed
        let isFromCache = exchange(&gap, with: nil).map { endedAt, sawItsEnd in
            if isRetained { return true }
            // The gateway may round its times down to a whole second.
            if let seen = Self.date(lastSeen), seen < hub.now.date(atUptime: endedAt) - 1 { return true }
            // A time in the future shows only that one of the two clocks is wrong.
            guard hub.now.uptime > endedAt + replayTime else {
                return Self.date(lastSeen).map { $0 > hub.now.date + 1 } ?? true
            }
            // If the hub missed the gateway's start, a cached state may first reach it inside a battery report.
            return !sawItsEnd && !isClosed
        }
        memory.value.wasClosed = isClosed
        wasFirstHand = expectsAnswer || isClosed != before.wasClosed
        if expectsAnswer, !isRetained { memory.value.isInDoubt = false }
        guard isInDoubt else { return reading }
        // With no earlier reading to compare it to, the hub believes a cached state only if it is `closed`, since that
        // starts no automatic closing.
        if isClosed == before.wasClosed ?? false { return nil }
        // The cache is saved only every five minutes, so it can be older than what the hub knew.
        if isFromCache == true, before.wasClosed != nil { return .unclear }
        memory.value.isInDoubt = false
        return reading
    }

    private func beginDoubt(sawItsEnd: Bool) {
        memory.value.isInDoubt = true
        gap = (hub.now.uptime, sawItsEnd)
        replaysEnd = hub.now.uptime + replayTime
        answerDue = .zero
    }

    /// `last_seen` is off by default. If it is on, it is in ISO 8601 or in milliseconds.
    private static func date(_ lastSeen: JSON) -> Date? {
        lastSeen.number.map { Date(timeIntervalSince1970: $0 / 1000) } ?? lastSeen.string.flatMap(Date.init(rfc3339:))
    }
}
