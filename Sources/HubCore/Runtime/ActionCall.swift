/// A call in Home Assistant's form: `DOMAIN.ACTION`, with the entities under `entity_id` among its data.
struct ActionCall {
    private let name: String
    private let data: [String: JSON]
    private let origin: Origin
    private unowned let runtime: Hub

    init(_ name: String, data: [String: JSON], from origin: Origin, runtime: Hub) {
        (self.name, self.data, self.origin, self.runtime) = (name, data, origin, runtime)
    }

    /// Every entity is tried, whatever the others answer. The reply has the first refusal's word.
    func perform() throws(Reply) -> Reply {
        let dispatcher = Dispatcher(runtime: runtime)
        if let (action, obey) = runtime.offeredActions[name] {
            return obey(try dispatcher.checked(Command(name, data: data, from: origin), for: action, on: nil))
        }
        let known = Commands(runtime: runtime).names
        guard let action = EntityID(name), known.contains(name) else {
            let near = known.first { name.contains(".") && $0.hasPrefix(name) } ?? name.nearest(of: known)
            let hint = near.map { " Did you mean \($0)?" } ?? ""
            throw .refused("no_such_action", "The hub has no action \(name.abridged(to: 60)).\(hint)")
        }
        let command = Command(action.name, data: data.filter { $0.key != "entity_id" }, from: origin)
        let replies = try targets(of: action).map { (id: $0.id, reply: dispatcher.perform(command, on: $0)) }
        guard replies.count > 1 else { return replies.first?.reply ?? .ok }
        let sentences = replies.compactMap { id, reply in reply.message.map { "\(id): \($0)" } }
        return Reply(
            error: replies.lazy.compactMap(\.reply.error).first,
            message: sentences.isEmpty ? nil : sentences.joined(separator: " ").abridged(to: 2000))
    }

    private func targets(of action: EntityID) throws(Reply) -> [Entity] {
        let given = data["entity_id"].map { $0.array ?? [$0] } ?? []
        let ids = given.flatMap { ($0.string ?? $0.text).split(separator: ",") }.map { $0.trimmed.lowercased() }
        guard !ids.isEmpty else { throw .refused("malformed", "entity_id is missing. Give the entities for \(name).") }
        if ids == ["all"] {
            let all = Commands(runtime: runtime).entitiesMeantByAll(for: name)
            guard !all.isEmpty else {
                throw .refused(
                    "no_such_entity", "\(name) has no entity for all, which leaves out settings and opens no door.")
            }
            return all
        }
        // An entity that is named twice must not be toggled twice.
        var seen: Set<String> = []
        return try ids.filter { seen.insert($0).inserted }.map { id throws(Reply) in
            guard let entity = EntityID(id).flatMap({ runtime.registry[$0] }) else {
                let whole = id.contains(".") ? id : "\(action.domain.word).\(id)"
                let hint = whole.nearest(of: runtime.registry.all.map(\.id.description)).map { " Did you mean \($0)?" }
                throw .refused("no_such_entity", "The hub has no entity \(id.abridged(to: 60)).\(hint ?? "")")
            }
            guard action.domain == entity.id.domain || action.domain.word == "homeassistant" else {
                throw .refused("malformed", "\(name) does not work on \(entity.id).")
            }
            return entity
        }
    }
}
