/// A way to name many entities at once.
public enum Grouping: String, CaseIterable, Sendable {
    case device, area, floor, label

    /// Its member in the data of an action, such as `area_id`.
    public var key: String { "\(rawValue)_id" }
}

/// A room with an id, a floor or labels of its own. Provide it as a service. Any other area is just a name.
public struct Area {
    public let id: String
    /// The room's name, as entities have it.
    public let name: String
    public var floor: String?
    public var labels: Set<String> = []

    public init(id: String, name: String) {
        self.id = id
        self.name = name
    }

    /// A key that is the same for all spellings of one room's name, such as `living_room` and `Living Room`.
    static func key(of name: String) -> String { name.slug.flatMap { $0.isEmpty ? nil : $0 } ?? name.lowercased() }
}

extension Entities {
    /// The areas that plugins provide, followed by those that only entities name.
    public var areas: [Area] {
        let provided = ServiceDirectory(runtime: runtime).all(Area.self)
        let others = Set(all.compactMap(\.area)).subtracting(provided.map(\.name))
        return provided + others.sorted().map { Area(id: $0.slug ?? $0, name: $0) }
    }

    /// The entities of a device, an area, a floor or a label, which goes by its id or its name.
    public func members(of grouping: Grouping, _ name: String) -> [Entity] {
        guard grouping != .device else { return all.filter { $0.device?.id == name || $0.device?.name == name } }
        let id = name.slug ?? name
        let rooms = areas.filter { area in
            grouping == .area
                ? area.id == id || area.name == name || area.name.slug == id
                : grouping == .floor ? area.floor == id : area.labels.contains(id)
        }
        let names = Set(rooms.map(\.name))
        return all.filter { $0.area.map(names.contains) == true || grouping == .label && $0.labels.contains(id) }
    }

    /// The entities that a `group` lists under its attribute `entity_id`, with those of its groups. Any other stands for itself.
    public func expanding(_ entity: Entity) -> [Entity] {
        var found = [Entity]()
        var waiting = [entity]
        var seen = Set([entity.id])
        while let next = waiting.popLast() {
            guard next.id.domain == .group else {
                found.append(next)
                continue
            }
            let ids = next.attributes["entity_id"]?.array?.compactMap { $0.string.flatMap(EntityID.init) } ?? []
            waiting += ids.filter { seen.insert($0).inserted }.reversed().compactMap { self[$0] }
        }
        return found
    }
}
