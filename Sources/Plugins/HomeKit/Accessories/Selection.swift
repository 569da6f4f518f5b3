import Glibc
import HubCore

/// Which entities the owner wants in HomeKit.
struct Selection {
    /// How closely a rule names an entity. Of `include` and `exclude` the closer one counts, and `exclude` in a tie.
    enum Match: Comparable { case none, domain, area, pattern, name }

    private struct Rule {
        let entities: [String]
        let domains: [String]
        let areas: [String]

        init(_ config: Config, hub: Context) {
            entities = config.list("entities", .line).map { $0.lowercased() }
            domains = config.list("domains", .word(hub.entities.domains.map(\.name.word)))
            areas = config.list("areas", .line)
        }

        func matcher(among all: Entities) -> (Entity) -> Match {
            let inAreas = Set(areas.flatMap { all.members(of: .area, $0) }.map(\.id))
            let names = Set(entities)
            let patterns = entities.filter { $0.contains("*") }
            return { entity in
                let id = entity.id.description
                if names.contains(id) { return .name }
                if patterns.contains(where: { fnmatch($0, id, 0) == 0 }) { return .pattern }
                return inAreas.contains(entity.id) ? .area : domains.contains(entity.id.domain.word) ? .domain : .none
            }
        }
    }

    private let include: Rule
    private let exclude: Rule
    private let entities: Entities

    init(_ config: Config, hub: Context) {
        include = Rule(config.section("include"), hub: hub)
        exclude = Rule(config.section("exclude"), hub: hub)
        entities = hub.entities
    }

    var domains: [String] { include.domains }

    var wanted: [(entity: Entity, isNamed: Bool)] {
        let included = include.matcher(among: entities)
        let excluded = exclude.matcher(among: entities)
        return entities.all.compactMap { entity in
            var match = included(entity)
            // A room's lights do not bring its door along, and a domain does not bring every setting of every device.
            if match != .name, entity.category != nil || entity.isHidden { match = .none }
            if match == .area, entity.reachesDoor() {
                match = include.domains.contains(entity.id.domain.word) ? .domain : .none
            }
            // Anyone on the broker can announce a door, so only those of the configuration are offered unasked.
            if entity.id.domain == .cover, entity.isEntrance, !entity.isDiscovered, entity.affectedDoor == nil {
                match = max(match, .domain)
            }
            return match > excluded(entity) ? (entity, match == .name) : nil
        }
    }

    /// The ids and areas in `include` and `exclude` that name nothing.
    var unmatched: [String] {
        let ids = entities.all.map(\.id.description)
        let areas = include.areas + exclude.areas
        return (include.entities + exclude.entities).filter { pattern in !ids.contains { fnmatch(pattern, $0, 0) == 0 }
        }
            + areas.filter { entities.members(of: .area, $0).isEmpty }
    }
}
