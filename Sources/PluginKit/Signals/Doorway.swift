import HubCore

/// A contact after debouncing. The subject is the sensor.
package struct SensorReport: Signal, Equatable {
    package static let topic = "sensor"

    package let reading: Reading
    /// The contact differs from `reading`, but not yet for long enough.
    package let isSettling: Bool

    package init(_ reading: Reading, isSettling: Bool = false) {
        self.reading = reading
        self.isSettling = isSettling
    }
}

/// A door's warning began or ended. The subject is the door.
package struct WarningReport: Signal {
    package static let topic = "warning"

    package let door: String
    package let light: String?
    package let isOn: Bool

    package init(door: String, light: String?, isOn: Bool) {
        self.door = door
        self.light = light
        self.isOn = isOn
    }
}

/// A door has closed. The subject is the door.
package struct DoorClosed: Signal {
    package static let topic = "closed"

    package let wasOpenedByHub: Bool

    package init(wasOpenedByHub: Bool) { self.wasOpenedByHub = wasOpenedByHub }
}
