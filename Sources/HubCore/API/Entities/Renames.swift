/// The entities and rooms that have just come under another id or name, each by its old one.
///
///     hub.entities.onRename { renames in visits.follow(renames) }
public struct Renames {
    public internal(set) var entities: [EntityID: EntityID] = [:]
    public internal(set) var rooms: [String: String] = [:]

    /// What an entity that had this id is called now.
    public func entity(_ id: String) -> String { EntityID(id).flatMap { entities[$0]?.description } ?? id }

    /// What a room that had this name is called now.
    public func room(_ name: String) -> String {
        rooms.first { Area.key(of: $0.key) == Area.key(of: name) }?.value ?? name
    }
}

extension Entities {
    /// Calls `handler` when entities or rooms have been renamed, before they are shown. Call it in `init`.
    public func onRename(_ handler: @escaping (Renames) -> Void) {
        runtime.registry.identities.onRename.append(handler)
    }

    /// The id that a discovered entity had when it was last there, also if it has gone since.
    public func lastID(ofDiscovered uniqueID: String, in domain: EntityID.Domain) -> EntityID? {
        runtime.registry.identities.lastID(of: uniqueID, in: domain, isDiscovered: true)
    }
}

extension StoredTable {
    /// Moves the rows that are named by an entity's id to its new id.
    public func follow(_ renames: Renames) {
        let moved = renames.entities.map { old, new in (name: new.description, row: rows[old.description]) }
        for old in renames.entities.keys { setSoon(nil, as: old.description) }
        for (name, row) in moved { setSoon(row, as: name) }
    }
}
