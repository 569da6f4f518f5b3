/// Gives each entity and each room of the configuration a stored row with a permanent number, and notices their renames.
final class Identities {
    /// The rows of what has gone are kept for its return, up to this many.
    private static let mostRows = 100_000

    private struct Row {
        let number: Int
        /// An entity's id, or a room's name.
        let label: String
    }

    var onRename: [(Renames) -> Void] = []
    /// A row is its number, a space and its label. As a text it loads several times as fast, and a house has thousands.
    private let table: StoredTable<String>
    private let lastNumber: Stored<Int>
    /// The keys of the entities' rows, by their ids. It is made on first use, since most starts bring nothing new.
    private lazy var keysByID = Dictionary(table.rows.keys.compactMap { key in row(key).map { ($0.label, key) } }) {
        $1
    }
    private var hasIndex = false

    init(_ store: Store) {
        table = StoredTable(prefix: "hub.identities.", store: store)
        lastNumber = Stored(key: "hub.last_identity", initial: 0, store: store)
    }

    /// The id that the entity had when it was last there.
    func lastID(of uniqueID: String, in domain: EntityID.Domain, isDiscovered: Bool) -> EntityID? {
        row(Self.key(uniqueID, in: domain, isDiscovered: isDiscovered)).flatMap { EntityID($0.label) }
    }

    /// Entities that come together are taken together, since two of them may have swapped their ids.
    func enrol(_ entities: [Entity], rooms: [Area] = [], among present: EntityRegistry) {
        var renames = Renames()
        var newcomers: [(entity: Entity, key: String)] = []
        for entity in entities where entity.number == 0 {
            var key = Self.key(entity.uniqueID, in: entity.id.domain, isDiscovered: entity.isDiscovered)
            // Of two that give one unique id, the later goes by its own id.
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
            save(Row(number: known.number, label: entity.id.description), as: key)
        }
        for (entity, key) in newcomers {
            // One that takes the id of another that has gone, as a replaced sensor does, goes on in its place.
            let earlierKey = keysByID[entity.id.description]
            hasIndex = true
            let earlier = earlierKey.flatMap(row).flatMap { $0.label == entity.id.description ? $0 : nil }
            if earlier != nil, let earlierKey { table.setSoon(nil, as: earlierKey) }
            entity.number = earlier?.number ?? newNumber()
            if table.rows.count < Self.mostRows {
                save(Row(number: entity.number, label: entity.id.description), as: key)
            }
        }
        for room in rooms {
            let known = row("room \(room.id)")
            if let known, known.label != room.name { renames.rooms[known.label] = room.name }
            table.setSoon("\(known?.number ?? newNumber()) \(room.name)", as: "room \(room.id)")
        }
        if !renames.entities.isEmpty || !renames.rooms.isEmpty { for handler in onRename { handler(renames) } }
    }

    /// An announced unique id is a stranger's word, and must not pass for one of the configuration.
    private static func key(_ uniqueID: String, in domain: EntityID.Domain, isDiscovered: Bool) -> String {
        "\(isDiscovered ? "found" : "own") \(domain.word) \(uniqueID.abridged(to: 300).printable)"
    }

    private func row(_ key: String) -> Row? {
        guard let text = table.rows[key]?.utf8, let space = text.firstIndex(of: UInt8(ascii: " ")) else { return nil }
        return Int(Substring(text[..<space])).map {
            Row(number: $0, label: String(Substring(text[space...].dropFirst())))
        }
    }

    private func save(_ row: Row, as key: String) {
        table.setSoon("\(row.number) \(row.label)", as: key)
        if hasIndex { keysByID[row.label] = key }
    }

    private func newNumber() -> Int {
        lastNumber.setSoon(lastNumber.value + 1)
        return lastNumber.value
    }
}
