/// Carries out commands at once, under the same rules as those from any other way in.
///
///     let reply = hub.commands.call("light.turn_off", data: ["entity_id": "all"], from: .local(by: "night"))
///
/// An entity's own handler should use ``Context/send(_:to:then:)`` instead, which waits until it has returned.
public struct Commands {
    unowned let runtime: Hub

    private var dispatcher: Dispatcher { Dispatcher(runtime: runtime) }

    /// Gives one entity a command.
    public func perform(_ command: Command, on entity: Entity) -> Reply { dispatcher.perform(command, on: entity) }

    /// The same for a command as it is written on a `set` topic: a word such as `OPEN`, or a JSON object.
    public func perform(written command: JSON, on entity: Entity, from origin: Origin) -> Reply {
        dispatcher.perform(written: command, on: entity, from: origin)
    }

    /// Calls an action as Home Assistant would, such as `light.turn_on` with the entities under `entity_id`.
    public func call(_ action: String, data: [String: JSON], from origin: Origin) -> Reply {
        Reply(catching: { try ActionCall(action, data: data, from: origin, runtime: runtime).perform() })
    }

    /// What `entity_id: all` stands for in an action such as `light.turn_off`.
    ///
    /// Nobody who says "all" means to open the front door, or to change a setting.
    public func entitiesMeantByAll(for action: String) -> [Entity] {
        guard let id = EntityID(action) else { return [] }
        let isForAnyDomain = id.domain.word == "homeassistant"
        return runtime.registry.all.filter { entity in
            guard isForAnyDomain ? [.light, .switch].contains(entity.id.domain) : entity.id.domain == id.domain,
                entity.category == nil, let found = entity.actions.first(where: { $0.name == id.name })
            else { return false }
            return !(found.letsIn && entity.isEntrance)
        }
    }

    /// Adds an action that needs no entity. Its name has a dot, like `notify.phone`.
    public func offer(_ action: Action, _ perform: @escaping (Command) -> Reply) {
        runtime.offeredActions[action.name] = (action, perform)
    }

    /// The action that a plugin offers under this name.
    public func offered(_ name: String) -> Action? { runtime.offeredActions[name]?.action }

    /// The names of all actions, such as `light.turn_on`.
    public var names: [String] {
        runtime.registry.descriptors.flatMap { domain in domain.actions.map { "\(domain.name.word).\($0.name)" } }
            + Action.switching.map { "homeassistant.\($0.name)" } + runtime.offeredActions.keys.sorted()
    }
}
