import HubCore
import Templates
import WebServer

/// The entities whose states clients set. Each belongs to one token, and lasts until the hub stops, as in Home Assistant.
final class OwnEntities {
    private static let most = 1000
    /// Each id leaves a row in the database, which devices need too.
    private static let mostIDs = 5000
    private static let mostAttributeBytes = 16 << 10
    /// Any other of the hub's domains stands for something that can be commanded, or on which a door's rules rely.
    private static let domains = [EntityID.Domain.sensor, .binarySensor]

    private let hub: Context
    private var all: [EntityID: (entity: Entity, owner: String)] = [:]
    private var usedIDs: Set<EntityID> = []
    /// The sensors that devices have had. One may come back, and a door's rule may still name it.
    private let formerSensors: StoredTable<Bool>

    init(accounts: Accounts, hub: Context) {
        self.hub = hub
        hub.entities.mayAddLater(in: Self.domains)
        formerSensors = hub.storage.table("former")
        hub.entities.onRemove { [formerSensors] in
            if $0.isDiscovered, Self.domains.contains($0.id.domain) { formerSensors.setSoon(true, as: "\($0.id)") }
        }
        hub.entities.onAdd { [formerSensors] in
            if !formerSensors.rows.isEmpty { formerSensors.setSoon(nil, as: "\($0.id)") }
        }
        accounts.onChange { [self] name in
            guard accounts.all[name] == nil else { return }
            for (entity, owner) in all.values where owner == name { entity.remove() }
        }
    }

    /// Sets a state as `POST /api/states/ID` asks, and tells whether that has made the entity.
    func set(_ name: String, to body: JSON, written: [UInt8], for caller: Caller) throws(Reply) -> (
        entity: Entity, isNew: Bool
    ) {
        try caller.requireNoLimits()
        guard let id = EntityID(name.lowercased()), id.isWellFormed, name.utf8.count <= 255,
            EntityID(.sensor, id.domain.word).isWellFormed
        else { throw .refused("malformed", "Invalid entity ID specified.") }
        guard body["state"] != .null else { throw .refused("malformed", "No state specified.") }
        // Python's way of writing a value keeps 21.0 apart from 21.
        let state = body["state"].string ?? Value(json: written)?["state"]?.text ?? ""
        guard state.unicodeScalars.count <= 255 else { throw .refused("malformed", "Invalid state specified.") }
        var attributes = try body.members("attributes")
        guard JSON.object(attributes).bytes.count <= Self.mostAttributeBytes else {
            throw .refused("too_large", "The attributes have \(Self.mostAttributeBytes >> 10) KiB at most.")
        }
        let known = try owned(id, by: caller)
        let entity = if let known { known } else { try add(id, for: caller) }
        let looks = ["friendly_name", "unit_of_measurement", "device_class"].map {
            attributes.removeValue(forKey: $0)?.scalarText?.abridged(to: 255).printable
        }
        let looksOther = looks != [entity.title, entity.unit, entity.deviceClass]
        entity.title = looks[0]
        entity.unit = looks[1]
        entity.deviceClass = looks[2]
        if body["force_update"] == true, entity.state == state, entity.attributes == attributes { entity.repeatState() }
        entity.attributes = attributes
        entity.state = state.printableLines
        if looksOther, known != nil { hub.later(about: "\(id)", entity.showAgain) }
        return (entity, known == nil)
    }

    func remove(_ name: String, for caller: Caller) throws(Reply) {
        try caller.requireNoLimits()
        guard let id = EntityID(name.lowercased()), let entity = try owned(id, by: caller) else {
            throw .refused("not_found", "Entity not found.")
        }
        entity.remove()
    }

    /// Returns the caller's entity, or nil if nobody has the id.
    private func owned(_ id: EntityID, by caller: Caller) throws(Reply) -> Entity? {
        guard let entity = hub.entities[id] else { return nil }
        guard all[id]?.owner == caller.name else {
            let way = entity.takesCommands ? " Call one of its actions instead." : ""
            throw .refused("not_allowed", "\(id) is not this token's own entity, so its state cannot be set.\(way)")
        }
        return entity
    }

    private func add(_ id: EntityID, for caller: Caller) throws(Reply) -> Entity {
        guard Self.domains.contains(id.domain) || !hub.entities.domains.contains(where: { $0.name == id.domain }) else {
            throw .refused(
                "not_allowed", "A client's entity is a sensor, a binary_sensor, or of a domain that the hub lacks.")
        }
        guard formerSensors.rows["\(id)"] == nil else {
            throw .refused("not_allowed", "\(id) has been a device's, which may come back. Choose another id.")
        }
        guard usedIDs.count < Self.mostIDs || usedIDs.contains(id) else {
            throw .refused("full", "Clients have used \(Self.mostIDs) ids since the hub started.")
        }
        guard all.count < Self.most, let entity = hub.entities.add(id, uniqueID: "client \(id)") else {
            throw .refused("full", "Clients have \(Self.most) entities already.")
        }
        all[id] = (entity, caller.name)
        usedIDs.insert(id)
        entity.countFirstValueAsNews()
        entity.onRemove { [self] in all[id] = nil }
        return entity
    }
}
