import Glibc

/// `hubd call` and `hubd states`.
enum EntityCommands {
    static var commands: [Subcommand] {
        [
            .remote(
                "call", operands: ["DOMAIN.ACTION", "[ENTITY]", "[KEY=VALUE...]"],
                summary: "Call an action, such as light.turn_on light.porch brightness_pct=40."),
            .remote(
                "states", operands: ["[PATTERN]"],
                summary:
                    "List the entities with their states: all, or those that fit a word or a pattern like 'light.*'."),
        ]
    }

    static func call(_ arguments: Arguments, in runtime: Hub) throws -> Reply {
        var data: [String: JSON] = [:]
        let textFields = Commands(runtime: runtime).textFields(of: arguments.operands.first ?? "")
        for (index, operand) in arguments.operands.dropFirst().enumerated() {
            let parts = operand.split(separator: "=", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
            guard parts.count == 2 || index == 0 else {
                throw UsageError(
                    "Write \(operand.abridged(to: 60).printable) as KEY=VALUE, like value=30. Part several entities with commas."
                )
            }
            let key = parts.count == 2 ? parts[0] : "entity_id"
            let text = parts[parts.count - 1]
            guard data.updateValue(textFields.contains(key) ? .string(text) : value(text), forKey: key) == nil else {
                throw UsageError("\(key.abridged(to: 60).printable) is given twice.")
            }
        }
        var reply = Commands(runtime: runtime).call(
            arguments.operands.first ?? "", data: data, from: arguments.origin, isAttended: true)
        if reply.message == nil, reply.display == nil, !reply.details.isEmpty {
            let lines = runtime.root.node.making(json: .object(reply.details)).written.split(separator: "\n")
            reply.display = lines.map(\.printable).joined(separator: "\n")
        }
        return reply
    }

    static func states(_ arguments: Arguments, in runtime: Hub, then finish: @escaping (Reply) -> Void) {
        let word = arguments.operands.first?.lowercased() ?? ""
        let pattern = word.contains(where: "*?[".contains) ? word : "*\(word)*"
        let wantsJSON = arguments.has("--json")
        var found: [(id: String, row: KeyValuePairs<String, JSON>, whole: JSON?)] = []
        runtime.longWork.forEach(of: runtime.registry.all, about: "`hubd states`") { entity in
            let id = entity.id.description
            guard fnmatch(pattern, id, 0) == 0 else { return }
            let unit = entity.snapshot.isKnown ? entity.unit.map { " \($0)" } : nil
            let state = entity.shown(entity.state) + (unit ?? "")
            found.append(
                (
                    id, ["entity": .string(id), "state": .string(state), "name": .string(entity.label)],
                    wantsJSON ? entity.json : nil
                ))
        } then: {
            runtime.longWork.compute(
                { [found = exchange(&found, with: [])] in
                    let sorted = found.sorted { $0.id < $1.id }
                    return .ok(
                        ["entities": .array(sorted.compactMap(\.whole))],
                        display: Listing(sorted.map(\.row)).text(ifEmpty: "No entity fits."))
                }, then: finish)
        }
    }

    /// Reads a value as JSON only where that loses nothing of how it was typed, so that a code such as 0042 stays text.
    private static func value(_ text: String) -> JSON {
        guard let json = try? JSON(parsing: Array(text.utf8)), json.scalarText == nil || json.text == text else {
            return .string(text)
        }
        return json
    }
}
