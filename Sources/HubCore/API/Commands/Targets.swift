/// The entities that the data of an action names: by `entity_id`, a group, `all`, or a ``Grouping``.
public struct Targets {
    /// The members of an action's data that name its targets.
    public static let keys = ["entity_id"] + Grouping.allCases.map(\.key)

    /// The targeted entities. Each is listed once, so that none is toggled twice.
    public private(set) var entities: [Entity] = []
    /// The ids that the hub does not have.
    public private(set) var unknown: [String] = []
    /// The targets that hold no entity for the action, such as `area_id hall`.
    public private(set) var empty: [String] = []

    /// Finds the targets in `data`. `action` is a full name, such as `light.turn_off`.
    public init(of action: String, in data: [String: JSON], among all: Entities) {
        guard let action = EntityID(action) else { return }
        func sweep(_ candidates: [Entity], named name: String) {
            let fitting = candidates.filter { Self.fits($0, action) && Self.isSwept($0, by: action) }
            if fitting.isEmpty { empty.append(name) }
            entities += fitting
        }
        let ids = Self.words(data["entity_id"]).flatMap(\.commaSeparated).map { $0.lowercased() }
        for id in Array(inOrderWithoutRepeats: ids) where !id.isEmpty && id != "none" {
            if id == "all" {
                sweep(all.all.filter { $0.category == nil }, named: id)
            } else if let entity = EntityID(id).flatMap({ all[$0] }) {
                let members =
                    entity.id.domain == .group && action.domain != .group
                    ? all.expanding(entity).filter { Self.fits($0, action) } : [entity]
                if members.isEmpty { empty.append(id) }
                entities += members
            } else {
                unknown.append(id)
            }
        }
        for grouping in Grouping.allCases {
            let names = Self.words(data[grouping.key]).filter { !$0.isEmpty && $0 != "none" }
            guard !names.isEmpty else { continue }
            for (name, members) in all.members(of: grouping, names) {
                sweep(members.filter { grouping.reaches($0, under: name) }, named: "\(grouping.key) \(name)")
            }
        }
        guard entities.count > 1 else { return }
        var seen: Set<EntityID> = []
        entities = entities.filter { seen.insert($0.id).inserted }
    }

    private static func words(_ json: JSON?) -> [String] {
        json.map { $0.array ?? [$0] }?.compactMap(\.scalarText) ?? []
    }

    private static func fits(_ entity: Entity, _ action: EntityID) -> Bool {
        (entity.id.domain == action.domain || action.domain.word == "homeassistant")
            && entity.takesCommands && entity.domain[action.name].map(entity.takes) == true
    }

    /// Nobody who says "all", or names a room, means to move the garage door or to unlock the house.
    private static func isSwept(_ entity: Entity, by action: EntityID) -> Bool {
        guard
            action.domain == entity.id.domain || ["light", "switch", "fan"].contains(entity.id.domain.word)
        else { return false }
        return !entity.reachesDoor(by: action.name)
    }
}
