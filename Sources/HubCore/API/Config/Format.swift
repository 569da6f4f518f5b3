/// Why a value does not fit its key. Neither part may repeat the value, which could be a secret.
public struct BadValue: Error {
    public let problem: String
    public let fix: String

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
    /// Reads a text.
    public let parse: (String) throws(BadValue) -> Value
    var show: (Value) -> JSON = { .string("\($0)") }
    var isSecret = false
    /// All the words that the format accepts, if it accepts only a few.
    var words: [String] = []
    /// Whether faults leave out the value. Some values are public when right, but may hold a password when wrong.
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

    /// The same format, with how `hubd check --print` and the reference show a value.
    public func shown(as show: @escaping (Value) -> JSON) -> Format {
        var copy = self
        copy.show = show
        return copy
    }

    /// The same format, or `off` or 0 for nil.
    public var orOff: Format<Value?> {
        Format<Value?>(example: example, placeholder: nil) { text throws(BadValue) in
            ["off", "false", "no", "never", "0", "0s"].contains(text.lowercased()) ? nil : try parse(text)
        }.shown { $0.map(show) ?? "off" }
    }
}
