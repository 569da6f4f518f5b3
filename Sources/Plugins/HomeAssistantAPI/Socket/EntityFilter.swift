import Glibc
import HubCore

/// The entities that a `subscribe_entities` asks for.
struct EntityFilter {
    private struct Part {
        let entities: Set<String>
        let domains: Set<String>
        let globs: [String]

        var isEmpty: Bool { entities.isEmpty && domains.isEmpty && globs.isEmpty }

        init(_ json: JSON) {
            entities = Set(json["entities"].words)
            domains = Set(json["domains"].words)
            globs = json["entity_globs"].words
        }

        func hasGlob(for id: String) -> Bool { globs.contains { fnmatch($0, id, 0) == 0 } }
    }

    private let ids: Set<EntityID>
    private let included, excluded: Part

    /// Each glob is tried on each change, so a client gets about a hundred.
    var weight: Int { (included.globs + excluded.globs).reduce(ids.count) { $0 + 1000 + 10 * $1.utf8.count } }

    init(_ message: JSON) throws(Reply) {
        let names = message["entity_ids"].words
        let named = names.compactMap { EntityID($0.lowercased()) }
        guard named.count == names.count else {
            throw .refused("malformed", "entity_ids holds what is no entity's id.")
        }
        ids = Set(named)
        included = Part(message["include"])
        excluded = Part(message["exclude"])
    }

    /// As in Home Assistant, an entity outranks a glob, and that a domain.
    func admits(_ id: EntityID) -> Bool {
        guard ids.isEmpty || ids.contains(id) else { return false }
        guard !included.isEmpty || !excluded.isEmpty else { return true }
        let name = id.description
        if included.entities.contains(name) { return true }
        if excluded.entities.contains(name) { return false }
        if included.hasGlob(for: name) { return true }
        if excluded.hasGlob(for: name) { return false }
        guard included.domains.isEmpty, included.globs.isEmpty else { return included.domains.contains(id.domain.word) }
        let leavesOutKinds = !excluded.domains.isEmpty || !excluded.globs.isEmpty
        return !excluded.domains.contains(id.domain.word) && (included.isEmpty || leavesOutKinds)
    }
}
