/// The commands that a running hub answers, as its plugins have registered them.
struct ControlTable {
    private var handlers: [String: [(name: String?, run: (Arguments) throws -> Reply)]] = [:]
    var slowHandlers: [String: (Arguments, @escaping (Reply) -> Void) throws -> Void] = [:]
    var statusRows: [(section: String, rows: () -> [KeyValuePairs<String, JSON>])] = []

    var problems: () -> [String] = { [] }

    mutating func add(_ command: String, name: String?, _ handler: @escaping (Arguments) throws -> Reply) {
        handlers[command, default: []].append((name, handler))
    }

    func answer(_ arguments: Arguments, then finish: @escaping (Reply) -> Void) {
        if arguments.command == "status" { return finish(status) }
        guard let start = slowHandlers[arguments.command] else {
            return finish(Reply(catching: { try handler(for: arguments)(arguments) }))
        }
        do { try start(arguments, finish) } catch { finish(Reply(catching: { throw error })) }
    }

    private func handler(for arguments: Arguments) throws -> (Arguments) throws -> Reply {
        guard let candidates = handlers[arguments.command] else {
            throw Failure(
                "Nothing in this hub's configuration answers `\(arguments.command)`. `hubd plugins` lists what can be added."
            )
        }
        if candidates.count == 1, candidates[0].name == nil || arguments.operands.isEmpty { return candidates[0].run }
        guard let chosen = candidates.first(where: { $0.name == arguments.operands.first }) else {
            throw UsageError("Name one of these: \(candidates.compactMap(\.name).joined(separator: ", ")).")
        }
        return chosen.run
    }

    private var status: Reply {
        let rows = Dictionary(grouping: statusRows, by: \.section).mapValues { $0.flatMap { $0.rows() } }
        var seen: Set<String> = []
        let listings = statusRows.map(\.section).filter { seen.insert($0).inserted }.map {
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

extension Hub {
    func addOwnControls() {
        controls.statusRows.append(
            (
                "brokers",
                { [unowned self] in
                    [["address": .string(settings.mqtt.login.address.description), "connected": .bool(uplink != nil)]]
                }
            ))
        controls.statusRows.append(
            (
                "longest_turn",
                { [unowned self] in
                    currentVitals.longestTurn.map {
                        [
                            [
                                "cause": .string($0.cause),
                                "milliseconds": .number(($0.length.seconds * 1e4).rounded() / 10),
                            ]
                        ]
                    } ?? []
                }
            ))
        controls.slowHandlers["log"] = { [unowned self] in
            try JournalReader($0, in: self).read(with: longWork, then: $1)
        }
        controls.add("call", name: nil) { [unowned self] in try EntityCommands.call($0, in: self) }
        controls.slowHandlers["states"] = { [unowned self] in EntityCommands.states($0, in: self, then: $1) }
        controls.problems = { [unowned self] in currentVitals.sentences }
        controls.add("doctor", name: nil) { [unowned self] _ in
            // Root may be able to use a device that the hub's own user cannot.
            let failures = vitals.problems.filter { !$0.key.hasPrefix("hub.") }.values.sorted().map { problem in
                Check(subject: "running hub", needsBroker: true) { throw Failure("\(problem).") }
            }
            let rows = (checks.filter(\.needsBroker) + failures).map(\.row)
            return .ok(["connected": .bool(uplink != nil), "checks": Listing(rows).json])
        }
    }
}
