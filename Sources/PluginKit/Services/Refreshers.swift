import HubCore

/// What `homeassistant.update_entity` does for each entity that can be asked.
public final class Refreshers {
    public private(set) var all: [EntityID: () -> Void] = [:]

    public static func shared(in hub: Context) -> Refreshers {
        hub.services.shared("refreshers") { Refreshers(hub: $0) }
    }

    private init(hub: Context) {
        let fields = Targets.keys.map { Field.any($0) }
        hub.commands.offer(
            Action("homeassistant.update_entity", "Works entities out anew, or fetches them.", fields: fields)
        ) {
            [unowned self] command in
            let targets = Targets(of: command.name, in: command.data, among: hub.entities)
            let asked = targets.entities.compactMap { all[$0.id] }
            for refresh in asked { refresh() }
            return asked.isEmpty ? .accepted("That names nothing that is worked out or fetched.") : .ok
        }
    }

    /// Adds an entity for as long as it is there.
    public func add(_ entity: Entity, _ refresh: @escaping () -> Void) {
        all[entity.id] = refresh
        entity.onRemove { [self, id = entity.id] in all[id] = nil }
    }
}
