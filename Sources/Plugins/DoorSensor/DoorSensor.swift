import Drivers
import HubCore
import Services
import Signals

/// A contact or a beam, debounced.
public final class DoorSensor: Plugin {
    public static let key = "door_sensor"
    public static let help = Help(
        "A contact or a beam, on one device.",
        keys: ["debounce": "How long a change must last, up to `30s`."]
    ).adding(deviceHelp)
    public static var extensions: [any Extension] { [SignalKind(SensorReport.self)] }

    private static let states: [Reading: String] = [
        .open: "on", .closed: "off", .silent: "unknown", .unclear: "unknown", .offline: "unavailable",
    ]

    private static let longestBounce = Duration.milliseconds(400)

    private let hub: Context
    private let entity: Entity
    private let input: any Input
    private let debounce: Duration
    private let settling: HubTimer
    private var reading = Reading.offline

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(.binarySensor)
        entity.deviceClass = "opening"
        input = config.input(hub: hub)
        if config.namesSimulatedDevice { hub.services.provide(SimulatedPart(entity.id)) }
        debounce = config.value("debounce", .duration(to: .seconds(30)), default: .seconds(1))
        settling = hub.timer()
        input.onChange = { [unowned self] in contactChanged() }
        hub.onStart(settle)
        entity.onPretend = { [unowned self] state throws(Failure) in
            guard let reading = Self.states.first(where: { $1 == state && $0 != .unclear })?.key else {
                throw Failure("it is on, off, unknown or unavailable")
            }
            report(reading)
        }
    }

    private func contactChanged() {
        // Only a move from one side to the other can be a bounce.
        guard input.reading.isDefinite, reading.isDefinite else { return settle() }
        hub.signals.emit(SensorReport(reading, isSettling: true), about: entity.id.name)
        // A contact that flips back may be bouncing as the door leaves it, and a pulse then would stop the door.
        settling.start(after: input.reading == reading ? min(debounce, Self.longestBounce) : debounce, settle)
    }

    private func settle() { report(input.reading) }

    private func report(_ new: Reading) {
        settling.cancel()
        reading = new
        hub.signals.emit(SensorReport(reading), about: entity.id.name)
        entity.state = Self.states[reading] ?? "unknown"
    }
}
