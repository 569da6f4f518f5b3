import HubCore

/// A thermostat's switch. Once it has been told to go off, it is told again until it is seen off, also after a restart.
final class Heater {
    private static let retry = Duration.seconds(60)

    let id: EntityID
    private(set) lazy var entity = hub.entities.expect(id)
    /// The uptime at which it last switched, or was told to.
    private(set) var switched: Duration
    /// What the switch last said of itself. A time in which it is away changes nothing.
    private(set) var wasOn: Bool?
    /// Called if a command to go on has had no effect.
    var onUnheeded: () -> Void = {}
    private let hub: Context
    private let owner: String
    private let timer: HubTimer
    private let owesOff: Stored<Bool>
    private var awaitsOn = false
    private var seen = ""

    var isOn: Bool { entity?.state == "on" }
    var mayBeOn: Bool { entity?.state != "off" || awaitsOn }

    init(_ id: EntityID, for owner: EntityID, restedFor rest: Duration, hub: Context) {
        (self.id, self.owner, self.hub, timer) = (id, "\(owner)", hub, hub.timer())
        switched = hub.now.uptime - rest
        owesOff = hub.stored("owes_off", default: false)
    }

    /// Takes in the switch's state. Returns whether that has changed, and whether the switch has come back.
    func notice() -> (hasChanged: Bool, hasReturned: Bool) {
        guard let entity, case let before = exchange(&seen, with: entity.state), before != seen else {
            return (false, false)
        }
        guard entity.snapshot.isKnown else { return (true, false) }
        if exchange(&wasOn, with: isOn) != isOn, isOn || ["on", "off"].contains(before) { switched = hub.now.uptime }
        awaitsOn = awaitsOn && !isOn
        if owesOff.value { if isOn { turn(on: false) } else { owesOff.setSoon(false) } }
        return (true, !["on", "off"].contains(before))
    }

    func turn(on: Bool) {
        (owesOff.value, awaitsOn, switched) = (!on, on, hub.now.uptime)
        send(on: on)
        timer.start(after: Self.retry) { [self] in
            if exchange(&awaitsOn, with: false) { return onUnheeded() }
            if owesOff.value { if mayBeOn { turn(on: false) } else { owesOff.setSoon(false) } }
        }
    }

    /// Repeats the command for a switch that would otherwise go off by itself.
    func keepAlive() { send(on: isOn && !owesOff.value) }

    func send(on: Bool) {
        guard let entity, entity.isPresent else { return }
        // A switch that a gateway announces later may turn out to be a door's.
        guard !entity.reachesDoor() else { return hub.complain("\(owner) leaves \(id) alone, since it moves a door.") }
        let command = Command(on ? "turn_on" : "turn_off", from: .local(by: owner, via: Thermostat.key))
        let reply = hub.commands.acting(for: nil) { hub.commands.perform(command, on: entity) }
        if reply.error != nil { hub.complain("\(owner) could not switch \(id). \(reply.message ?? "")") }
    }
}
