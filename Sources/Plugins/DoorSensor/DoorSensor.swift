import Devices
import HubCore
import Signals

/// A contact or a beam, debounced.
package final class DoorSensor: Plugin {
    package static let key = "door_sensor"

    private let hub: Context
    private let entity: Entity
    private let input: any Input
    private let debounce: Duration
    private let settling: Alarm
    private var reading = Reading.offline

    package init(_ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(.binarySensor)
        input = config.input(hub: hub)
        debounce = config.value("debounce", .duration(to: .seconds(30)), default: .seconds(1))
        settling = hub.timer()
        input.onChange = { [unowned self] in contactChanged() }
        hub.onStart(settle)
    }

    private func contactChanged() {
        // Only a move from one side to the other can be a bounce.
        guard input.reading.isDefinite, reading.isDefinite, input.reading != reading else { return settle() }
        hub.emit(SensorReport(reading, isSettling: true), about: entity.id.name)
        settling.start(after: debounce, settle)
    }

    private func settle() {
        settling.cancel()
        reading = input.reading
        hub.emit(SensorReport(reading), about: entity.id.name)
        entity.state =
            switch reading {
            case .open: "on"
            case .closed: "off"
            case .silent: "unknown"
            case .offline: "unavailable"
            }
    }
}
