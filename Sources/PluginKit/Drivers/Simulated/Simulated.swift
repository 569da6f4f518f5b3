import HubCore
import Signals

/// The door that a relay drives, so that a simulated relay can move a simulated door past the right sensors.
public struct DoorWiring {
    let door: String
    let travel: Duration
    let closedSensor: String?
    let openSensor: String?
    let beam: String?

    public init(door: String, travel: Duration, closedSensor: String?, openSensor: String?, beam: String?) {
        self.door = door
        self.travel = travel
        self.closedSensor = closedSensor
        self.openSensor = openSensor
        self.beam = beam
    }
}

final class SimulatedOutput: Output {
    let isOnline = true
    var onChange: () -> Void = {}
    private let door: SimulatedDoor?
    private let hub: Context

    init(_ role: OutputRole, hub: Context) {
        self.hub = hub
        door = role.wiring.map { SimulatedDoor($0, hub: hub) }
    }

    // A simulated light or buzzer has nothing to show but its entity and the door's events.
    func set(on: Bool) {}

    func probe(then: @escaping () -> Void) { hub.afterCommit(then) }

    func pulse(for length: Duration, to direction: Direction) { door?.pressButton() }
}

final class SimulatedInput: Witness {
    let proof = Proof.level
    var onChange: () -> Void = {}
    private(set) var reading = Reading.silent

    private final class Registry {
        var bySensor: [String: SimulatedInput] = [:]
    }

    init(sensor: String, hub: Context) { Self.registry(hub).bySensor[sensor] = self }

    /// Sets the reading of the sensor of that name, if it is a simulated one.
    static func set(_ sensor: String, to reading: Reading, hub: Context) {
        guard let input = registry(hub).bySensor[sensor] else { return }
        hub.later(about: sensor) { if exchange(&input.reading, with: reading) != reading { input.onChange() } }
    }

    private static func registry(_ hub: Context) -> Registry {
        hub.services.shared("simulated contacts") { _ in Registry() }
    }
}
