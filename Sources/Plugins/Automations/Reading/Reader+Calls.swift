import HubCore
import Services
import Templates

// What `hubd check` can tell of a step's call before it runs.
extension Reader {
    /// Warns of a call that the hub accepts, but that will not do all that it does in Home Assistant.
    func warn(
        of action: String, members: [(key: String, value: Dynamic)], targets: [String], _ config: Config, _ key: String
    ) {
        let id = EntityID(action)
        if let script = (targets.compactMap(EntityID.init) + [id]).compactMap({ $0.flatMap { engine.routines[$0] } })
            .first(where: { $0.entity.id.domain == .script && $0.whyDisabled != nil })
        {
            config.fault(
                key, "\(script.name) is disabled: \(script.whyDisabled?.abridged(to: 150) ?? "")",
                fix: "Mend that first")
        }
        if id?.domain == .cover, targets.contains("all"),
            hub.entities.all.contains(where: { $0.id.domain == .cover && $0.isEntrance })
        {
            config.note(key, "all leaves out garage doors", fix: "Name each door that you mean")
        }
        if action == "homeassistant.update_entity",
            !targets.allSatisfy({ EntityID($0).flatMap { engine.refreshers.all[$0] } != nil })
        {
            config.note(
                key, "only what is worked out or fetched is renewed, since devices report by themselves",
                fix: "Remove this step")
        }
        let devices = members.filter { $0.key == "device_id" }.flatMap(\.value.constants).flatMap { $0.list ?? [$0] }
        if id?.domain.word != "script", devices.contains(where: { $0.text.isHomeAssistantID }) {
            config.note(key, "only Home Assistant knows this device's id", fix: "Write its name, from `hubd devices`")
        }
        if id?.domain.word == "notify" { warn(ofNotification: members, config, key) }
    }

    private func warn(ofNotification members: [(key: String, value: Dynamic)], _ config: Config, _ key: String) {
        let given = members.filter { $0.key == "data" }.flatMap(\.value.members)
        if let path = given.first(where: { $0.key == "image" })?.value.constant?.string, !path.hasPrefix("http"),
            let camera = Pictures.entityID(in: path)
        {
            entity(camera.description, config, key)
        }
        let links = given.first { $0.key == "actions" }?.value.constant?.list?.compactMap { $0["uri"]?.string } ?? []
        if links.contains(where: { !$0.hasPrefix("http") }) {
            config.note(
                key, "a button whose uri is no web address is left out", fix: "Write the whole address of each uri")
        }
        let extras = members.flatMap {
            $0.key == "data" ? $0.value.members.map(\.key) : $0.key == "target" ? ["target"] : []
        }
        if extras.contains("actions"), hub.services.all(WebAddress.self).isEmpty {
            config.note(key, "its buttons need the hub's web server", fix: "Add the key web")
        }
        if let message = members.first(where: { $0.key == "message" })?.value.constant?.string,
            PhoneAppCommand.isUnsupported(message)
        {
            return config.note(
                key, "\(message.abridged(to: 60)) is a command for Home Assistant's phone app, so nothing is sent",
                fix: "Remove this step")
        }
        let known = [
            "priority", "importance", "push", "ttl", "tag", "link", "url", "clickAction", "actions", "action_data",
            "timeout", "image", "attachment", "entity_id",
        ]
        if let first = extras.first(where: { !known.contains($0) }) {
            config.note(
                key,
                "\(first.abridged(to: 60)) does not reach ntfy, which gets only priority, tag, link, image and actions",
                fix: "Remove what ntfy does not get, unless a webhook reads it")
        }
    }

    func check(_ entities: [Entity], asTargetsOf name: String, _ config: Config) throws {
        guard let action = EntityID(name), EntityActions(engine: engine).action(named: name) != nil else { return }
        for entity in entities {
            // A group stands for those of its members that fit, which are found at each run.
            guard entity.id.domain == .group || entity.isOfKind(for: action) else {
                guard action.domain.word == "homeassistant" else {
                    throw Mistake("\(name) does not work on \(entity.id)")
                }
                config.note(
                    "entity_id", "\(name) passes over \(entity.id)", fix: "Remove \(entity.id) from its targets")
                continue
            }
            let door = entity.affectedDoor ?? entity.id
            if let commandedEntity, entity.isPresent, entity.reachesDoor(by: action.name),
                commandedEntity.affectedDoor != door
            {
                throw Mistake("\(commandedEntity.id) may do that only with door: \(door) among its keys")
            }
        }
    }

    /// Looks for the entities that a template of the target spells out, and for rooms that nothing is in.
    func checkTargets(_ config: Config, members: [(key: String, value: Dynamic)]) {
        let holders = [config.node] + ["target", "data", "data_template"].compactMap { config.node[$0]?.value }
        let templates = holders.flatMap { $0["entity_id"]?.value.items ?? [] }.compactMap(\.text).filter(Template.isOne)
        for id in templates.flatMap(Self.spelledOutIDs) where hub.entities.expect(id) != nil {
            entity(id.description, config, "entity_id")
        }
        let rooms = members.filter { $0.key == "area_id" }.flatMap(\.value.constants).flatMap { $0.list ?? [$0] }
        for room in rooms.map(\.text) where room != "none" && !engine.roomIDs.contains(room.slug ?? room) {
            config.note(
                "target", "the hub has not yet seen the area \(room.abridged(to: 60))",
                fix: room.nearest(of: engine.roomIDs).map { "Write \($0)" }
                    ?? "Define the area \(room.abridged(to: 60))")
        }
    }

    func checkTemplatedName(_ config: Config, _ key: String) {
        let name = config.node[key]?.value.text?.trimmed ?? ""
        guard name.hasPrefix("notify."), name.includes("{{") else { return }
        config.note(
            key, "a template makes the notifier's name, which the hub may not have", fix: "Name the notifier itself")
    }

    /// The ids that stand alone between quotes or between two statements. One that ends in `_` is only a beginning.
    private static func spelledOutIDs(in template: String) -> [EntityID] {
        template.replacing("%}", with: "'").replacing("{%", with: "'").split { $0 == "'" || $0 == "\"" }
            .compactMap { EntityID($0.trimmed) }.filter { $0.isWellFormed && !$0.name.hasSuffix("_") }
    }
}
