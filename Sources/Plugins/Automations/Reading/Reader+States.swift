import HubCore
import Templates

// What triggers and conditions share.
extension Reader {
    /// Reads the values to compare with. States are words, but an attribute may be of any type.
    func values(_ config: Config, _ key: String, isAttribute: Bool) -> [Value]? {
        guard isAttribute else { return words(config, key)?.map(Value.string) }
        return fixed(dynamic(config, key), config, key).flatMap { $0 == .null ? nil : $0.list ?? [$0] }
    }

    /// Reads the key `attribute`.
    func attribute(_ config: Config) -> String? {
        let name = config.optional("attribute", .text)
        let ids = config.node["entity_id"]?.value.items.compactMap(\.text) ?? []
        if let name { checkAttributes(of: ids, config, "attribute") { $0 == name } }
        return name
    }

    /// Warns of attributes that such entities have in Home Assistant, and not here.
    func checkAttributes(of ids: [String], _ config: Config, _ key: String, isRead: (String) -> Bool) {
        let isOfPerson = ids.contains { $0.hasPrefix("person.") || $0.hasPrefix("device_tracker.") }
        let lacking =
            ["supported_features", "assumed_state", "entity_picture", "editable", "min_mireds", "max_mireds", "icon"]
            + (isOfPerson ? ["latitude", "longitude", "device_trackers"] : [])
            + (ids.contains { $0.hasPrefix("person.") } ? ["gps_accuracy", "source"] : [])
        for name in lacking where isRead(name) {
            config.note(key, "the hub gives no attribute \(name)", fix: "Do without that attribute")
        }
    }

    /// Warns of states that the entities never have, such as `on` for a door. Such a rule would silently do nothing.
    func checkStates(_ states: [Value]?, of entities: [Entity], _ config: Config, _ key: String) {
        let known = entities.map { $0.domain.states.isEmpty ? nil : $0.domain.states }
        let possible = Set(known.compactMap(\.self).joined() + ["unknown", "unavailable"])
        guard !known.contains(nil), let entity = entities.first, let states,
            !states.contains(where: { possible.contains($0.text) || $0.text.hasPrefix("input_") }),
            let state = states.first
        else { return }
        config.note(
            key, "\(entity.id) is never \"\(state.text.abridged(to: 60))\"",
            fix: Self.advice(state.text, known[0] ?? []))
    }
}

extension Engine {
    func value(of entity: Entity, _ snapshot: Entity.Snapshot, attribute: String?) -> Value {
        hub.clock.rely(on: entity)
        world.onRead?(entity)
        return attribute.map { world.state(of: entity, snapshot).attributes[$0] ?? .null }
            ?? .string(world.hidesSecrets ? entity.shown(snapshot.state) : snapshot.state)
    }
}

extension Entity.Snapshot {
    func isIn(_ zone: Entity) -> Bool { isKnown && attributes["in_zones"]?.array?.contains("\(zone.id)") == true }
}
