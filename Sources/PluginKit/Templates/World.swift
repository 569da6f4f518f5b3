import FoundationEssentials
import HubCore
import Services

/// What a template can see besides its variables. It notes what was looked at, and how much work was done.
public final class World {
    /// What a result depends on.
    public struct Reads: Equatable {
        public var entities: Set<String> = []
        public var time = false
    }

    public var steps = 0
    /// How often a template has asked for the time, chance or the house, and so for more than its variables.
    public private(set) var outsideLooks = 0
    /// Attributes that only templates see, since publishing them would cost a message for each change.
    public var privateAttributes: [EntityID: () -> [String: JSON]] = [:]
    private let hub: Context
    private let seesEntities: Bool
    private var reads: Reads?

    /// A template that a stranger wrote should see no entities, or it could send their states out.
    public init(hub: Context, seesEntities: Bool = true) {
        self.hub = hub
        self.seesEntities = seesEntities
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
        return hub.entities
    }

    var places: [Place] { entities == nil ? [] : hub.services.all(Place.self) }

    func members(ofGroup id: String) -> [String] {
        EntityID(id).flatMap { entities?[$0] }.map { hub.entities.expanding($0).map(\.id.description) } ?? []
    }

    var entityIDs: [String] { entities?.all.map(\.id.description) ?? [] }

    public func state(of id: String) -> EntityState? { entity(id).map { state(of: $0, $0.snapshot) } }

    func entity(_ id: String) -> Entity? {
        guard let entities, let id = EntityID(id.lowercased()) else { return nil }
        // The read is noted even for an entity that the hub does not have, since it may yet come.
        reads?.entities.insert(id.description)
        return entities[id]
    }

    public func state(of entity: Entity, _ snapshot: Entity.Snapshot) -> EntityState {
        var members: [(key: String, value: Value)] = []
        members.reserveCapacity(snapshot.attributes.count + 3)
        for (key, value) in snapshot.attributes { members.append((key, Value(value))) }
        func set(_ key: String, to value: Value) {
            members.removeAll { $0.key == key }
            members.append((key, value))
        }
        for (key, value) in privateAttributes[entity.id]?() ?? [:] { set(key, to: Value(value)) }
        if entity.id.domain == .light, let place = members.firstIndex(where: { $0.key == "brightness_255" }) {
            let level = members.remove(at: place).value
            set("brightness", to: snapshot.state == "on" ? level : .null)
        }
        set("friendly_name", to: .string(entity.title ?? entity.id.name))
        if let unit = entity.unit { set("unit_of_measurement", to: .string(unit)) }
        if let kind = entity.deviceClass { set("device_class", to: .string(kind)) }
        if let date = members.first(where: { $0.key == "last_triggered" })?.value.string.flatMap(Date.init(rfc3339:)) {
            set("last_triggered", to: .time(Timestamp(utc: date)))
        }
        members.sort { $0.key < $1.key }
        let now = hub.now
        return EntityState(
            id: entity.id.description, state: snapshot.state, attributes: Value(members: members),
            changed: now.date(atUptime: snapshot.times.changed), updated: now.date(atUptime: snapshot.times.updated))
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
