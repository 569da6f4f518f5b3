import Glibc

/// What was typed after `hubd`. It travels to the running hub as it is.
package struct Arguments: Codable {
    package let command: String
    package var operands: [String] = []
    var values: [String: [String]] = [:]
    /// What was asked for on the terminal, since an argument would show in `ps` and the shell's history.
    package var secret: String?
    /// The account that ran the command, which the hub learns from the socket.
    package var user = ""

    /// How it came, if not by the command line.
    package var via: String?

    package init(
        _ command: String, operands: [String] = [], options: [String: [String]] = [:], user: String = "", via: String
    ) {
        (self.command, self.operands, values, self.user, self.via) = (command, operands, options, user, via)
    }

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
        guard (least...command.operands.count).contains(operands.count) else {
            throw UsageError("Usage: hubd \(command.usage) [OPTIONS]. \(seeHelp)")
        }
    }

    package subscript(option: String) -> String? { values[option]?.last }

    package func has(_ option: String) -> Bool { values[option] != nil }

    package func value<Value>(_ option: String, _ format: Format<Value>) throws(UsageError) -> Value? {
        try list(option, format).last
    }

    package func list<Value>(_ option: String, _ format: Format<Value>) throws(UsageError) -> [Value] {
        try (values[option] ?? []).map { text throws(UsageError) in try Self.read(text, format, as: option) }
    }

    package func operand<Value>(_ name: String, _ format: Format<Value>) throws(UsageError) -> Value {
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

/// One run of a command.
package struct Invocation {
    package var arguments: Arguments
    package let plugins: [any Plugin.Type]
    let commands: [Subcommand]

    package static let usualData = "/var/lib/hubd"
    package static let usualConfig = "/etc/hubd/hubd.yaml"

    package var configPath: String {
        arguments["--config"] ?? getenv("HUBD_CONFIG").map { String(cString: $0) } ?? Self.usualConfig
    }

    /// Reads the configuration that `--config` names.
    package func setup() throws -> Setup {
        let setup = try readConfiguration { try Setup(path: $0, plugins: plugins) }
        LocalTime.use(zone: setup.settings.timeZone)
        return setup
    }

    func setup(automations path: String) throws(UsageError) -> Setup {
        do {
            let document = try Document(path: path, below: "automations", spellings: ["automations", "automation"])
            return try Setup(document, plugins: plugins)
        } catch { throw UsageError("\(error)") }
    }

    /// Reads only the hub's own settings, so that a half-edited file does not cut the way to a running hub.
    func hubSettings() throws -> HubSettings {
        let settings = try readConfiguration { HubSettings(Config(root: try Document(path: $0, text: nil))) }
        LocalTime.use(zone: settings.timeZone)
        return settings
    }

    /// Where a running hub is. A typing mistake in the package's file must not cut the way to `hubd door stop`.
    func dataFolder() throws -> String {
        do { return try hubSettings().dataFolder } catch {
            guard configPath == Self.usualConfig, access(configPath, R_OK) == 0 else { throw error }
            Console.warn("\(error)")
            return Self.usualData
        }
    }

    private func readConfiguration<Value>(_ read: (String) throws -> Value) throws(UsageError) -> Value {
        do { return try read(configPath) } catch {
            let advice =
                access(configPath, F_OK) == 0 || arguments.has("--config")
                ? "" : " Write one with `hubd init`, or name one with --config FILE."
            throw UsageError("\(error)\(advice)")
        }
    }
}
