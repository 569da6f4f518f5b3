/// Gives each entity and each room of the configuration a stored row with a permanent number, and notices their renames.
final class Identities {
    /// The most rows in the table. The rows of entities that have gone are kept, in case they return.
    private static let mostRows = 100_000
    private static let prefix = "hub.identities."

    private struct Row {
        let number: Int
        /// An entity's id, or a room's name.
        let label: String

        /// The suffix for the id of an entity that is away and whose id has been given to another.
        var displacedSuffix: String { "_former_\(number)" }
    }

    var onRename: [(Renames) -> Void] = []
    private let store: Store
    /// All rows, until the hub has started. The few that are needed after that are read from the disk.
    ///
    /// A row is its number, a space and its label. As a text it loads several times as fast, and a house has thousands.
    private var loaded: [String: String]? = [:]
    private var count = 0
    private let lastNumber: Stored<Int>
    /// The keys of the entities' rows, by their ids. It is made on first use, since most starts bring nothing new.
    /// It is no `lazy` variable, since each change to one of those would copy the dictionary.
    private var keysByID: [String: String]?

    init(_ store: Store) {
        self.store = store
        lastNumber = Stored(key: "hub.last_identity", initial: 0, store: store)
        store.forEach(below: Self.prefix) { loaded?.updateValue($1, forKey: $0) }
        count = loaded?.count ?? 0
    }

    func letGoOfRows() { loaded = nil }

    /// Returns the id that the entity had when it was last in the hub.
    func lastID(of uniqueID: String, in domain: EntityID.Domain, isDiscovered: Bool) -> EntityID? {
        guard let row = row(Self.key(uniqueID, in: domain, isDiscovered: isDiscovered)) else { return nil }
        return row.label.hasSuffix(row.displacedSuffix) ? nil : EntityID(row.label)
    }

    /// Enrols entities that arrive together in one step, since two of them may have swapped their ids.
    func enrol(_ entities: [Entity], rooms: [Area] = [], among present: EntityRegistry) {
        var renames = Renames()
        var moved: [(key: String, row: Row)] = []
        var newcomers: [(entity: Entity, key: String)] = []
        for entity in entities where entity.number == 0 {
            var key = Self.key(entity.uniqueID, in: entity.id.domain, isDiscovered: entity.isDiscovered)
            // If two entities give the same unique id, the later one is keyed by its entity id.
            if let other = row(key).flatMap({ EntityID($0.label) }).flatMap({ present[$0] }), other !== entity,
                present.isTaken(other.id),
                other.uniqueID == entity.uniqueID, other.isDiscovered == entity.isDiscovered
            {
                key = Self.key(entity.id.description, in: entity.id.domain, isDiscovered: entity.isDiscovered)
            }
            guard let known = row(key) else {
                newcomers.append((entity, key))
                continue
            }
            entity.number = known.number
            guard known.label != entity.id.description, let old = EntityID(known.label) else { continue }
            renames.entities[old] = entity.id
            moved.append((key, Row(number: known.number, label: entity.id.description)))
        }
        move(moved, noting: &renames)
        for (entity, key) in newcomers {
            // An entity that takes the id of one that has gone, as a replaced sensor does, inherits its number.
            let earlier = holder(of: entity.id.description)
            if let earlier { write(nil, as: earlier.key) }
            entity.number = earlier?.row.number ?? newNumber()
            if count < Self.mostRows {
                save(Row(number: entity.number, label: entity.id.description), as: key)
            }
        }
        for room in rooms {
            let known = row("room \(room.id)")
            if let known, known.label != room.name { renames.rooms[known.label] = room.name }
            write("\(known?.number ?? newNumber()) \(room.name)", as: "room \(room.id)")
        }
        if !renames.entities.isEmpty || !renames.rooms.isEmpty { for handler in onRename { handler(renames) } }
    }

    /// Saves the renamed rows. An absent entity that had one of the new ids is renamed too, or its rights and history
    /// would pass to the entity that now has the id.
    private func move(_ moved: [(key: String, row: Row)], noting renames: inout Renames) {
        let movedKeys = Set(moved.map(\.key))
        for (key, row) in moved.compactMap({ holder(of: $0.row.label) }) where !movedKeys.contains(key) {
            let label = row.label + row.displacedSuffix
            if let old = EntityID(row.label) { renames.entities[old] = EntityID(label) }
            save(Row(number: row.number, label: label), as: key)
        }
        for (key, row) in moved { save(row, as: key) }
    }

    private func holder(of id: String) -> (key: String, row: Row)? {
        if keysByID == nil {
            // No entity's row can be waiting for the disk, since each is written only after this has been made.
            keysByID = [:]
            store.forEach(below: Self.prefix) { key, text in
                if let row = Self.row(in: text) { keysByID?[row.label] = key }
            }
        }
        guard let key = keysByID?[id], let row = row(key), row.label == id else { return nil }
        return (key, row)
    }

    /// Returns the key of an entity's row. A discovered unique id comes from a stranger, so it must not pass for one
    /// from the configuration.
    private static func key(_ uniqueID: String, in domain: EntityID.Domain, isDiscovered: Bool) -> String {
        String(joining: isDiscovered ? "found " : "own ", domain.word, " ", uniqueID.abridged(to: 300).printable)
    }

    private func row(_ key: String) -> Row? {
        text(key).flatMap(Self.row)
    }

    private func text(_ key: String) -> String? { loaded.map { $0[key] } ?? store.latestText(Self.prefix + key) }

    private func write(_ text: String?, as key: String) {
        let earlier = self.text(key)
        guard text != earlier else { return }
        count += (text == nil ? 0 : 1) - (earlier == nil ? 0 : 1)
        loaded?[key] = text
        store.write(Self.prefix + key, text, .soon)
    }

    private static func row(in text: String) -> Row? {
        text.withBytes { bytes in
            guard let space = bytes.firstIndex(of: UInt8(ascii: " ")) else { return nil }
            return Int(String(utf8: bytes[..<space])).map {
                Row(number: $0, label: String(utf8: bytes[(space + 1)...]))
            }
        }
    }

    private func save(_ row: Row, as key: String) {
        write("\(row.number) \(row.label)", as: key)
        keysByID?[row.label] = key
    }

    private func newNumber() -> Int {
        lastNumber.setSoon(lastNumber.value + 1)
        return lastNumber.value
    }
}
