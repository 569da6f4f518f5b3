import Drivers
import HubCore
import Services
import Signals

/// A distance sensor as the contact of a `door_sensor`.
final class OverheadInput: Witness {
    private final class Registry {
        var bySensor: [String: [OverheadInput]] = [:]
    }

    static var driver: InputDriver {
        InputDriver(
            "distance",
            keyHelp: [
                "distance":
                    "A distance sensor, which reads closed while the open door is below it. It serves only as an `open_sensor`.",
                "distance.sensor": "Its name.",
            ], make: OverheadInput.init)
    }

    /// The gauge measures all the time, and reads `silent` once its readings are a few seconds old.
    let proof = Proof.level
    var onChange: () -> Void = {}
    private(set) var reading = Reading.silent

    private init(_ config: Config, hub: Context) {
        let sensor = config.value("sensor", config.reference(to: Distance.key))
        Self.registry(hub).bySensor[sensor, default: []].append(self)
        let owner = EntityID(.binarySensor, String(config.path.split(separator: ".").dropFirst().first ?? ""))
        hub.services.provide(OverheadSensor(owner, measuredBy: EntityID(.sensor, sensor)))
    }

    static func isUsed(_ sensor: String, hub: Context) -> Bool { registry(hub).bySensor[sensor] != nil }

    static func set(_ sensor: String, to reading: Reading, hub: Context) {
        for input in registry(hub).bySensor[sensor] ?? [] where exchange(&input.reading, with: reading) != reading {
            input.onChange()
        }
    }

    private static func registry(_ hub: Context) -> Registry {
        hub.services.shared("overhead inputs") { _ in Registry() }
    }
}
