import HubCore
import Templates

/// Rules in Home Assistant's dialect: when a trigger fires and the conditions hold, take these steps.
package final class Automations: Plugin {
    package static let key = "automations"
    package static let help = Help(
        "A list of rules in Home Assistant's dialect.")
    package static let layout = Layout.list(alsoSpelt: "automation")

    package static var commands: [Subcommand] {
        [
            .remote(
                "trace", operands: ["[NAME]"],
                summary: "Show the last runs of an automation or script, step by step. With no name, list them all.")
        ]
    }

    package init(_ root: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let sections = root.sections(root.spelling(Self.key, "automation"), shorthand: "alias")
        var namesakes: [String: Int] = [:]
        for (index, config) in sections.enumerated() {
            let (alias, id) = (config.optional("alias", .text), config.optional("id", .text))
            let slug =
                [alias, id].lazy.compactMap { $0?.abridged(to: 200).slug }.first { !$0.isEmpty }
                ?? "automation_\(index)"
            var name = slug
            while hub.entity(EntityID(.automation, name)) != nil {
                namesakes[slug, default: 1] += 1
                name = "\(slug)_\(namesakes[slug] ?? 0)"
            }
            let entity = hub.declare(.automation, name)
            entity.title = alias?.printable
            engine.add(Automation(entity, config, engine: engine))
        }
    }
}

/// Steps with a name, for automations to call.
package final class Script: Plugin {
    package static let key = "script"
    package static let help = Help(
        "Steps with a name, for automations to call.",
        keys: [
            "alias": "Its name on dashboards.", "sequence": "The steps.",
            "mode": "What a call does while it is running.", "max": "The most runs at a time, if queued or parallel.",
            "max_exceeded": "`silent` logs no call that is passed over.", "variables": "Defaults for its variables.",
            "trust_broker": "Lets clients of the broker run and stop it.", "use_blueprint": "Not supported.",
            "description": "Taken from Home Assistant's files, and not used.",
            "icon": "Taken from Home Assistant's files, and not used.",
            "trace": "Taken from Home Assistant's files, and not used.",
            "hide_entity": "Taken from Home Assistant's files, and not used.",
            "note": "Taken from Home Assistant's files, and not used.",
            "fields": "Taken from Home Assistant's files, and not used.",
        ])

    package init(_ config: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let routine = Routine(hub.declare(.script), config, engine: engine)
        routine.entity.title = config.optional("alias", .text)?.printable
        if ["turn_on", "turn_off", "toggle"].contains(config.name) {
            config.fault(nil, "script.\(config.name) is already an action", fix: "Choose another name")
        }
        _ = config.raw("fields")
        engine.add(routine)
    }
}

extension EntityID.Domain {
    static let automation = Self(word: "automation")
    static let script = Self(word: "script")
    static let timer = Self(word: "timer")
    static let inputBoolean = Self(word: "input_boolean")
}
