import HubCore
import Signals
import Templates

/// A signal that triggers and the API's clients hear as an event.
protocol EventSignal: Signal {
    var eventType: String { get }
    var eventData: Value { get }
}

extension TagScanned: EventSignal {
    static let eventType = "tag_scanned"

    var eventType: String { Self.eventType }
    var eventData: Value { ["tag_id": .string(tagID), "device_id": .string(deviceID)] }
}

extension DeviceEvent: EventSignal {
    var eventType: String { type }
    var eventData: Value { Value(json: Array(data.utf8)) ?? [:] }
}
