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

/// What a device's text means. `null` is unknown.
struct Reading {
    let read: (_ text: String, _ ignoringCase: Bool) throws -> JSON

    static var text: Reading { Reading { text, _ in text == "None" ? .null : .string(text) } }

    static func onOff(_ on: String, _ off: String) -> Reading { words([(on, "on"), (off, "off")]) }

    static func oneOf(_ choices: [String], reset: String = "None") -> Reading {
        words(choices.map { ($0, .string($0)) }, reset: reset)
    }

    /// The device's words, each with its meaning.
    static func words(_ meanings: [(word: String, meaning: JSON)], reset: String = "None") -> Reading {
        Reading { text, ignoringCase in
            let found =
                meanings.first { $0.word == text }
                ?? (ignoringCase ? meanings.first { $0.word.lowercased() == text.lowercased() } : nil)
            if let found { return found.meaning }
            guard text == reset else {
                throw Failure(
                    "it is neither \(meanings.map(\.word).joined(separator: " nor ").abridged(to: 200).printable)")
            }
            return .null
        }
    }

    static func number(
        within range: ClosedRange<Double>? = nil, reset: String = "None", convert: @escaping (Double) -> Double = \.self
    ) -> Reading {
        Reading { text, _ in
            if text == reset { return .null }
            let number = convert(try text.number())
            guard range?.contains(number) != false else { throw Failure("the number is out of its range") }
            return .number(number)
        }
    }
}

/// A device's own numbers for 0 and 100 per cent. They may run backwards.
struct Scale {
    let zero: Double
    let full: Double

    init(
        _ zero: (key: String, fallback: Double), _ full: (key: String, fallback: Double), offset: Double = 0,
        in settings: Settings
    ) {
        self.zero = settings.number(zero.key, zero.fallback) + offset
        self.full = settings.number(full.key, full.fallback)
        if self.zero == self.full {
            settings.refuse(full.key, "it leaves no range above \(zero.key)", fix: "Give each its own number")
        }
    }

    func percent(of value: Double) -> Double { min(max(((value - zero) * 100 / (full - zero)).rounded(.down), 0), 100) }

    func value(at percent: Double, _ rule: FloatingPointRoundingRule = .toNearestOrEven) -> Value {
        Value(JSON.number(((full - zero) * percent / 100 + zero).rounded(rule)))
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
