/// All the hub's entities, also those that come and go while it runs.
///
///     hub.entities.mayAddLater(in: [.sensor])
///     hub.subscribe("probes/+/hello") { message in
///         let serial = message.topic.topicLevels[1]
///         guard let probe = hub.entities.add(EntityID(.sensor, "probe_\(serial)"), uniqueID: serial) else { return }
///         hub.broker.subscribe("probes/\(serial)/value", for: probe) { probe.state = $0.text }
///     }
public struct Entities {
    unowned let runtime: Hub

    private var registry: EntityRegistry { runtime.registry }

    /// All entities, in the order in which they were added.
    public var all: [Entity] { registry.all }

    /// The entity with this id, or nil if the hub does not have it now.
    public subscript(id: EntityID) -> Entity? { registry[id] }

    /// Every domain that this program knows.
    public var domains: [DomainDescriptor] { registry.descriptors }

    /// Adds an entity, at any time. Others learn of it once the handler has returned, so set it up before that.
    ///
    /// Returns nil if the id is taken, or if its name is not made of `a-z`, `0-9` and `_`.
    public func add(_ id: EntityID, uniqueID: String) -> Entity? {
        guard registry[id] == nil, id.isWellFormed else { return nil }
        if !runtime.isRunning { runtime.root.claim("the entity id \(id)", sharedAs: "added") }
        return registry.add(id, uniqueID: uniqueID)
    }

    /// Says that entities of these domains may come later, so an automation that names an unknown one has no fault.
    /// Call it in `init`.
    public func mayAddLater(in domains: some Sequence<EntityID.Domain>) { registry.openDomains.formUnion(domains) }

    /// The entity with this id, or one that stands in for it until a plugin adds it. Nil if none can.
    ///
    /// It is the same object however often the entity comes and goes, and `unavailable` while it is away. Its
    /// observers stay with it.
    public func expect(_ id: EntityID) -> Entity? { registry.expect(id) }

    /// Calls `handler` for each entity at the start, and then for each that is added, replaced or shown again.
    public func onAdd(_ handler: @escaping (Entity) -> Void) { registry.onAdd.append(handler) }

    /// Calls `handler` for each entity that is removed.
    public func onRemove(_ handler: @escaping (Entity) -> Void) { registry.onRemove.append(handler) }

    /// Calls `handler` while an entity's class, traits or actions are being changed. Look at it later, when all of that is done.
    public func onNewKind(_ handler: @escaping (Entity) -> Void) { registry.onNewKind.append(handler) }

    /// Like ``Entity/observe(_:)``, for every entity.
    public func observe(_ handler: @escaping (Entity, Entity.Change) -> Void) { registry.onChange.append(handler) }
}
