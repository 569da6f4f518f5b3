import HubCore
import Templates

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
