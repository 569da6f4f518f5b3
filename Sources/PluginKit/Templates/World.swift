import FoundationEssentials
import HubCore
import Services

/// What a template can see besides its variables. It notes what was looked at, and how much work was done.
public final class World {
    /// What a result depends on.
    public struct Reads: Equatable {
        public var entities: Set<String> = []
        public var time = false
        /// Whether it went through the entities, so that one that comes or goes can change it.
        public var members = false

        public init() {}
    }

    public var steps = 0
    /// How often a template has asked for the time, chance or the house, and so for more than its variables.
    public private(set) var outsideLooks = 0
    /// Attributes that only templates see, since publishing them would cost a message for each change.
    public var privateAttributes: [EntityID: () -> [String: JSON]] = [:]
    /// Whether codes and passwords are hidden, as they are from what the page has made.
    public private(set) var hidesSecrets = false
    /// Hears of each entity whose state is read.
    public var onRead: ((Entity) -> Void)?
    private let hub: Context
    private let seesEntities: Bool
    private var reads: Reads?

    /// A template that a stranger wrote should see no entities, or it could send their states out.
    public init(hub: Context, seesEntities: Bool = true) {
        self.hub = hub
        self.seesEntities = seesEntities
    }

    /// Does some work with secrets hidden or shown, whatever the work round it may see.
    public func hidingSecrets<Outcome>(_ hides: Bool, during work: () -> Outcome) -> Outcome {
        let outer = exchange(&hidesSecrets, with: hides)
        defer { hidesSecrets = outer }
        return work()
    }

    /// Fails if what is read of the entity is hidden. A stand-in would not do, since any two codes would be equal.
    public func requireShown(_ id: String, where isSecret: (Entity) -> Bool) throws(Failure) {
        guard hidesSecrets, entity(id).map(isSecret) == true else { return }
        throw Failure("what the page or a client has made cannot read the code or password of \(id)")
    }

    public var now: Date {
        outsideLooks += 1
        reads?.time = true
        hub.clock.relyOnTimeOfDay()
        return hub.now.date
    }

    var entities: Entities? {
        guard seesEntities else { return nil }
        outsideLooks += 1
        reads?.members = true
        return hub.entities
    }

    var places: [Place] { seesEntities ? hub.services.all(Place.self) : [] }

    /// The members of a group of any kind, or nil if the entity is no group.
    func members(ofGroup id: String) -> [String]? {
        guard let group = entity(id), !group.isDiscovered else { return nil }
        return group.attributes["entity_id"]?.array?.compactMap(\.string)
    }

    var entityIDs: [String] { entities?.all.filter { !hidesSecrets || !$0.holdsSecret }.map(\.id.description) ?? [] }

    public func state(of id: String) -> EntityState? { entity(id).map { state(of: $0, $0.snapshot) } }

    func entity(_ id: String) -> Entity? {
        guard seesEntities, let id = EntityID(id.lowercased()) else { return nil }
        outsideLooks += 1
        // The read is noted even for an entity that the hub does not have, since it may yet come.
        reads?.entities.insert(id.description)
        let entity = hub.entities[id]
        entity.map(hub.clock.rely)
        if let entity { onRead?(entity) }
        return entity
    }

    public func state(of entity: Entity, _ snapshot: Entity.Snapshot) -> EntityState {
        hub.clock.rely(on: entity)
        onRead?(entity)
        var members: [(key: String, value: Value)] = []
        members.reserveCapacity(snapshot.attributes.count + 3)
        let attributes = hidesSecrets ? entity.shown(snapshot.attributes).object ?? [:] : snapshot.attributes
        for (key, value) in attributes { members.append((key, Value(value))) }
        func set(_ key: String, to value: Value) {
            members.removeAll { $0.key == key }
            members.append((key, value))
        }
        for (key, value) in privateAttributes[entity.id]?() ?? [:] { set(key, to: Value(value)) }
        if entity.id.domain == .light, let place = members.firstIndex(where: { $0.key == "brightness_255" }) {
            let level = members.remove(at: place).value
            set("brightness", to: snapshot.state == "on" ? level : .null)
        }
        set("friendly_name", to: .string(entity.chosenTitle ?? entity.id.name))
        for (key, value) in impliedAttributes(of: entity, in: snapshot) { set(key, to: value) }
        if let unit = entity.unit { set("unit_of_measurement", to: .string(unit)) }
        if let kind = entity.deviceClass { set("device_class", to: .string(kind)) }
        if let date = members.first(where: { $0.key == "last_triggered" })?.value.string.flatMap(Date.init(rfc3339:)) {
            set("last_triggered", to: .time(Timestamp(utc: date)))
        }
        members.sort { $0.key < $1.key }
        let now = hub.now
        return EntityState(
            id: entity.id.description, state: hidesSecrets ? entity.shown(snapshot.state) : snapshot.state,
            attributes: Value(members: members),
            changed: now.date(atUptime: snapshot.times.changed), updated: now.date(atUptime: snapshot.times.updated),
            provenance: snapshot.provenance)
    }

    /// The attributes that Home Assistant publishes, and that follow from what the hub knows anyway.
    private func impliedAttributes(of entity: Entity, in snapshot: Entity.Snapshot) -> [(String, Value)] {
        switch entity.id.domain.word {
        case "light":
            let modes = LightColor.supportedModes(for: entity.traits)
            return [("supported_color_modes", .list(modes.map(Value.string)))]
        case "cover", "valve": return [("is_closed", snapshot.isKnown ? .bool(snapshot.state == "closed") : .null)]
        case "zone":
            guard let place = places.first(where: { $0.name == entity.id.name }) else { return [] }
            return [
                ("friendly_name", .string(place.title)), ("latitude", .float(place.latitude)),
                ("longitude", .float(place.longitude)), ("radius", .float(place.radius)),
            ]
        default: return []
        }
    }

    public func reads<Outcome>(during work: () -> Outcome) -> (Outcome, Reads) {
        reads = Reads()
        return (work(), exchange(&reads, with: nil) ?? Reads())
    }

    func random(below limit: Int) -> Int {
        outsideLooks += 1
        return hub.randomBytes(4).reduce(0) { $0 << 8 | Int($1) } % limit
    }
}
