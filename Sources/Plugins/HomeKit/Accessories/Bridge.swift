import HubCore

/// The list of accessories, kept in step with the hub's entities.
final class Bridge {
    static let id = 1
    /// The characteristic that gives the version of the protocol.
    static let version = (id: 9, text: "1.1.0")
    /// HomeKit's limit of 150 counts the bridge itself.
    static let mostAccessories = 149
    /// The attributes on which an accessory's description depends.
    private static let shapingAttributes = [
        "hvac_modes", "min_temp", "max_temp", "temperature_unit", "min_color_temp_kelvin", "max_color_temp_kelvin",
    ]

    /// Controllers fetch the list again when `number` rises.
    private struct Edition: Codable, Equatable {
        var number = 0
        var hash = ""
    }

    let name: String
    var onNewEdition: () -> Void = {}
    var onChange: (Accessory) -> Void = { _ in }
    private(set) var accessories: [Int: Accessory] = [:]
    /// What was asked for and is not offered, each with the reason.
    private(set) var leftOut: [(subject: String, reason: String)] = []
    private var byEntity: [EntityID: Accessory] = [:]
    private let hub: Context
    private let selection: Selection
    /// Accessory ids, by entity number. No id is ever given out again, since people's scenes depend on them.
    private let ids: StoredTable<Int>
    private let edition: Stored<Edition>
    private let rebuilding: HubTimer
    private var isRebuildDue = false

    var configurationNumber: Int { edition.value.number }

    init(name: String, selection: Selection, hub: Context) {
        self.name = name
        self.selection = selection
        self.hub = hub
        rebuilding = hub.timer()
        ids = hub.storage.table("ids")
        edition = hub.stored("edition", default: Edition())
        for follow in [hub.entities.onAdd, hub.entities.onRemove, hub.entities.onNewKind] {
            follow { [self] _ in rebuildSoon() }
        }
        // The master may have moved an entity to another room.
        hub.journal.onEvent { [self] type, _ in if type == "setting" { rebuildSoon() } }
        hub.entities.observe { [self] entity, change in
            guard let accessory = byEntity[entity.id] else { return }
            accessory.changed(
                isMoving: change.old.attributes["current_position"] != change.new.attributes["current_position"])
            if Self.shapingAttributes.contains(where: { change.old.attributes[$0] != change.new.attributes[$0] }) {
                rebuildSoon()
            }
        }
    }

    func information(of accessory: Int) -> [Int: String]? {
        guard accessory == Self.id else { return accessories[accessory]?.information }
        return Accessory.information(name: name, maker: nil, model: "hubd", serial: "bridge")
    }

    var json: JSON {
        let version = Accessory.text(Self.version.text, id: Self.version.id, type: "37")
        let own = Accessory.json(id: Self.id, information(of: Self.id) ?? [:], serviceType: 0xA2, [version])
        return ["accessories": .array([own] + accessories.sorted(by: \.key).map(\.value.json))]
    }

    func rebuild() {
        isRebuildDue = false
        let before = leftOut.map(\.subject)
        leftOut = selection.unmatched.map { ($0, "the hub has nothing of that name") }
        var offered: [Int: Accessory] = [:]
        var nextID = (ids.rows.values.max() ?? Self.id) + 1
        for (entity, _) in selection.wanted where ids.rows[key(entity)] == nil { migrateID(of: entity) }
        for (entity, isNamed) in selection.wanted.sorted(by: { rank($0.entity) }) {
            guard let service = Service(for: entity) else {
                if isNamed { leftOut.append(("\(entity.id)", "HomeKit has nothing like it")) }
                continue
            }
            let id = ids.rows[key(entity)] ?? nextID
            guard offered.count < Self.mostAccessories else {
                leftOut.append(("\(entity.id)", "HomeKit takes \(Self.mostAccessories) accessories"))
                continue
            }
            ids.force(id, as: key(entity))
            nextID = max(nextID, id + 1)
            let kept = accessories[id].flatMap { $0.entity === entity ? $0 : nil }
            kept?.service = service
            offered[id] =
                kept ?? Accessory(id: id, entity: entity, service: service, hub: hub) { [unowned self] in onChange($0) }
        }
        accessories = offered
        byEntity = Dictionary(offered.values.map { ($0.entity.id, $0) }) { $1 }
        let domains = Set(byEntity.keys.map(\.domain.word))
        leftOut += selection.domains.filter { !domains.contains($0) }.map {
            ($0, "nothing in that domain can be offered")
        }
        if !leftOut.isEmpty, leftOut.map(\.subject) != before {
            hub.log(
                "The HomeKit bridge could not use \(leftOut.map(\.subject).joined(separator: ", ").abridged(to: 300).printable). `hubd homekit` says why."
            )
        }
        countEdition()
    }

    /// Rebuilds after a short wait, since devices announce their entities in bursts.
    private func rebuildSoon() {
        if !exchange(&isRebuildDue, with: true) { rebuilding.start(after: .seconds(2), rebuild) }
    }

    private func key(_ entity: Entity) -> String { "\(entity.number)" }

    /// Version 2 of the database keeps accessory ids by domain and unique id. For all but discovered entities, the
    /// unique id was the entity's id.
    private func migrateID(of entity: Entity) {
        let old = "\(entity.id.domain.word).\(entity.isDiscovered ? entity.uniqueID : entity.id.description)"
        let oldKey = ids.rows[old] == nil ? "\(entity.id.domain.word).\(entity.uniqueID)" : old
        ids.force(ids.rows[oldKey], as: key(entity))
        ids.force(nil, as: oldKey)
    }

    /// Past the limit, doors come first and then those that HomeKit has known longest.
    private func rank(_ entity: Entity) -> Int {
        (entity.canLetIn && !entity.isDiscovered ? 0 : 1 << 40) + (ids.rows[key(entity)] ?? 1 << 32)
    }

    private func countEdition() {
        let shapes = accessories.sorted(by: \.key).map { id, accessory in
            "\(id) \(accessory.service.kind.rawValue) \(JSON.array(accessory.service.characteristics.map { .object($0.description) }).text)"
        }
        let hash = String(shapes.joined().utf8.stableHash)
        guard hash != edition.value.hash else { return }
        edition.value = Edition(number: edition.value.number % 65535 + 1, hash: hash)
        onNewEdition()
    }
}
