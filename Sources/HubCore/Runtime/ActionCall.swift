/// A call in Home Assistant's form: `DOMAIN.ACTION`, with the entities under `entity_id` among its data.
struct ActionCall {
    private let name: String
    private let data: [String: JSON]
    private let origin: Origin
    private unowned let runtime: Hub

    init(_ name: String, data: [String: JSON], from origin: Origin, runtime: Hub) {
        self.name = name
        self.data = data
        self.origin = origin
        self.runtime = runtime
    }

    /// Every entity is tried, whatever the others answer. The reply has the first refusal's word.
    func perform(isAttended: Bool = false, finish: @escaping (Reply) -> Void = { _ in }) throws(Reply) -> Reply {
        let dispatcher = Dispatcher(runtime: runtime, isAttended: isAttended)
        if let offered = runtime.offeredAction(named: name) {
            // An action such as `script.bedtime` needs the right to the entity of the same name.
            try dispatcher.permit(EntityID(name).flatMap { runtime.registry[$0] })
            let command = try dispatcher.checked(Command(name, data: data, from: origin), for: offered.action, on: nil)
            let reply = offered.perform(command, finish)
            for hook in runtime.hooks.command where reply.error == nil { hook(name, command, nil) }
            return reply
        }
        let known = Commands(runtime: runtime).names
        guard let action = EntityID(name), known.contains(name) else {
            try dispatcher.permit(nil)
            let near = known.first { name.contains(".") && $0.hasPrefix(name) } ?? name.nearest(of: known)
            let hint = near.map { " Did you mean \($0)?" } ?? ""
            throw .refused("no_such_action", "The hub has no action \(name.abridged(to: 60)).\(hint)")
        }
        let command = Command(action.name, data: data.filter { !Targets.keys.contains($0.key) }, from: origin)
        let replies = try targets(of: action).map { (id: $0.id, reply: dispatcher.perform(command, on: $0)) }
        guard replies.count > 1 else { return replies.first?.reply ?? .ok }
        let sentences = replies.compactMap { id, reply in reply.message.map { "\(id): \($0)" } }
        return Reply(
            error: replies.lazy.compactMap(\.reply.error).first,
            message: sentences.isEmpty ? nil : sentences.joined(separator: " ").abridged(to: 2000))
    }

    private func targets(of action: EntityID) throws(Reply) -> [Entity] {
        let targets = Targets(of: name, in: data, among: Entities(runtime: runtime))
        // A caller with limits gets all that they asked for or none of it, and no hint that names another entity.
        for entity in targets.entities { try Dispatcher(runtime: runtime).permit(entity, to: action.name) }
        if !targets.unknown.isEmpty || !targets.empty.isEmpty { try Dispatcher(runtime: runtime).permit(nil) }
        if let id = targets.unknown.first {
            let whole = id.contains(".") ? id : "\(action.domain.word).\(id)"
            let hint = whole.nearest(of: runtime.registry.all.map(\.id.description)).map { " Did you mean \($0)?" }
            throw .refused("no_such_entity", "The hub has no entity \(id.abridged(to: 60)).\(hint ?? "")")
        }
        if let empty = targets.empty.first {
            throw .refused(
                "no_such_entity",
                "\(name) has no entity for \(empty.abridged(to: 80)). Doors and settings must be named themselves.")
        }
        guard Targets.keys.contains(where: { ![nil, .null, [], ""].contains(data[$0]) }) else {
            throw .refused("malformed", "entity_id is missing. Give the entities for \(name).")
        }
        if let misfit = targets.entities.first(where: {
            $0.id.domain != action.domain && action.domain.word != "homeassistant"
        }) {
            throw .refused("malformed", "\(name) does not work on \(misfit.id).")
        }
        return targets.entities
    }
}

/// An action that needs no entity.
struct OfferedAction {
    let action: Action
    let isSlow: Bool
    let perform: (Command, _ finish: @escaping (Reply) -> Void) -> Reply
}

extension Hub {
    func offeredAction(named name: String) -> OfferedAction? {
        if let offered = offeredActions[name] { return offered }
        guard !actionFamilies.isEmpty, let start = EntityID(name).flatMap({ actionFamilies[$0.domain.word] }) else {
            return nil
        }
        return OfferedAction(action: Action(name, "", fields: nil), isSlow: true, perform: start)
    }
}
