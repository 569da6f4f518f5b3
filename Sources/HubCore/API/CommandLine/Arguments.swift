/// What was typed after `hubd`. It travels to the running hub as it is.
public struct Arguments: Codable {
    var command = ""
    /// The words that are no options.
    public internal(set) var operands: [String] = []
    var values: [String: [String]] = [:]
    /// The secret that was typed at a prompt. As an argument it would show in `ps` and the shell's history.
    public package(set) var secret: String?
    /// The account that ran the command, which the hub learns from the socket.
    public package(set) var user = ""
    /// The way by which the request came, such as the command line or the web API.
    public private(set) var via = "command line"

    /// The origin to put on a command that this user gives an entity.
    public var origin: Origin { .local(by: user, via: via, reason: "\(user) asked on the \(via)") }

    /// Makes the arguments of a request that came another way, such as the web API. Option names keep their dashes.
    public init(operands: [String] = [], options: [String: [String]] = [:], by user: String, via: String) {
        (self.operands, values, self.user, self.via) = (operands, options, user, via)
    }

    init(command: String) { self.command = command }

    package init(_ words: [String], for command: Subcommand) throws(UsageError) {
        self.command = command.name
        let seeHelp = "See `hubd \(command.name) --help`."
        var rest = words[...]
        while let word = rest.popFirst() {
            guard word.hasPrefix("-"), word != "-" else {
                operands.append(word)
                continue
            }
            let parts = word.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
            guard let option = command.options.first(where: { $0.name == parts[0] }) else {
                let hint = parts[0].nearest(of: command.options.map(\.name)).map { "Did you mean \($0)?" }
                throw UsageError("hubd \(command.name) has no option \(parts[0].printable). \(hint ?? seeHelp)")
            }
            let value = parts.count == 2 ? parts[1] : option.value == nil ? nil : rest.popFirst()
            guard (value == nil) == (option.value == nil), option.repeats || !has(option.name) else {
                throw UsageError("Write \(option.usage)\(option.repeats ? "" : ", once"). \(seeHelp)")
            }
            values[option.name, default: []].append(value ?? "")
        }
        let least = command.operands.count { !$0.hasPrefix("[") }
        let most = command.operands.last?.contains("...") == true ? .max : command.operands.count
        guard (least...most).contains(operands.count) else {
            throw UsageError("Usage: hubd \(command.usage) [OPTIONS]. \(seeHelp)")
        }
    }

    /// The value of an option, as it was typed.
    public subscript(option: String) -> String? { values[option]?.last }

    /// Whether the option is given.
    public func has(_ option: String) -> Bool { values[option] != nil }

    /// The value of an option, if it is given.
    public func value<Value>(_ option: String, _ format: Format<Value>) throws(UsageError) -> Value? {
        try list(option, format).last
    }

    /// The values of an option that may be repeated.
    public func list<Value>(_ option: String, _ format: Format<Value>) throws(UsageError) -> [Value] {
        try (values[option] ?? []).map { text throws(UsageError) in try Self.read(text, format, as: option) }
    }

    /// The first operand. `name` stands for it in a message.
    public func operand<Value>(_ name: String, _ format: Format<Value>) throws(UsageError) -> Value {
        try Self.read(operands.first ?? "", format, as: name)
    }

    package static func read<Value>(_ text: String, _ format: Format<Value>, as name: String) throws(UsageError)
        -> Value
    {
        do { return try format.parse(text) } catch {
            let subject = format.isSecret ? "it" : "\"\(text.abridged(to: 60).printable)\""
            throw UsageError("\(name): \(subject) \(error.problem). \(error.fix).")
        }
    }
}
