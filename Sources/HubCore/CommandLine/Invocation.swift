/// The arguments of one command, checked against what it takes.
package struct Invocation {
    package let plugins: [any Plugin.Type]
    package private(set) var operands: [String] = []
    private var values: [String: String] = [:]

    init(_ arguments: [String], for command: Subcommand, plugins: [any Plugin.Type]) throws(UsageError) {
        self.plugins = plugins
        let seeHelp = "See `hubd \(command.name) --help`."
        var rest = arguments[...]
        while let argument = rest.popFirst() {
            guard argument.hasPrefix("-"), argument != "-" else {
                operands.append(argument)
                continue
            }
            let parts = argument.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
            guard let option = command.options.first(where: { $0.name == parts[0] }) else {
                let hint = parts[0].nearest(of: command.options.map(\.name)).map { "Did you mean \($0)?" }
                throw UsageError("hubd \(command.name) has no option \(parts[0].printable). \(hint ?? seeHelp)")
            }
            let value = parts.count == 2 ? parts[1] : option.value == nil ? nil : rest.popFirst()
            guard (value == nil) == (option.value == nil), values.updateValue(value ?? "", forKey: option.name) == nil
            else { throw UsageError("Write \(option.usage), once. \(seeHelp)") }
        }
        let least = command.operands.count { !$0.hasPrefix("[") }
        guard (least...command.operands.count).contains(operands.count) else {
            throw UsageError("Usage: hubd \(command.usage) [OPTIONS]. \(seeHelp)")
        }
    }

    package subscript(option: String) -> String? { values[option] }

    package func has(_ option: String) -> Bool { values[option] != nil }

    /// Reads the configuration that `--config` names.
    package func setup() throws(UsageError) -> Setup {
        guard let path = values["--config"] else { throw UsageError("Name the configuration with --config FILE.") }
        do {
            let setup = try Setup(path: path, plugins: plugins)
            LocalTime.use(zone: setup.settings.timeZone)
            return setup
        } catch {
            throw UsageError("\(error)")
        }
    }
}
