/// The commands that a running hub answers, as its plugins have registered them.
struct ControlTable {
    private var handlers: [String: [(name: String?, run: (Arguments) throws -> Reply)]] = [:]
    var slowHandlers: [String: (Arguments, @escaping (Reply) -> Void) throws -> Void] = [:]
    var statusRows: [(section: String, rows: () -> [KeyValuePairs<String, JSON>])] = []

    var problems: () -> [String] = { [] }
    var plugins: [any Plugin.Type] = []

    mutating func add(_ command: String, name: String?, _ handler: @escaping (Arguments) throws -> Reply) {
        handlers[command, default: []].append((name, handler))
    }

    func answer(_ arguments: Arguments, then finish: @escaping (Reply) -> Void) {
        // Handlers count on their operands, and the client may be another release, whose command has fewer.
        if let command = Subcommand.all(for: plugins, besides: []).first(where: { $0.name == arguments.command }),
            arguments.operands.count < command.operands.count(where: { !$0.hasPrefix("[") })
        {
            return finish(.refused("malformed", "Usage: hubd \(command.usage) [OPTIONS]."))
        }
        if arguments.command == "status" { return finish(status) }
        guard let start = slowHandlers[arguments.command] else {
            return finish(Reply(catching: { try handler(for: arguments)(arguments) }))
        }
        do { try start(arguments, finish) } catch { finish(Reply(thrown: error)) }
    }

    private func handler(for arguments: Arguments) throws -> (Arguments) throws -> Reply {
        guard let candidates = handlers[arguments.command] else {
            let key = plugins.first { $0.commands.contains { $0.name == arguments.command } }?.key
            let advice = key.map { "It needs the key `\($0)`." } ?? "`hubd plugins` lists what can be added."
            throw Failure("Nothing in this hub's configuration answers `\(arguments.command)`. \(advice)")
        }
        if candidates.count == 1, candidates[0].name == nil || arguments.operands.isEmpty { return candidates[0].run }
        guard let chosen = candidates.first(where: { $0.name == arguments.operands.first }) else {
            throw UsageError("Name one of these: \(candidates.compactMap(\.name).joined(separator: ", ")).")
        }
        return chosen.run
    }

    private var status: Reply {
        let rows = Dictionary(grouping: statusRows, by: \.section).mapValues { $0.flatMap { $0.rows() } }
        let listings = Array(inOrderWithoutRepeats: statusRows.map(\.section)).map {
            ($0, Listing(rows[$0] ?? []))
        }
        return .ok(
            Dictionary(
                uniqueKeysWithValues: listings.map { ($0, $1.json) } + [
                    ("problems", .array(problems().map(JSON.string)))
                ]),
            display: (listings.map { $1.text(title: $0) }.filter { !$0.isEmpty } + problems().map(\.printable)).joined(
                separator: "\n\n"))
    }
}
