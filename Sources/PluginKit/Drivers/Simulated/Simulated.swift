import HubCore
import Signals

/// The door that a relay drives, so that a simulated relay can move a simulated door past the right sensors.
package struct DoorWiring {
    package let door: String
    package let travel: Duration
    package let closedSensor: String?
    package let openSensor: String?
    package let beam: String?

    package init(door: String, travel: Duration, closedSensor: String?, openSensor: String?, beam: String?) {
        self.door = door
        self.travel = travel
        self.closedSensor = closedSensor
        self.openSensor = openSensor
        self.beam = beam
    }
}

/// The subject is the sensor.
struct SimulatedContact: Signal {
    static let topic = "simulated"

    let reading: Reading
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

final class SimulatedInput: Input {
    var onChange: () -> Void = {}
    private(set) var reading = Reading.silent

    init(sensor: String, hub: Context) {
        hub.on(SimulatedContact.self, about: sensor) { [self] contact in
            if exchange(&reading, with: contact.reading) != contact.reading { onChange() }
        }
    }
}
