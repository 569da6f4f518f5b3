import HubCore
import Services
import Templates

extension Reader {
    /// The key that says what a step is. Some steps have two of them, so the order matters.
    private static let stepKeys = [
        "action", "service", "service_template", "delay", "wait_template", "wait_for_trigger", "condition", "and", "or",
        "not",
        "event", "repeat", "choose", "if", "parallel", "sequence", "stop", "variables",
    ]

    /// Reads a list of steps, and returns its index in `blocks`.
    func block(_ config: Config, _ key: String, isRequired: Bool = false) -> Int {
        if isRequired { config.require(key, example: "[{action: cover.close_cover, target: {entity_id: cover.main}}]") }
        return add(config.sections(key, shorthand: "condition"))
    }

    private func add(_ sections: [Config]) -> Int {
        let steps = sections.compactMap(step)
        blocks.append(steps)
        return blocks.count - 1
    }

    private func step(_ config: Config) -> Step? {
        guard let key = Self.stepKeys.first(where: { config.node[$0] != nil }) else {
            if let scene = config.node["scene"]?.value {
                let others = config.node.entries.filter { $0.key != "scene" }.map { ($0.key, Optional($0.value)) }
                return step(config.standIn([("action", scene.making("scene.turn_on")), ("entity_id", scene)] + others))
            }
            if let call = actionOfDevice(config) { return step(call) }
            let first = config.node.entries.first { !["alias", "enabled"].contains($0.key) }?.key ?? ""
            let problem =
                config.has("device_id") ? Self.foreignDevice(config) : "this is no step that the hub knows"
            config.reject(
                nil, problem, fix: config.has("device_id") ? Self.deviceAdvice : Self.advice(first, Self.stepKeys))
            return nil
        }
        _ = (config.raw("metadata"), config.raw("note"))
        let name =
            key == "action" || key == "service"
            ? config.node[key]?.value.text.flatMap { Template.isOne($0) ? nil : $0 } : nil
        return Step(
            kind(of: config, key), label: config.optional("alias", .text) ?? name ?? key,
            location: hub.location(of: config),
            isEnabled: dynamic(config, "enabled"),
            goesOnAfterError: config.optional("continue_on_error", .flag) ?? false)
    }

    private func kind(of config: Config, _ key: String) -> Step.Kind {
        switch key {
        case "action", "service", "service_template":
            return .call(call(config, config.spelling("action", "service", "service_template")))
        case "delay": return .delay(period(config, key) ?? .constant(.null))
        case "wait_template", "wait_for_trigger":
            return .wait(
                key == "wait_template"
                    ? .template(required(config, key, example: "")) : .triggers(triggers(config, key)),
                timeout: period(config, "timeout"),
                goesOnAfterTimeout: config.value("continue_on_timeout", .flag, default: true))
        case "event":
            let data = dynamic(config, config.spelling("event_data", "event_data_template"))
            return .event(type: config.value(key, .line), data: data ?? .constant([:]))
        case "repeat":
            let loop = config.section(key)
            return .loop(repetition(loop), block: block(loop, "sequence", isRequired: true))
        case "choose":
            let options = config.sections(key, shorthand: "conditions").map { option in
                _ = (option.raw("alias"), option.raw("note"))
                option.require("conditions", example: "\"{{ true }}\"")
                return (conditions(option, "conditions"), block(option, "sequence", isRequired: true))
            }
            return .choose(options + (config.has("default") ? [(.always, block(config, "default"))] : []))
        case "if":
            let option = (conditions(config, key), block(config, "then", isRequired: true))
            return .choose([option] + (config.has("else") ? [(.always, block(config, "else"))] : []))
        case "sequence": return .choose([(.always, block(config, key))])
        case "parallel": return .parallel(blocks: config.sections(key, shorthand: "sequence").map { add([$0]) })
        case "stop":
            let response = config.optional("response_variable", .text)
            usesVariables = usesVariables || response != nil
            return .stop(
                reason: config.raw(key)?.text ?? "", isError: config.value("error", .flag, default: false),
                response: response)
        case "variables":
            usesVariables = true
            return .assign(assignments(config, key))
        default: return .require(judged(config))
        }
    }

    private func repetition(_ config: Config) -> Step.Repetition {
        switch config.spelling("count", "for_each", "while", "until") {
        case "for_each": .each(required(config, "for_each", example: ""))
        case "while": .while(conditions(config, "while"))
        case "until": .until(conditions(config, "until"))
        default: .count(required(config, "count", example: "3"))
        }
    }

    /// Warns of a call that the hub accepts, but that will not do all that it does in Home Assistant.
    private func warn(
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
            !targets.allSatisfy({ EntityID($0).flatMap { engine.refreshers[$0] } != nil })
        {
            config.note(
                key, "only a template is worked out anew, since devices report by themselves", fix: "Remove this step")
        }
        let devices = members.filter { $0.key == "device_id" }.flatMap(\.value.constants).flatMap { $0.list ?? [$0] }
        if id?.domain.word != "script", devices.contains(where: { $0.text.isHomeAssistantID }) {
            config.note(key, "only Home Assistant knows this device's id", fix: "Write its name, from `hubd devices`")
        }
        guard id?.domain.word == "notify" else { return }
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
                fix: "Remove it, unless a webhook reads it")
        }
    }

    private func check(_ entities: [Entity], asTargetsOf name: String) throws {
        guard let action = EntityID(name), EntityActions(engine: engine).action(named: name) != nil else { return }
        for entity in entities {
            guard EntityActions.works(action, on: entity) else {
                throw Mistake("\(name) does not work on \(entity.id)")
            }
            let door = entity.affectedDoor ?? entity.id
            if let commandedEntity, entity.isPresent, entity.reachesDoor(by: action.name),
                commandedEntity.affectedDoor != door
            {
                throw Mistake("\(commandedEntity.id) may do that only with door: \(door) among its keys")
            }
        }
    }

    private func call(_ config: Config, _ key: String) -> Call {
        let name = required(config, key, example: "")
        textKeys = Call.textKeys.union(name.constant.map { engine.hub.commands.textFields(of: $0.text) } ?? [])
        var parts = ["data", "data_template", "target"].compactMap { dynamic(config, $0) }
        if let ids = dynamic(config, "entity_id") {
            parts.append(ids.constant.map { .constant(["entity_id": $0]) } ?? .dictionary([("entity_id", ids)]))
        }
        let members = parts.flatMap(\.members)
        let response = config.optional("response_variable", .text)
        let templated = Call(form: .templated(name: name, data: parts), responseVariable: response)

        for member in dynamic(config, "target")?.members ?? [] where !Targets.keys.contains(member.key) {
            config.fault(
                "target", "\(member.key.abridged(to: 60)) is not supported as a target",
                fix: "Name the entities under entity_id")
            return templated
        }
        let targets = members.filter { $0.key == "entity_id" }.flatMap(\.value.constants).flatMap(EntityActions.ids)
        let named = targets.filter { $0 != "all" }.compactMap { entity($0, config, "entity_id") }
        guard let text = name.constant?.text else { return templated }
        warn(of: text, members: members, targets: targets, config, key)
        guard let action = engine.action(named: text) else {
            config.reportUnknown("action", text, among: engine.actionNames, key: key)
            return templated
        }
        do {
            try action.check(keys: members.map(\.key), of: text)
            try check(named, asTargetsOf: text)
            let constants = parts.compactMap(\.constant)
            guard constants.count == parts.count else { return templated }
            return Call(form: .ready(try action.prepare(Call.merged(constants))), responseVariable: response)
        } catch {
            config.fault(key, "\(error)", fix: "See the actions in docs/automations.md")
            return templated
        }
    }
}
