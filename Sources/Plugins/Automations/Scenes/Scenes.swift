import HubCore

/// Brings scenes about, and keeps those that automations create. Each command keeps the origin of whoever asked for the scene.
final class Scenes {
    private static let mostCreated = 1000

    private let hub: Context
    /// The settings of each created scene, as JSON, by the scene's name.
    private let created: StoredTable<String>
    private let lastUses: StoredTable<String>
    private var creatable: Set<EntityID> = []
    private var applying: Set<EntityID> = []

    init(hub: Context) {
        self.hub = hub
        created = hub.storage.table("scenes")
        lastUses = hub.storage.table("scene_uses")
        hub.entities.onRename(lastUses.follow)
        let entities = Field(
            "entities", expects: { _ in "entities with their states" },
            read: { value, _ in value.object.map(JSON.object) })
        hub.commands.offer(
            Action(
                "scene.apply", "Brings entities to these states.",
                fields: [entities.required, .number("transition", 0...6553)])
        ) { [unowned self] in
            apply($0["entities"].object ?? [:], for: $0)
        }
        let fields = [Field.text("scene_id").required, entities, .any("snapshot_entities", "a list of entities")]
        hub.commands.offer(Action("scene.create", "Makes a scene of how entities are now.", fields: fields)) {
            [unowned self] in create($0)
        }
        hub.commands.offer(Action("scene.delete", "Forgets created scenes.", fields: [Field.any("entity_id").required]))
        { [unowned self] command in
            for id in Targets(of: "scene.turn_on", in: command.data, among: hub.entities).entities.map(\.id) {
                created.setSoon(nil, as: id.name)
                lastUses.setSoon(nil, as: "\(id)")
            }
            return .ok
        }
        hub.onStart { [self] in for name in created.rows.keys.sorted() { _ = entity(named: name) } }
    }

    /// Adds an entity for each `scene_id` in `node`, so that automations can name a scene before it is created.
    func expectThoseCreated(in node: YAMLNode) {
        if let name = node["scene_id"]?.value.text {
            if EntityID(.scene, name).isWellFormed {
                _ = entity(named: name)
            } else {
                hub.entities.mayAddLater(in: [.scene])
            }
        }
        switch node.content {
        case .map(let entries):
            for entry in entries where entry.value.text == nil { expectThoseCreated(in: entry.value) }
        case .list(let items): for item in items { expectThoseCreated(in: item) }
        case .scalar, .empty, .broken: break
        }
    }

    func serve(_ scene: Entity, settings: @escaping () -> [String: JSON]?) {
        scene.state = lastUses.rows["\(scene.id)"] ?? "unknown"
        scene.onAction { [unowned self, unowned scene] command in
            guard let settings = settings() else {
                return .refused("unavailable", "\(scene.id) has not been created yet.")
            }
            guard applying.insert(scene.id).inserted else {
                return .refused("failed", "\(scene.id) is a part of itself.")
            }
            defer { applying.remove(scene.id) }
            scene.state = hub.now.date.stamp(after: scene.state)
            lastUses.force(scene.state, as: "\(scene.id)", lazily: true)
            return apply(settings, for: command)
        }
    }

    /// Every entity is tried. One that is offline, is missing or lacks the option is passed over, as in Home Assistant.
    private func apply(_ settings: [String: JSON], for order: Command) -> Reply {
        var refusals: [(word: String, sentence: String)] = []
        for (id, setting) in settings.sorted(by: \.key) {
            guard let named = EntityID(id).flatMap({ hub.entities[$0] }) else {
                hub.complain("A scene passed over \(id.abridged(to: 60).printable), which the hub does not have.")
                continue
            }
            for entity in hub.entities.expanding(named) {
                for command in SceneSetting(setting, transition: order["transition"]).neededCommands(
                    for: entity, from: order.origin)
                {
                    let reply = hub.commands.perform(command, on: entity)
                    if command.name == "select_option", reply.error == "malformed" {
                        hub.complain("A scene passed over \(entity.id), which does not have its option.")
                    } else if let word = reply.error, word != "unavailable" {
                        // The refusal omits the entity's id for someone who may not command it, since they may not see
                        // it either.
                        refusals.append((word, (word == "not_allowed" ? "" : "\(entity.id): ") + (reply.message ?? "")))
                    }
                }
            }
        }
        return refusals.first.map {
            .refused($0.word, refusals.map(\.sentence).joined(separator: " ").abridged(to: 2000))
        } ?? .ok
    }

    private func create(_ command: Command) -> Reply {
        let name = command["scene_id"].string ?? ""
        guard created.rows[name] != nil || created.rows.count < Self.mostCreated else {
            return .refused("full", "There are \(Self.mostCreated) created scenes already.")
        }
        guard entity(named: name) != nil else {
            return .refused(
                "malformed", "scene_id must be made of a-z, 0-9 and _, and not be a scene of the configuration.")
        }
        var settings = command["entities"].object ?? [:]
        for entity in Targets(of: "group.", in: ["entity_id": command["snapshot_entities"]], among: hub.entities)
            .entities.flatMap(hub.entities.expanding)
        {
            // Putting things back as they were must never open a door that has been shut since.
            guard !entity.reachesDoor() else {
                hub.complain("scene.\(name) leaves out \(entity.id), which a snapshot may not open.")
                continue
            }
            if entity.snapshot.isKnown { settings["\(entity.id)"] = SceneSetting.snapshot(of: entity) }
        }
        created.setSoon(JSON.object(settings).text, as: name)
        return .ok
    }

    private func entity(named name: String) -> Entity? {
        let id = EntityID(.scene, name)
        guard !creatable.contains(id) else { return hub.entities[id] }
        guard let scene = hub.entities.add(id, uniqueID: id.description) else { return nil }
        creatable.insert(id)
        serve(scene) { [created] in created.rows[name].flatMap { try? JSON(parsing: Array($0.utf8)).object } }
        return scene
    }
}
