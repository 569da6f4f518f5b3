/// Why a value does not fit its key. Neither part may repeat the value, which could be a secret.
public struct BadValue: Error {
    let problem: String
    let fix: String

    /// `problem` follows the quoted value, as in `"20" has no unit`.
    public init(_ problem: String, fix: String) {
        self.problem = problem
        self.fix = fix
    }
}

/// The type that a key expects, and how to read it from the text in the file.
public struct Format<Value> {
    let example: String
    let placeholder: Value
    let parse: (String) throws(BadValue) -> Value
    var show: (Value) -> JSON = { .string("\($0)") }
    var isSecret = false
    /// For values that are public when right, but may hold a password when wrong.
    var hidesFaultyValue = false

    /// - Parameters:
    ///   - example: A valid value, for the message about a missing one.
    ///   - placeholder: Stands in for a faulty value, so that reading goes on and finds the other faults.
    ///   - parse: Reads the text.
    public init(example: String, placeholder: Value, parse: @escaping (String) throws(BadValue) -> Value) {
        self.example = example
        self.placeholder = placeholder
        self.parse = parse
    }

    /// The same format for a value that is never shown.
    public var secret: Format {
        var copy = self
        copy.isSecret = true
        return copy
    }

    package func shown(as show: @escaping (Value) -> JSON) -> Format {
        var copy = self
        copy.show = show
        return copy
    }

    /// The same format, or `off` or 0 for nil.
    package var orOff: Format<Value?> {
        Format<Value?>(example: example, placeholder: nil) { text throws(BadValue) in
            ["off", "false", "no", "never", "0", "0s"].contains(text.lowercased()) ? nil : try parse(text)
        }.shown { $0.map(show) ?? "off" }
    }
}

extension Format<String> {
    /// Any text.
    public static var text: Format {
        Format(example: "a word", placeholder: "") { text throws(BadValue) in
            guard !text.isEmpty else { throw BadValue("is empty", fix: "Write a value") }
            return text
        }
    }

    /// An MQTT topic without wildcards.
    public static var topic: Format {
        Format(example: "garage/door", placeholder: "") { text throws(BadValue) in
            guard Topics.isPublishable(text), text == text.trimmed else {
                throw BadValue("is not a topic", fix: "Write one like garage/door, without + or # or a leading $")
            }
            return text
        }
    }

    /// One of some words, in any letter case.
    public static func word(_ words: String...) -> Format {
        Format(example: words.first ?? "", placeholder: "") { text throws(BadValue) in
            guard words.contains(text.lowercased()) else {
                throw BadValue("is not known here", fix: "Write \(words.joined(separator: " or "))")
            }
            return text.lowercased()
        }
    }
}

extension Format<Bool> {
    /// `true` or `false`, also as `yes`, `no`, `on` or `off`.
    public static var flag: Format {
        Format(example: "true", placeholder: false) { text throws(BadValue) in
            if ["true", "yes", "on"].contains(text.lowercased()) { return true }
            if ["false", "no", "off"].contains(text.lowercased()) { return false }
            throw BadValue("is neither true nor false", fix: "Write true or false")
        }.shown(as: JSON.bool)
    }
}

extension Format<Int> {
    /// A whole number in decimal.
    public static func integer(_ range: ClosedRange<Int>) -> Format {
        Format(example: "\(range.lowerBound)", placeholder: range.lowerBound) { text throws(BadValue) in
            guard let number = Int(text), range.contains(number) else {
                throw BadValue(
                    "does not fit", fix: "Write a whole number from \(range.lowerBound) to \(range.upperBound)")
            }
            return number
        }.shown { .number(Double($0)) }
    }
}

extension Format<Double> {
    /// A number with a decimal point.
    public static func number(_ range: ClosedRange<Double>) -> Format {
        Format(example: "12.5", placeholder: range.lowerBound) { text throws(BadValue) in
            guard let number = Double(text), range.contains(number) else {
                throw BadValue(
                    "does not fit",
                    fix: "Write a number from \(range.lowerBound) to \(range.upperBound), with a decimal point")
            }
            return number
        }.shown(as: JSON.number)
    }

    /// A length with its unit, read as metres.
    package static func length(_ range: ClosedRange<Double>) -> Format {
        Format(example: "100m", placeholder: range.lowerBound) { text throws(BadValue) in
            let units = ["m": 1, "km": 1000, "ft": 0.3048, "mi": 1609.344]
            let metres = try quantity(text, units: units, like: "100m, 1.5km, 300ft or 1mi")
            guard range.contains(metres) else {
                throw BadValue("is out of range", fix: "Write \(Int(range.lowerBound))m to \(Int(range.upperBound))m")
            }
            return metres
        }.shown { "\(JSON.number(($0 * 100).rounded() / 100).text)m" }
    }
}

extension Format<Duration> {
    /// A duration with its unit: `300ms`, `30s`, `10m`, `2h`.
    public static func duration(from least: Duration = .zero, to most: Duration = .seconds(86400)) -> Format {
        Format(example: "30s", placeholder: least) { text throws(BadValue) in
            let units = ["ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600]
            let milliseconds = (try quantity(text, units: units, like: "300ms, 30s, 10m or 2h") * 1000).rounded()
            guard milliseconds >= (least / .milliseconds(1)).rounded(), milliseconds <= most / .milliseconds(1) else {
                throw BadValue("is out of range", fix: "Write \(least.written) to \(most.written)")
            }
            return .milliseconds(Int(milliseconds))
        }.shown { .string($0.written) }
    }
}

private func quantity(_ text: String, units: [String: Double], like examples: String) throws(BadValue) -> Double {
    let digits = text.prefix { $0.isNumber || $0 == "." }
    let unit = text.dropFirst(digits.count).trimmed.lowercased()
    guard let number = Double(digits), let size = units[unit] else {
        throw BadValue(unit.isEmpty ? "has no unit" : "is not a number and a unit", fix: "Write it like \(examples)")
    }
    return number * size
}
