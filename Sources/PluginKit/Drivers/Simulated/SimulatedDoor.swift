import HubCore
import Signals

/// A one-button opener with a wall button and a safety beam.
final class SimulatedDoor {
    private let wiring: DoorWiring
    private let hub: Context
    private let arrival: HubTimer
    private let obstacle: Entity
    /// The door's height, from 0 for closed to 1 for open: where it rests, or where it was when it began to move.
    private let height: Stored<Double>
    private var motion: (isUp: Bool, since: Duration)?

    /// The door travels a little faster than the setting, which should have some slack for a real door too.
    private var travel: Duration { wiring.travel * 0.8 }

    init(_ wiring: DoorWiring, hub: Context) {
        self.wiring = wiring
        self.hub = hub
        arrival = hub.timer()
        height = hub.stored("simulated_height", default: 0)
        obstacle = hub.declare(.switch, "\(wiring.door)_obstacle")
        obstacle.category = "config"
        obstacle.affectedDoor = EntityID(.cover, wiring.door)
        obstacle.state = "off"
        obstacle.onAction { [unowned self] command in
            obstacle.state = command.name == "turn_on" ? "on" : "off"
            if motion?.isUp == false, obstacle.state == "on" { move(up: true) }
            report()
            return .ok
        }
        let wallButton = hub.declare(.button, "\(wiring.door)_wall_button")
        (wallButton.category, wallButton.affectedDoor) = ("config", obstacle.affectedDoor)
        wallButton.onAction { [unowned self] _ in
            pressButton()
            return .ok
        }
        hub.onStart(report)
    }

    /// As on most openers, a press stops a rising door, and sends a falling one back up.
    func pressButton() {
        switch motion?.isUp {
        case true?: halt()
        case false?: move(up: true)
        case nil: if height.value == 0 || obstacle.state == "off" { move(up: height.value == 0) }
        }
        report()
    }

    private func move(up: Bool) {
        halt()
        motion = (up, hub.now.uptime)
        arrival.start(after: travel * (up ? 1 - height.value : height.value)) { [self] in
            motion = nil
            height.value = up ? 1 : 0
            report()
        }
    }

    private func halt() {
        guard let (isUp, since) = exchange(&motion, with: nil) else { return }
        arrival.cancel()
        height.value = min(1, max(0, height.value + (hub.now.uptime - since) / travel * (isUp ? 1 : -1)))
    }

    private func report() {
        let contacts = [
            (wiring.closedSensor, motion == nil && height.value == 0),
            (wiring.openSensor, motion == nil && height.value == 1),
            (wiring.beam, obstacle.state == "off"),
        ]
        for case (let sensor?, let isClosed) in contacts {
            SimulatedInput.set(sensor, to: isClosed ? .closed : .open, hub: hub)
        }
    }
}
