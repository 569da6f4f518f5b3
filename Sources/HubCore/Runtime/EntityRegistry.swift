/// The hub's entities and their domains.
final class EntityRegistry {
    /// In the order in which they were added.
    private(set) var all: [Entity] = []
    /// Those that the configuration names, and that a plugin may add or remove while the hub runs.
    private(set) var expected: [EntityID: Entity] = [:]
    /// The domains in which a plugin may do that.
    var openDomains: Set<EntityID.Domain> = []
    let descriptors: [DomainDescriptor]
    var onAdd: [(Entity) -> Void] = []
    var onRemove: [(Entity) -> Void] = []
    var onChange: [(Entity, Entity.Change) -> Void] = []

    private unowned let runtime: Hub
    private var byID: [EntityID: Entity] = [:]
    private var domains: [EntityID.Domain: DomainDescriptor]
    private let past: PastEntities

    init(_ runtime: Hub) {
        self.runtime = runtime
        descriptors = DomainDescriptor.all(besides: runtime.extensions())
        domains = Dictionary(uniqueKeysWithValues: descriptors.map { ($0.name, $0) })
        past = PastEntities(runtime.store)
    }

    subscript(id: EntityID) -> Entity? { byID[id] }

    func descriptor(of domain: EntityID.Domain) -> DomainDescriptor? { domains[domain] }

    func add(_ id: EntityID, uniqueID: String) -> Entity {
        if runtime.isRunning, let old = byID[id] { remove(old) }
        let entity = expected[id] ?? makeEntity(id)
        entity.arrive(uniqueID: uniqueID)
        all.append(entity)
        byID[id] = entity
        // Not at once, since its plugin has yet to give it a name and a state.
        if runtime.isRunning { runtime.bus.enqueue(about: id.description) { [self] in show(entity) } }
        return entity
    }

    func expect(_ id: EntityID) -> Entity? {
        guard openDomains.contains(id.domain), id.isWellFormed else { return byID[id] }
        expected[id] = expected[id] ?? byID[id] ?? makeEntity(id)
        return expected[id]
    }

    func remove(_ entity: Entity) {
        guard byID[entity.id] === entity else { return }
        byID[entity.id] = nil
        all.removeAll { $0 === entity }
        let wasShown = entity.presence == .shown
        entity.depart()
        guard wasShown else { return }
        let root = runtime.topics.of(entity.id, "")
        for message in PastEntities.clearings(of: root) { runtime.publish(message) }
        past.noteGone(root, isCleared: runtime.uplink != nil)
        for handler in onRemove { handler(entity) }
    }

    func start() {
        for entity in all { show(entity) }
        for id in expected.keys.sorted(by: \.description) where byID[id] == nil {
            runtime.bus.enqueue(Message(runtime.topics.of(id, "state"), "unavailable".utf8))
        }
    }

    /// Empties the retained topics of entities that went while the hub or the broker was away.
    func clearings() -> [Message] { past.takeGone().flatMap(PastEntities.clearings) }

    private func makeEntity(_ id: EntityID) -> Entity {
        Entity(id, domain: domains[id.domain] ?? DomainDescriptor(id.domain, ""), runtime: runtime)
    }

    private func show(_ entity: Entity) {
        guard entity.presence == .added else { return }
        past.noteShown(runtime.topics.of(entity.id, ""))
        entity.show()
        for handler in onAdd { handler(entity) }
    }
}
