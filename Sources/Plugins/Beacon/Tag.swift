import Devices
import HubCore
import Signals

/// A beacon in a car, and the gateways that listen for it.
final class Tag {
    /// A parked tag's distance wobbles with each reading, so smaller changes are not published.
    private static let distanceStep = 1.0

    private let hub: Context
    private let entity: Entity
    private let timer: Alarm
    private var listeners: [Availability] = []
    private var rules: TagPresence
    private var presence = BeaconReport.Presence.unknown
    private var distance: Double?

    init(_ id: BeaconID, awayAfter: Duration, gateways: [Gateway], hub: Context) {
        self.hub = hub
        entity = hub.declare(.binarySensor)
        entity.attributes = Proximity.attributes(distance: nil)
        Proximity.addStatus(of: entity, hub: hub)
        timer = hub.timer()
        rules = TagPresence(awayAfter: awayAfter)
        for gateway in gateways {
            let listener = Availability(topic: gateway.statusTopic, hub: hub)
            listeners.append(listener)
            listener.onChange = { [unowned self] in
                rules.setListening(listeners.contains(where: \.isOnline), at: hub.now.uptime)
                checkAgain()
            }
            gateway.listen(for: id, hub: hub) { [self] distance, isRetained in
                if !isRetained { listener.noteSignOfLife() }
                if listener.isOnline { hear(distance: distance, isRetained: isRetained) }
            }
        }
    }

    private func hear(distance new: Double?, isRetained: Bool) {
        rules.hear(at: hub.now.uptime)
        // While it stays heard the timer is left to run out and look again, which is cheaper than moving it.
        if presence != .heard { checkAgain(isRetained: isRetained) }
        if let new, abs(new - (distance ?? .infinity)) >= Self.distanceStep { show(distance: new) }
    }

    private func checkAgain(isRetained: Bool = false) {
        let now = hub.now
        let new = rules.presence(at: now.uptime)
        if let absentAt = rules.absentAt, new != .absent { timer.start(at: absentAt) { [self] in checkAgain() } }
        guard exchange(&presence, with: new) != new else { return }
        entity.state = new.rawValue
        if new != .heard { show(distance: nil) }
        hub.log("The tag \(entity.id.name) is \(new == .unknown ? "unknown: nothing listens for it" : "\(new)").")
        hub.emit(BeaconReport(new, from: .tag, time: now.date, isRetained: isRetained), about: entity.id.name)
    }

    private func show(distance: Double?) {
        self.distance = distance
        entity.attributes = Proximity.attributes(distance: distance)
    }
}
