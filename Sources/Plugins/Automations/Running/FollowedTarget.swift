import HubCore

/// The entities of a target, such as a room, followed as they come and go.
final class FollowedTarget {
    private(set) var entities: [Entity] = []
    private var watches: [EntityID: Watch] = [:]

    /// `listen` is called for each entity as it joins, with a watch that is cancelled when the entity leaves.
    init(
        _ select: @escaping () -> [Entity], for watch: Watch, listen: @escaping (FollowedTarget, Entity, Watch) -> Void
    ) {
        let triggerIndex = watch.triggerIndex
        func update() {
            entities = select()
            let ids = Set(entities.map(\.id))
            for id in watches.keys where !ids.contains(id) { watches.removeValue(forKey: id)?.cancel() }
            for entity in entities where watches[entity.id] == nil {
                let part = Watch(partOf: watch, triggerIndex: triggerIndex)
                watches[entity.id] = part
                listen(self, entity, part)
            }
        }
        watch.engine.onNewMembers[ObjectIdentifier(self)] = update
        watch.onCancel { [self, unowned engine = watch.engine] in
            engine.onNewMembers[ObjectIdentifier(self)] = nil
            for part in exchange(&watches, with: [:]).values { part.cancel() }
        }
        update()
    }
}
