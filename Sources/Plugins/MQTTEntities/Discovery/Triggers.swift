import HubCore
import Signals
import Templates

// The two kinds of component that are no entities, and only send signals.
extension Wiring {
    /// What the label of a device trigger begins with. Its type and its subtype follow.
    static let triggerLabel = "trigger: "

    /// Wires a device trigger, and returns its label in `hubd devices`.
    func wireTrigger(of device: Device?) -> String {
        for key in ["topic", "type", "subtype", "device"] { settings.require(key) }
        func word(_ key: String) -> String { settings.text(key, "").abridged(to: 100).printable }
        let type = word("type")
        let subtype = word("subtype")
        let wanted = settings.optional("payload", .anyText)
        let reader = reader("value_template", isStrict: true)
        listen(to: "topic") { wired, message in
            guard let device, !message.isRetained, try wanted == nil || wanted == reader.text(of: message, for: wired)
            else { return }
            wired.hub.signals.emit(
                DeviceTriggered(
                    deviceID: device.id, device: device.name, type: type, subtype: subtype, topic: message.topic,
                    payload: message.text),
                about: device.subject)
        }
        return "\(Self.triggerLabel)\(type) \(subtype)"
    }

    func wireTagReader(of device: Device?) -> String {
        settings.require("topic")
        let reader = reader("value_template", isStrict: true)
        listen(to: "topic") { wired, message in
            guard !message.isRetained, case let tag = try reader.text(of: message, for: wired).trimmed, !tag.isEmpty
            else { return }
            wired.hub.signals.emit(
                TagScanned(tagID: tag, deviceID: device?.id ?? ""), about: device?.subject ?? "reader")
        }
        return "tag reader"
    }
}

extension Device {
    fileprivate var subject: String { [name, id].compactMap(\.slug).first { !$0.isEmpty } ?? "device" }
}
