/// Carries out commands at once, under the same rules as those from any other way in.
///
///     let reply = hub.commands.call("light.turn_off", data: ["entity_id": "all"], from: .local(by: "night"))
///
/// An entity's own handler should use ``Context/send(_:to:then:)`` instead, which waits until it has returned.
public struct Commands {
    unowned let runtime: Hub
    var lifetime: Lifetime?

    private var dispatcher: Dispatcher { Dispatcher(runtime: runtime) }

    /// The login for whom the current work is done. Keep it for commands that you give later on their behalf.
    public var caller: Caller? { runtime.caller }

    /// Holds the commands of `work` to the caller's rights, with those that their handlers give in turn.
    ///
    /// Whatever only reacts to the outcome, such as an observer or a trigger, acts for the owner.
    public func acting<Result>(for caller: Caller?, _ work: () throws -> Result) rethrows -> Result {
        let outer = exchange(&runtime.caller, with: caller)
        defer { runtime.caller = outer }
        return try work()
    }

    /// Sets how the hub finds a login's current rights, which a caller's commands need as well as the caller's own. The
    /// plugin that keeps the logins calls this.
    public func lookUpRights(with look: @escaping (_ login: String) -> Rights?) { runtime.currentRights = look }

    /// Throws the refusal that a command to the entity would get for its caller, for work that takes a command's place.
    /// Nil stands for work that could reach anything.
    public func permit(_ entity: Entity?) throws(Reply) { try dispatcher.permit(entity) }

    /// Throws unless the caller may publish on the topic, which for a lock's own topic takes the right to open that lock.
    public func permit(publishingOn topic: String) throws(Reply) {
        try dispatcher.permit(nil)
        guard runtime.caller?.doorLimit != nil else { return }
        for id in topic.topicAncestors.compactMap({ runtime.claims.entrancesByTopic[$0] }) {
            if let entrance = runtime.registry[id] { try dispatcher.permit(entrance) }
        }
    }

    /// Gives one entity a command.
    public func perform(_ command: Command, on entity: Entity) -> Reply { dispatcher.perform(command, on: entity) }

    /// Gives one entity a command as it is written on a `set` topic: a word such as `OPEN`, or a JSON object.
    public func perform(written command: JSON, on entity: Entity, from origin: Origin, isAttended: Bool = false)
        -> Reply
    {
        Dispatcher(runtime: runtime, isAttended: isAttended).perform(written: command, on: entity, from: origin)
    }

    /// Calls an action as Home Assistant would, such as `light.turn_on` with the entities under `entity_id`.
    public func call(_ action: String, data: [String: JSON], from origin: Origin, isAttended: Bool = false) -> Reply {
        Reply(catching: {
            try ActionCall(action, data: data, from: origin, runtime: runtime).perform(isAttended: isAttended)
        })
    }

    /// Adds an action that needs no entity. Its name has a dot, like `notify.phone`.
    public func offer(_ action: Action, _ perform: @escaping (Command) -> Reply) {
        add(OfferedAction(action: action, isSlow: false) { command, _ in perform(command) })
    }

    /// Adds an action whose work runs off the loop. Unless `start` refuses, it calls `finish` later, and an automation
    /// waits for that.
    public func offer(slow action: Action, _ start: @escaping (Command, _ finish: @escaping (Reply) -> Void) -> Reply) {
        add(OfferedAction(action: action, isSlow: true, perform: start))
    }

    /// Adds all actions of a domain whose names are known only once a device has listed them. Each is a slow one, and
    /// takes any data.
    public func offer(
        anyOf domain: String, _ start: @escaping (Command, _ finish: @escaping (Reply) -> Void) -> Reply
    ) {
        runtime.actionFamilies[domain] = start
    }

    private func add(_ offered: OfferedAction) {
        let name = offered.action.name
        runtime.offeredActions[name] = offered
        lifetime?.onEnd { [unowned runtime] in runtime.offeredActions[name] = nil }
    }

    /// Calls an action for a caller that waits. `finish` gets the final reply, at once unless the action is a slow one.
    public func call(_ action: String, data: [String: JSON], from origin: Origin, finish: @escaping (Reply) -> Void) {
        let reply = Reply(catching: {
            try ActionCall(action, data: data, from: origin, runtime: runtime).perform(finish: finish)
        })
        if reply.error != nil || runtime.offeredAction(named: action)?.isSlow != true { finish(reply) }
    }

    /// Calls `handler` after each command that was accepted, with the name of its action, such as `light.turn_on`.
    public func observe(_ handler: @escaping (_ action: String, Command, Entity?) -> Void) {
        runtime.hooks.command.append(handler)
    }

    /// The action that a plugin offers under this name.
    public func offered(_ name: String) -> Action? { runtime.offeredAction(named: name)?.action }

    /// The fields that take a text as it stands, for an action such as `input_text.set_value`.
    public func textFields(of name: String) -> [String] {
        let action = offered(name) ?? EntityID(name).flatMap { runtime.registry.descriptor(of: $0.domain)?[$0.name] }
        return action?.fields?.filter(\.takesText).map(\.name) ?? []
    }

    /// The names of all actions, such as `light.turn_on`.
    public var names: [String] {
        runtime.registry.descriptors.flatMap { domain in domain.actions.map { "\(domain.name.word).\($0.name)" } }
            + Action.switching.map { "homeassistant.\($0.name)" } + runtime.offeredActions.keys.sorted()
    }
}
