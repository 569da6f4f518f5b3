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
        reads?.time = true
        hub.clock.relyOnTimeOfDay()
        return hub.now.date
    }

    var entities: Entities? { seesEntities ? hub.entities : nil }
    var places: [Place] { seesEntities ? hub.services.all(Place.self) : [] }

    func members(ofGroup id: String) -> [String] {
        EntityID(id).flatMap { entities?[$0] }.map { hub.entities.expanding($0).map(\.id.description) } ?? []
    }

    var entityIDs: [String] { seesEntities ? hub.entities.all.map(\.id.description) : [] }

    public func state(of id: String) -> EntityState? { entity(id).map { state(of: $0, $0.snapshot) } }

    func entity(_ id: String) -> Entity? {
        guard seesEntities, let id = EntityID(id.lowercased()) else { return nil }
        // The read is noted even for an entity that the hub does not have, since it may yet come.
        reads?.entities.insert(id.description)
        return hub.entities[id]
    }

    public func state(of entity: Entity, _ snapshot: Entity.Snapshot) -> EntityState {
        var attributes = snapshot.attributes.merging(privateAttributes[entity.id]?() ?? [:]) { $1 }
        if entity.id.domain == .light, let level = attributes.removeValue(forKey: "brightness_255") {
            attributes["brightness"] = snapshot.state == "on" ? level : .null
        }
        attributes["friendly_name"] = .string(entity.title ?? entity.id.name)
        if let unit = entity.unit { attributes["unit_of_measurement"] = .string(unit) }
        if let kind = entity.deviceClass { attributes["device_class"] = .string(kind) }
        var members = attributes.mapValues(Value.init)
        if case .string(let text)? = members["last_triggered"], let date = Date(rfc3339: text) {
            members["last_triggered"] = .time(Timestamp(utc: date))
        }
        let now = hub.now
        return EntityState(
            id: entity.id.description, state: snapshot.state, attributes: Value(members: members.sorted(by: \.key)),
            changed: now.date(atUptime: snapshot.times.changed), updated: now.date(atUptime: snapshot.times.updated))
    }

    public func reads<Outcome>(during work: () -> Outcome) -> (Outcome, Reads) {
        reads = Reads()
        return (work(), exchange(&reads, with: nil) ?? Reads())
    }

    func random(below limit: Int) -> Int { hub.randomBytes(4).reduce(0) { $0 << 8 | Int($1) } % limit }
}
