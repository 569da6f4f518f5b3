import HubCore
import Templates

/// Gives discovered entities the ids that Home Assistant would, and keeps them for as long as the entities are announced.
final class EntityNames {
    private let hub: Context
    /// The ids that have been given out, by domain and unique id.
    private let given: StoredTable<String>
    private var taken: Set<String>
    /// The last number added to each id, so that a thousand entities of one name do not each count up from 2.
    private var lastNumbers: [String: Int] = [:]
    /// The ids that the owner has given to other entities.
    private let renamings: Set<EntityID>
    /// The ids that the owner has given away and whose holders are renamed too, as in a swap, so that nothing clashes.
    private let passedOn: Set<EntityID>

    init(reserving reserved: [EntityID], renamed: [EntityID], hub: Context) {
        self.hub = hub
        given = hub.storage.table("ids")
        passedOn = Set(reserved).intersection(renamed)
        renamings = Set(reserved).subtracting(renamed)
        taken = Set(given.rows.values)
    }

    /// Returns the entity's id. `wishes` are the texts that a new id could be made of, the best first.
    func id(for key: String, uniqueID: String, in domain: EntityID.Domain, wishes: @autoclosure () -> [String])
        -> EntityID
    {
        if let kept = given.rows[key].flatMap(EntityID.init), !renamings.contains(kept),
            hub.entities[kept]?.isDiscovered != false
        {
            return kept
        }
        let stem = wishes().lazy.compactMap { $0.abridged(to: 200).slug }.first { !$0.isEmpty } ?? "unnamed_device"
        let first = EntityID(domain, String(stem.prefix(240)))
        func isTaken(_ id: EntityID) -> Bool {
            taken.contains(id.description) || renamings.contains(id)
                || hub.entities[id] != nil && !passedOn.contains(id)
        }
        // An entity that has been away gets back the id that it had, if that is still free.
        let last = hub.entities.lastID(ofDiscovered: uniqueID, in: domain)
        var id = last.flatMap { isTaken($0) || passedOn.contains($0) ? nil : $0 } ?? first
        while isTaken(id) {
            lastNumbers[first.description, default: 1] += 1
            id = EntityID(domain, "\(first.name)_\(lastNumbers[first.description] ?? 2)")
        }
        taken.insert(id.description)
        given.setSoon(id.description, as: key)
        return id
    }

    /// Returns the key and the id as the table has them, if it does. Keeping those takes no further memory.
    func stored(for key: String) -> (key: String, id: String)? {
        given.rows.index(forKey: key).map { (given.rows[$0].key, given.rows[$0].value) }
    }

    func release(_ key: String) {
        guard let id = given.rows[key] else { return }
        taken.remove(id)
        lastNumbers[id] = nil
        given.setSoon(nil, as: key)
    }

    /// Releases the ids of entities that were withdrawn for a migration, and never came back.
    func releaseAll(except isInUse: (String) -> Bool) {
        guard given.rows.count > 2 * DiscoveryLimit.components else { return }
        for key in given.rows.keys.filter({ !isInUse($0) }) { release(key) }
    }
}
