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

extension EntityID.Domain {
    static let automation = Self(word: "automation")
    static let script = Self(word: "script")
    static let timer = Self(word: "timer")
    static let inputBoolean = Self(word: "input_boolean")
}
