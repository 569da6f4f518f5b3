import HubCore
import Templates

/// One thing about a device that can be set and that it may report, such as a thermostat's target.
struct Dial {
    /// The attribute that shows the dial's value, or nil if the entity's state does.
    let attribute: String?
    let outlet: Outlet?
    let isReported: Bool
    /// Whether the dial shows what was asked for, without waiting for the device.
    let isAssumed: Bool

    var exists: Bool { outlet != nil || isReported }

    /// Sets the dial. `sent` is sent in place of `value` to a device that counts differently.
    func turn(to value: JSON, sending sent: Value? = nil, on wired: MQTTEntity) throws {
        guard value != .null else { return }
        if let outlet { try wired.send(outlet, sent ?? Value(value)) }
        if isAssumed { try wired.set(attribute, to: value) }
    }

    /// Gives an assumed dial the value that it shows until it is set, since the device may never report one.
    func start(at value: JSON, on wired: MQTTEntity) {
        if isAssumed, exists || attribute == nil { try? wired.set(attribute, to: value) }
    }
}

extension MQTTEntity {
    /// Sets an attribute or, without one, the state.
    func set(_ attribute: String?, to value: JSON) throws {
        let text = value.scalarText ?? "unknown"
        guard text.utf8.count <= 255 else { throw Failure("a state has 255 bytes at most") }
        if let attribute {
            if attributes[attribute] != value { attributes[attribute] = value }
        } else if case let shown = text.printableLines, shown != state {
            state = shown
        }
    }
}

extension String {
    func number() throws(Failure) -> Double {
        guard let number = JSON.string(trimmed).number else { throw Failure("it is no number") }
        return number
    }

    /// The text's members, if it is a JSON object.
    var jsonObject: [String: JSON]? {
        utf8.first == UInt8(ascii: "{") ? (try? JSON(parsing: Array(utf8)))?.object : nil
    }
}

extension JSON {
    init(words: [String]) { self = .array(words.map(JSON.string)) }
}
