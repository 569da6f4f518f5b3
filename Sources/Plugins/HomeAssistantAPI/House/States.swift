import HubCore
import Templates

/// The entities' states in Home Assistant's form, each made when a client first asks, and the news of them.
final class States {
    /// An entity's coming, change or going. The states are made only if someone reads them.
    struct News {
        let entity: Entity
        let old: State?
        let new: State?
    }

    private struct Kept {
        let state: State
        let updated: Duration
        /// The count of an automation's runs falls without any news.
        let isFleeting: Bool

        init(state: State, updated: Duration) {
            self.state = state
            self.updated = updated
            isFleeting = state.attributes["current"]?.number ?? 0 > 0
        }
    }

    /// While this is false nobody listens, so a change only makes the kept state void.
    var hasListeners = false
    var onNews: (News) -> Void = { _ in }
    /// Called with `create`, `update` or `remove` when an entity's entry in the registry has changed.
    var onEntry: (_ action: String, Entity) -> Void = { _, _ in }
    /// Called when an entity has moved to another room, or has become part of a door, and so may have other viewers.
    var onMove: () -> Void = {}

    private let hub: Context
    private let engine: any AutomationEngine
    private let world: World
    private var kept: [ObjectIdentifier: Kept] = [:]
    /// The entities that clients have been told of, with what decides who may see each.
    private var places: [ObjectIdentifier: (room: String?, door: EntityID?)] = [:]

    init(engine: any AutomationEngine, hub: Context) {
        self.hub = hub
        self.engine = engine
        world = World(hub: hub)
        hub.entities.observe(noteChange)
        hub.entities.onAdd(noteShown)
        hub.entities.onNewKind { [self] entity in
            hub.later(about: "\(entity.id)") { [self] in if entity.isPresent { noteShown(entity) } }
        }
        hub.entities.onRemove { [self] entity in
            let old = kept.removeValue(forKey: ObjectIdentifier(entity))?.state
            places[ObjectIdentifier(entity)] = nil
            guard hasListeners else { return }
            onNews(News(entity: entity, old: old ?? state(of: entity, entity.snapshot), new: nil))
            onEntry("remove", entity)
        }
        hub.clock.onStep { [self] in kept = [:] }
    }

    subscript(entity: Entity) -> State {
        let snapshot = entity.snapshot
        let known = kept[ObjectIdentifier(entity)]
        if let known, known.updated == snapshot.times.updated, !known.isFleeting { return known.state }
        let made = state(of: entity, snapshot)
        // A kept state that is out of date stays, as the old one of the news that is on its way.
        if known == nil || known?.updated == snapshot.times.updated {
            kept[ObjectIdentifier(entity)] = Kept(state: made, updated: snapshot.times.updated)
        }
        return made
    }

    /// Like the subscript, but blind to a change that is not yet told. That is enough for a list, which its news follows.
    func latest(of entity: Entity) -> State {
        if let known = kept[ObjectIdentifier(entity)], !known.isFleeting { known.state } else { self[entity] }
    }

    /// Tells of attributes that have changed without a change of the entity, such as its name.
    func refresh(_ entity: Entity) {
        guard let old = kept.removeValue(forKey: ObjectIdentifier(entity))?.state, hasListeners else { return }
        let new = self[entity]
        if old.attributes != new.attributes { onNews(News(entity: entity, old: old, new: new)) }
    }

    /// Writes a list of all the states that the rights may see.
    func list(for rights: Rights, then finish: @escaping ([UInt8]) -> Void) {
        hub.join(
            hub.entities.all, between: "[", "]",
            { [self] in $0.isPresent && rights.maySee($0) ? latest(of: $0).bytes : nil },
            then: finish)
    }

    /// Renders a client's template, which sees no secret, and tells what it has read.
    func render(_ template: Template, with variables: [String: Value]) -> (Result<String, Reply>, World.Reads) {
        world.privateAttributes = engine.world.privateAttributes
        return world.hidingSecrets(true) {
            world.reads {
                Result { try template.text(variables, in: world) }.mapError { .refused("template_error", "\($0)") }
            }
        }
    }

    /// A template's value as JSON, with each state in it as an object.
    func json(_ value: Value) -> JSON {
        switch value {
        case .state(let seen): State(seen, of: EntityID(seen.id).flatMap { hub.entities[$0] }).json
        case .list(let items), .tuple(let items): .array(items.map(json))
        case .dictionary(let pairs): .object(Dictionary(pairs.map { ($0.key.text, json($0.value)) }) { $1 })
        default: value.json
        }
    }

    private func state(of entity: Entity, _ snapshot: Entity.Snapshot) -> State {
        State((entity.isRoutine ? engine.world : world).state(of: entity, snapshot), of: entity)
    }

    private func noteChange(of entity: Entity, _ change: Entity.Change) {
        let known = kept.removeValue(forKey: ObjectIdentifier(entity))
        guard hasListeners else { return }
        let old = known?.updated == change.old.times.updated ? known?.state : nil
        let new = state(of: entity, change.new)
        kept[ObjectIdentifier(entity)] = Kept(state: new, updated: change.new.times.updated)
        onNews(News(entity: entity, old: old ?? state(of: entity, change.old), new: new))
    }

    private func noteShown(_ entity: Entity) {
        let place = (room: entity.area, door: entity.affectedDoor)
        let before = places.updateValue(place, forKey: ObjectIdentifier(entity))
        if let before, before != place { onMove() }
        refresh(entity)
        guard hasListeners else { return }
        if before == nil { onNews(News(entity: entity, old: nil, new: self[entity])) }
        onEntry(before == nil ? "create" : "update", entity)
    }
}

extension Entity {
    fileprivate var isRoutine: Bool { id.domain.word == "script" || id.domain.word == "automation" }
}
