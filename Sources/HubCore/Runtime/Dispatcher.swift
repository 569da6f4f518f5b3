/// The one way by which a command reaches an entity. It alone decides who may do what, and on what cause.
struct Dispatcher {
    unowned let runtime: Hub
    /// Whether a person has just given the commands that pass through this dispatcher.
    var isAttended = false

    /// Performs the command in a message on a `set` topic.
    func perform(_ message: Message, on id: EntityID) -> Reply {
        guard let entity = runtime.registry[id] else {
            return .refused("no_such_entity", "The hub has no such entity.")
        }
        return Commands(runtime: runtime).acting(for: message.extras.caller) {
            if let command = message.extras.value as? Command { return perform(command, on: entity) }
            let text = message.text.trimmed
            let object = text.hasPrefix("{") ? try? message.json() : nil
            let isValue = object.map(WrittenCommand(entity: entity, origin: message.origin).takesAsText) ?? true
            return perform(written: (isValue ? nil : object) ?? .string(text), on: entity, from: message.origin)
        }
    }

    func perform(written: JSON, on entity: Entity, from origin: Origin) -> Reply {
        Reply(catching: {
            try permit(entity)
            guard entity.takesCommands else { throw Self.takesNone(entity) }
            return perform(try WrittenCommand(entity: entity, origin: origin).read(written), on: entity)
        })
    }

    func perform(_ command: Command, on entity: Entity) -> Reply {
        Reply(catching: {
            try permit(entity, to: command.name)
            // Passing variables takes unlimited rights, since they could make a script show anything.
            if ![nil, [:]].contains(command.data["variables"]) { try permit(nil) }
            guard let handler = entity.handler else { throw Self.takesNone(entity) }
            let (action, checked) = try check(command, on: entity)
            entity.changes.isObeying = true
            if entity.state != "unavailable" {
                entity.changes.noteCommand(Commands(runtime: runtime).provenance, at: runtime.now.uptime)
            }
            let reply = runtime.entrances.recording(action, on: entity, for: command) {
                runtime.commandsUnderWay += 1
                defer { runtime.commandsUnderWay -= 1 }
                return Commands(runtime: runtime).acting(for: caller(within: entity)) { handler(checked) }
            }
            entity.changes.isObeying = false
            for hook in runtime.hooks.command where reply.error == nil {
                hook("\(entity.id.domain.word).\(command.name)", command, entity)
            }
            return reply
        })
    }

    /// Throws unless the caller may command `entity`. Nil stands for work that could reach anything. The refusal names
    /// no entity, since the caller may not be allowed to see it.
    func permit(_ entity: Entity?, to action: String? = nil) throws(Reply) {
        guard let caller = runtime.caller else { return }
        if let limit = caller.doorLimit, let entity, entity.reachesDoor(by: action),
            limit.door != (entity.affectedDoor ?? entity.id).description
        {
            throw .refused(
                "not_allowed",
                limit.door == Caller.DoorLimit.never
                    ? "\(limit.holder) may not move a door or open a lock."
                    : "\(limit.holder) may do that only with door: \(entity.affectedDoor ?? entity.id) among its keys.")
        }
        guard caller.isLogin else { return }
        func allows(_ rights: Rights?) -> Bool { rights.map { entity.map($0.mayCommand) ?? $0.isUnlimited } == true }
        // A run that has waited may belong to a login that has been narrowed or removed since.
        let isStillAllowed = runtime.currentRights.map { allows($0(caller.name)) } ?? true
        if allows(caller.rights), isStillAllowed { return }
        let refusal = Reply.refused(
            "not_allowed", caller.rights.onlyLooks ? "This login may only look." : "This login may not do that.")
        // Any login can cause this refusal at will, so it is no `door_problem`, which would alert the household.
        if let entity, entity.reachesDoor() {
            runtime.entrances.noteRefusal(
                refusal, of: action.flatMap { entity.domain[$0]?.name }, on: entity,
                from: .local(by: caller.name, via: "web"))
        }
        throw refusal
    }

    /// A door needs its warning's lamp, wherever that is, so the right to a door covers what it does in obeying.
    private func caller(within entity: Entity) -> Caller? {
        runtime.caller?.rights.isOfOwnDoor(entity) == true ? nil : runtime.caller
    }

    /// Checks each member of the command's data against the action's fields, and converts it.
    func checked(_ given: Command, for action: Action, on entity: Entity?) throws(Reply) -> Command {
        var command = given
        command.cause = runtime.bus.cause
        command.caller = runtime.caller
        // The hub cannot tell a dashboard from another client, and the owner has said what the broker may do. But
        // nobody attends each door to which a group passes a command on.
        if isAttended || command.origin == .broker && runtime.commandsUnderWay == 0 { command.isAttended = true }
        guard let fields = action.fields else { return command }
        if let stray = command.data.keys.filter({ name in !fields.contains { $0.name == name } }).min() {
            let known = fields.map(\.name)
            let hint =
                stray.nearest(of: known).map { " Did you mean \($0)?" }
                ?? (known.isEmpty ? "" : " It takes \(known.joined(separator: ", ")).")
            throw .refused(
                "malformed", "\(action.name) takes no \(stray.abridged(to: 60)).\(hint)")
        }
        for field in fields {
            guard let value = command.data.removeValue(forKey: field.name), value != .null else {
                guard field.isRequired else { continue }
                throw .refused("malformed", "\(field.name) is missing. Give \(field.expectation(entity)).")
            }
            guard let read = field.read(value, entity) else {
                throw .refused("malformed", "\(field.name) must be \(field.expectation(entity)).")
            }
            if field.isBarredToBroker, command.origin == .broker {
                throw .refused("not_allowed", "\(field.name) is not taken from the broker.")
            }
            command.data[field.name] = read
        }
        return command
    }

    /// Checks a command, and follows an action that turns into another, such as `toggle`. The rules hold for each
    /// action on the way.
    private func check(_ given: Command, on entity: Entity) throws(Reply) -> (Action, Command) {
        var command = given
        var seen = [String]()
        while true {
            guard let action = entity.domain[command.name], entity.takes(action), !seen.contains(action.name) else {
                let known = entity.actions.map(\.name).joined(separator: ", ")
                throw .refused(
                    "malformed",
                    "\(entity.id) does not take \(command.name.abridged(to: 60))\(known.isEmpty ? "" : ", but \(known)")."
                )
            }
            try admit(action, from: command.origin, on: entity)
            if !seen.isEmpty, let fields = action.fields {
                command.data = command.data.filter { name, _ in fields.contains { $0.name == name } }
            }
            command = try checked(command, for: action, on: entity)
            do { try action.adjust?(&command, entity) } catch {
                // An entity that is offline may have lost what the action needs, such as its options.
                throw entity.state == "unavailable"
                    ? .refused("unavailable", "\(entity.id) is offline.") : .refused("malformed", "\(error)")
            }
            // What the entity lacks is removed only after `adjust`, since a brightness of 0 switches off even a light
            // that does not dim.
            for field in action.fields ?? [] where !entity.has(field.trait) { command.data[field.name] = nil }
            if command.name == action.name { return (action, command) }
            seen.append(action.name)
        }
    }

    private func admit(_ action: Action, from origin: Origin, on entity: Entity) throws(Reply) {
        if origin == .broker, let limit = entity.brokerLimit, !limit.actions.contains(action.name) {
            if action.letsIn, entity.isEntrance {
                runtime.entrances.noteRefusal(limit.refusal, of: action.name, on: entity, from: origin)
            }
            throw limit.refusal
        }
        let cause = runtime.bus.cause
        guard action.letsIn, entity.isEntrance, cause.isDoubtful || cause.isOldNews else { return }
        let clock = runtime.boot.isClockUnset ? "a clock that no time server has set since the boot, " : ""
        let doubt = "the command follows from \(clock)a restart, a retained message, a raw signal or an unknown state."
        entity.record(
            entity.domain.problemEvent, "\(entity.id) was not moved for \(origin.actor): \(doubt)", by: origin.actor,
            details: ["problem": "doubtful_cause", "via": .string(origin.via)])
        throw .refused("doubtful_cause", "It was not moved: \(doubt)")
    }

    private static func takesNone(_ entity: Entity) -> Reply {
        .refused("malformed", "\(entity.id) takes no commands.")
    }
}
