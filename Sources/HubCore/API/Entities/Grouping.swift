/// A way to name many entities at once.
public enum Grouping: String, CaseIterable, Sendable {
    case device, area, floor, label

    /// Its member in the data of an action, such as `area_id`.
    public var key: String { rawValue + "_id" }

    /// Whether a member counts as a target. A hidden one does not, nor does a setting or a diagnostic that lacks the label itself.
    public func reaches(_ member: Entity, under name: String, withDiagnostics: Bool = false) -> Bool {
        !member.isHidden
            && (member.category == nil || withDiagnostics
                || self == .label && member.labels.contains(name.slug ?? name))
    }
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
        members(of: grouping, [name])[0].entities
    }

    /// The members for each name, in one pass through the entities. A name that only respells an earlier one is left
    /// out.
    func members(of grouping: Grouping, _ names: [String]) -> [(
        name: String, entities: [Entity]
    )] {
        var found: [(name: String, entities: [Entity])] = []
        var places: [String: Int] = [:]
        for name in Array(inOrderWithoutRepeats: names) {
            let key = grouping == .device ? name : name.slug ?? name
            if places[key] == nil {
                places[key] = found.count
                found.append((name, []))
            }
        }
        var placesByRoom: [String: [Int]] = [:]
        for area in grouping == .device ? [] : areas {
            let keys =
                grouping == .area
                ? [area.id, area.name.slug ?? area.name] : grouping == .floor ? [area.floor] : area.labels.map(\.self)
            placesByRoom[area.name, default: []] += keys.compactMap { $0.flatMap { places[$0] } }
        }
        for entity in all {
            func add(at place: Int?) {
                if let place, found[place].entities.last !== entity { found[place].entities.append(entity) }
            }
            if grouping == .device, let device = entity.device {
                add(at: places[device.id])
                add(at: places[device.name])
            }
            if grouping != .device { entity.area.flatMap { placesByRoom[$0] }?.forEach(add) }
            if grouping == .label { for label in entity.labels { add(at: places[label]) } }
        }
        return found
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
