import HubCore

/// What `homeassistant.update_entity` does for each entity that can be asked.
public final class Refreshers {
    public private(set) var all: [EntityID: () -> Void] = [:]

    public static func shared(in hub: Context) -> Refreshers { hub.services.shared("refreshers") { _ in Refreshers() } }

    /// Adds an entity for as long as it is there.
    public func add(_ entity: Entity, _ refresh: @escaping () -> Void) {
        all[entity.id] = refresh
        entity.onRemove { [self, id = entity.id] in all[id] = nil }
    }
}
