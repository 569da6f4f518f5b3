import Bluetooth
import Drivers
import HubCore
import Signals

/// A beacon in a car, and those that listen for it.
final class Tag {
    private let hub: Context
    private let entity: Entity
    private let timer: HubTimer
    /// The tag's measured signal at 1 m, which outranks the one that it claims.
    private let power: Double?
    private let isShared: Bool
    private var nextShare = Duration.zero
    private var listeners: [() -> Bool] = []
    private var rules: TagPresence
    private var presence = BeaconReport.Presence.unknown
    private var heardSince = Duration.zero
    private var ranging = Ranging()
    private var millivolts: UInt16?

    init(awayAfter: Duration, power: Double?, isShared: Bool, hub: Context) {
        self.hub = hub
        self.isShared = isShared
        self.power = power
        entity = hub.declare(.binarySensor)
        entity.deviceClass = "presence"
        timer = hub.timer()
        rules = TagPresence(awayAfter: awayAfter)
        Ranging.addStatus(of: entity, hub: hub)
        showAttributes()
        if isShared { hub.onStart(listenersChanged) }
    }

    func listen(with scanner: any AdvertSource, for identity: Identity) {
        let listener = listeners.count
        listeners.append { [unowned scanner] in scanner.isListening }
        var address: UInt64?
        scanner.listen(changed: listenersChanged) { [self] advert in
            if case .battery(let level)? = advert.frame, advert.address == address, level > 0,
                exchange(&millivolts, with: level) != level
            {
                showAttributes()
            }
            guard identity.matches(advert) else { return }
            address = advert.address
            hear(Sighting(rssi: advert.rssi.map(Double.init), power: advert.frame?.powerAtOneMetre), by: listener)
        }
    }

    func listen(with gateway: Gateway, for identity: Identity) {
        let listener = listeners.count
        let availability = Availability(topics: gateway.statusTopics, hub: hub)
        listeners.append { availability.isOnline }
        availability.onChange = { [unowned self] in listenersChanged() }
        hub.status.addCheck("gateway for \(entity.id.name)", needsBroker: true, availability.finding)
        gateway.listen(for: identity, hub: hub) { [self] sighting in
            if !sighting.isRetained { availability.noteSignOfLife() }
            if availability.isOnline { hear(sighting, by: listener) }
        } unreadable: { [self] in
            rules.noteUnreadable(at: hub.now.uptime)
            checkAgain()
        }
    }

    private func listenersChanged() {
        let isListening = listeners.contains { $0() }
        if isShared {
            hub.publish(hub.topics.of(entity.id, "listening"), isListening ? "online" : "offline", retain: true)
        }
        rules.setListening(isListening, at: hub.now.uptime)
        checkAgain()
    }

    private func hear(_ sighting: Sighting, by listener: Int) {
        let now = hub.now.uptime
        rules.hear(at: now)
        if isShared, !sighting.isRetained, now >= nextShare {
            nextShare = now + .milliseconds(500)
            let numbers = ["rssi": sighting.rssi, "power": power ?? sighting.power, "distance": sighting.distance]
            hub.publish(
                hub.topics.of(entity.id, "sighting"), JSON.object(numbers.compactMapValues { $0.map(JSON.number) }).text
            )
        }
        // While the tag stays heard, the timer is left to run out and look again, which is cheaper than moving it.
        if presence != .heard { checkAgain(isRetained: sighting.isRetained) }
        guard presence == .heard, let metres = sighting.metres(measuredPower: power) else { return }
        if ranging.take(metres: metres, from: listener, at: now) { showAttributes() }
        // One reading may be off by a factor of two, so it takes three to count.
        if let nearest = ranging.nearest, nearest.readings >= 3, !sighting.isRetained,
            now < heardSince + RangeReport.approach * 2
        {
            hub.signals.emit(RangeReport(metres: nearest.metres), about: entity.id.name)
        }
    }

    private func checkAgain(isRetained: Bool = false) {
        let now = hub.now
        let new = rules.presence(at: now.uptime)
        timer.start(at: rules.nextChange(after: now.uptime)) { [self] in checkAgain() }
        guard exchange(&presence, with: new) != new else { return }
        entity.state = new.state
        heardSince = now.uptime
        ranging = Ranging()
        showAttributes()
        hub.log("The tag \(entity.id.name) is \(new == .unknown ? "unknown: no listener can tell" : "\(new)").")
        hub.signals.emit(BeaconReport(new, from: .tag, time: now.date, isRetained: isRetained), about: entity.id.name)
    }

    private func showAttributes() {
        var attributes = ranging.attributes
        attributes["battery_volts"] = millivolts.map { .number(Double($0) / 1000) }
        entity.attributes = attributes
    }
}

/// What a listener says of a tag that it has heard.
struct Sighting {
    var rssi: Double?
    /// The signal at 1 m that the tag claims.
    var power: Double?
    /// The distance in metres, as the listener itself worked it out.
    var distance: Double?
    var isRetained = false

    func metres(measuredPower: Double?) -> Double? {
        if let distance, distance >= 0, measuredPower == nil || rssi == nil { return distance }
        guard let rssi, (-127..<20).contains(rssi) else { return nil }
        return RangeFilter.metres(
            rssi: rssi,
            power: measuredPower ?? power.flatMap { (-127..<0).contains($0) ? $0 : nil } ?? RangeFilter.usualPower)
    }
}
