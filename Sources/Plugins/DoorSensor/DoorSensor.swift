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

    private let input: any Input

    public init(_ config: Config, hub: Context) {
        let entity = hub.declare(.binarySensor)
        entity.deviceClass = "opening"
        input = config.input(hub: hub)
        hub.services.provide(Testimony(of: input, sensor: config.name, hub: hub))
        if config.namesSimulatedDevice { hub.services.provide(SimulatedPart(entity.id)) }

        let time = config.value("debounce", .duration(to: .seconds(30)), default: .seconds(1))
        let debouncer = Debouncer(Reading.offline, time: time, hub: hub, isDefinite: \.isDefinite)
        debouncer.onReport = { reading, isSettling in
            hub.signals.emit(SensorReport(reading, isSettling: isSettling), about: entity.id.name)
            entity.state = Self.states[reading] ?? "unknown"
        }
        input.onChange = { [unowned input] in debouncer.take(input.reading) }
        hub.onStart { [input] in debouncer.settle(on: input.reading) }
        entity.onPretend = { state throws(Failure) in
            guard let reading = Self.states.first(where: { $1 == state && $0 != .unclear })?.key else {
                throw Failure("it is on, off, unknown or unavailable")
            }
            debouncer.settle(on: reading)
        }
    }
}
