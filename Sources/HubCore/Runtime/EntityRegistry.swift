/// The hub's entities and their domains.
final class EntityRegistry {
    /// All entities, in the order in which they were added.
    var all: [Entity] {
        if let inOrder { return inOrder }
        let sorted = byID.values.sorted { $0.serial < $1.serial }
        inOrder = sorted
        return sorted
    }
    /// The entities that the configuration names, and that a plugin may add or remove while the hub runs.
    private(set) var expected: [EntityID: Entity] = [:]
    /// The domains in which a plugin may add or remove entities while the hub runs.
    var openDomains: Set<EntityID.Domain> = []
    /// The entities whose state is a code or a password.
    var secret: [EntityID: Entity] = [:]
    let identities: Identities
    private(set) var rooms = RoomNames([])
    let descriptors: [DomainDescriptor]
    var onAdd: [(Entity) -> Void] = []
    var onRemove: [(Entity) -> Void] = []
    var onNewKind: [(Entity) -> Void] = []
    var onChange: [(Entity, Entity.Change) -> Void] = []

    private unowned let runtime: Hub
    private var byID: [EntityID: Entity] = [:]
    /// The cache for `all`. A change sets it to nil, so that removing a thousand entities does not go through the list
    /// a thousand times.
    private var inOrder: [Entity]?
    private var additions = 0
    /// While a reload replaces plugin instances, this holds the old instances' entities that no new one has declared
    /// yet.
    private var vacated: Set<EntityID> = []
    /// During such a reload, this holds the entities to show once the new instances have started, each with its earlier
    /// snapshot if it had one.
    private var heldBack: [(entity: Entity, before: Entity.Snapshot?)]?
    private var domains: [EntityID.Domain: DomainDescriptor]
    private let past: PastEntities

    init(_ runtime: Hub) {
        self.runtime = runtime
        descriptors = DomainDescriptor.all(besides: runtime.extensions())
        domains = Dictionary(uniqueKeysWithValues: descriptors.map { ($0.name, $0) })
        identities = Identities(runtime.store)
        past = PastEntities(runtime.store)
    }

    subscript(id: EntityID) -> Entity? { byID[id] }

    func descriptor(of domain: EntityID.Domain) -> DomainDescriptor? { domains[domain] }

    /// Adds an entity. Its `owner` may declare it anew while the hub runs, but anyone else who does so gets an entity
    /// that is not in the hub.
    func add(_ id: EntityID, uniqueID: String, owner: String? = nil) -> Entity {
        if vacated.remove(id) != nil, let entity = byID[id] {
            heldBack?.append((entity, entity.beginAnew(uniqueID: uniqueID)))
            entity.owner = owner
            return entity
        }
        if runtime.isRunning, let old = byID[id] {
            guard old.owner == owner else {
                runtime.log.complain("\(owner ?? "A plugin") cannot declare \(id), which is another plugin's.")
                return makeEntity(id)
            }
            remove(old)
        }
        let entity = expected[id] ?? makeEntity(id)
        entity.arrive(uniqueID: uniqueID)
        additions += 1
        entity.serial = additions
        entity.owner = owner
        byID[id] = entity
        inOrder = nil
        // The entity is not shown at once, since its plugin has yet to give it a name and a state.
        if heldBack != nil {
            heldBack?.append((entity, nil))
        } else if runtime.isRunning {
            runtime.bus.enqueue(about: id.description) { [self] in show(entity) }
        }
        return entity
    }

    func isTaken(_ id: EntityID) -> Bool { byID[id] != nil && !vacated.contains(id) }

    /// `work` makes and starts new instances of plugins. Each entity of `old` that it declares again changes once at
    /// most, from how it was to how `work` leaves it. The other entities of `old` are removed.
    func replacing(_ old: [Entity], _ work: () -> Void) {
        vacated = Set(old.map(\.id))
        heldBack = []
        work()
        for entity in old where vacated.remove(entity.id) != nil {
            // Whoever has observed the entity goes on doing so if a later reload brings it back.
            expected[entity.id] = entity
            remove(entity)
        }
        // The new derived entities have not heard each other's first states.
        for derivation in (heldBack ?? []).compactMap(\.entity.changes.derivation).sorted(by: \.rank) {
            derivation.update()
        }
        for (entity, before) in exchange(&heldBack, with: nil) ?? [] {
            show(entity)
            before.map(entity.tellOfChange)
        }
    }

    func expect(_ id: EntityID) -> Entity? {
        guard openDomains.contains(id.domain), id.isWellFormed else { return self[id] }
        expected[id] = expected[id] ?? self[id] ?? makeEntity(id)
        return expected[id]
    }

    func remove(_ entity: Entity) {
        guard self[entity.id] === entity else { return }
        byID[entity.id] = nil
        inOrder = nil
        let wasShown = entity.presence == .shown
        entity.depart()
        entity.outlet = EntityOutlet()
        guard wasShown else { return }
        let topic = runtime.topics.of(entity.id, "state")
        for message in PastEntities.clearings(of: topic) { runtime.publish(message) }
        past.noteGone(topic, isCleared: runtime.uplink != nil)
        for handler in onRemove { handler(entity) }
    }

    /// Gives the entities their identities. Call it once the plugins have declared their entities, and before they look
    /// at what they have stored of them.
    func enrolDeclared() {
        let provided = runtime.isRunning ? [] : ServiceDirectory(runtime: runtime).all(Area.self)
        if !runtime.isRunning { rooms = RoomNames(provided) }
        identities.enrol(all, rooms: provided, among: self)
    }

    func start() {
        identities.enrol(all, among: self)
        identities.letGoOfRows()
        for entity in all { show(entity) }
        for id in expected.keys.filter({ byID[$0] == nil }).sorted(by: \.description) {
            runtime.bus.enqueue(Message(runtime.topics.of(id, "state"), "unavailable".utf8))
        }
    }

    func hasSeenSubject(of note: ConfigFault) -> Bool {
        note.unseen.map { past.known.contains(runtime.topics.of($0, "state")) } ?? false
    }

    func retainedMessages(matching filter: String) -> [Message] {
        guard runtime.topics.mayReachOwn(filter) else { return [] }
        let entities = filter.hasWildcard ? all : self[runtime.topics.entity(of: filter)].map { [$0] } ?? []
        return entities.flatMap(\.retainedMessages).filter { filter == "#" || Topics.filter(filter, matches: $0.topic) }
    }

    /// Empties the retained topics of entities that went while the hub or the broker was away.
    func clearings() -> [Message] { past.takeGone().flatMap(PastEntities.clearings) }

    private func makeEntity(_ id: EntityID) -> Entity {
        Entity(id, domain: domains[id.domain] ?? DomainDescriptor(id.domain, ""), runtime: runtime)
    }

    private func show(_ entity: Entity) {
        guard entity.presence == .added else { return }
        if entity.number == 0 { identities.enrol([entity], among: self) }
        entity.show()
        past.noteShown(entity.outlet.stateTopic)
        for handler in onAdd { handler(entity) }
    }
}
