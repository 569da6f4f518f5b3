/// Reads a command from what is written on `set` topics: `OPEN`, `START 90`, `40` or a JSON object.
struct WrittenCommand {
    let entity: Entity
    let origin: Origin

    private var valueAction: Action? {
        entity.actions.first { $0.name == entity.domain.valueAction && !bareFields(of: $0).isEmpty }
    }

    /// Returns whether an entity that holds a text takes `json` as that text. It does if the JSON names no action and
    /// no field.
    func takesAsText(_ json: JSON) -> Bool {
        guard let field = valueAction.flatMap({ bareFields(of: $0).first }), field.takesText else { return false }
        return ["action", "state", "data", field.name].allSatisfy { json.object?[$0] == nil }
    }

    func read(_ written: JSON) throws(Reply) -> Command {
        if let members = written.object {
            try read(members)
        } else {
            try read((written.string ?? written.text).trimmed)
        }
    }

    private func read(_ text: String) throws(Reply) -> Command {
        let first = text.prefix { $0 != " " }
        let actions = entity.actions
        let word = first.uppercased()
        if let action = actions.first(where: { $0.word == word }) {
            let values = text.dropFirst(first.count).split(separator: " ").map { JSON.string(String($0)) }
            let names = bareFields(of: action).map(\.name)
            guard values.count <= names.count else { throw usage }
            return Command(action.name, data: Dictionary(zip(names, values)) { $1 }, from: origin)
        }
        // If the entity also takes words, a text that is no valid value is more likely a mistyped word.
        guard let action = valueAction, let field = bareFields(of: action).first,
            field.read(.string(text), entity) != nil || actions.allSatisfy({ $0.word == nil })
        else { throw usage }
        return Command(action.name, data: [field.name: .string(text)], from: origin)
    }

    /// The action is named by `action`, by a word under `state`, or else by the members themselves.
    private func read(_ object: [String: JSON]) throws(Reply) -> Command {
        var data = object
        if let nested = data["data"]?.object { data = nested.merging(data.filter { $0.key != "data" }) { $1 } }
        if let name = data.removeValue(forKey: "action") ?? data.removeValue(forKey: "state"),
            let text = name.scalarText
        {
            let short = String(text.trimmingPrefix("\(entity.id.domain.word)."))
            let action = entity.actions.first { $0.name == short || $0.word == short.uppercased() }
            return Command(action?.name ?? short, data: data, from: origin)
        }
        func taken(by action: Action) -> Int { action.fields?.count { data[$0.name] != nil } ?? 0 }
        let fitting = entity.actions.filter { taken(by: $0) > 0 }.max { taken(by: $0) < taken(by: $1) }
        guard let fitting else {
            let known = entity.actions.map(\.name).joined(separator: ", ")
            throw .refused("malformed", "Give action, as one of \(known).")
        }
        return Command(fitting.name, data: data, from: origin)
    }

    private var usage: Reply {
        let words = entity.actions.compactMap(\.word)
        let value = valueAction.flatMap { bareFields(of: $0).first }.map { $0.expectation(entity) }
        let forms = words + [value, "JSON"].compactMap(\.self)
        return .refused(
            "malformed",
            "Send \(forms.dropLast().map { "\($0), " }.joined())\(forms.count > 1 ? "or " : "")JSON with an action.")
    }

    private func bareFields(of action: Action) -> [Field] {
        action.fields?.filter { $0.isBare && entity.has($0.trait) } ?? []
    }
}
