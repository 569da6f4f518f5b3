import HubCore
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
        let isEnabled = dynamic(config, "enabled")
        let name =
            key == "action" || key == "service"
            ? config.node[key]?.value.text.flatMap { Template.isOne($0) ? nil : $0 } : nil
        // A step that is switched off may well need what the hub lacks.
        let isOff = isEnabled?.constant?.asFlag == false
        if isOff { _ = config.standIn([]) }
        return Step(
            isOff ? .choose([]) : kind(of: config, key), label: config.optional("alias", .text) ?? name ?? key,
            location: hub.location(of: config),
            isEnabled: isEnabled,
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
        checkTargets(config, members: members)
        guard let text = name.constant?.text.lowercased() else {
            checkTemplatedName(config, key)
            return templated
        }
        warn(of: text, members: members, targets: targets, config, key)
        guard let action = engine.action(named: text) else {
            config.reportUnknown("action", text, among: engine.actionNames, key: key)
            return templated
        }
        do {
            try action.check(keys: members.map(\.key), of: text)
            try check(named, asTargetsOf: text, config)
            let constants = parts.compactMap(\.constant)
            guard constants.count == parts.count else { return templated }
            return Call(form: .ready(try action.prepare(Call.merged(constants))), responseVariable: response)
        } catch {
            config.fault(key, "\(error)", fix: "See the actions in docs/automations.md")
            return templated
        }
    }
}
