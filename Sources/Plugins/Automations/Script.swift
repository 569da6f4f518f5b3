import HubCore
import Services

/// Steps with a name, for automations to call.
public final class Script: ReplaceablePlugin {
    public static let key = "script"
    public static let help = Help(
        "Steps with a name, for automations to call.",
        keys: [
            "alias": "Its name on dashboards.", "sequence": "The steps.",
            "mode": "What a call does while it is running.", "max": "The most runs at a time, if queued or parallel.",
            "max_exceeded": "`silent` logs no call that is passed over.", "variables": "Defaults for its variables.",
            "trust_broker": "Lets clients of the broker run and stop it.",
            "use_blueprint": "Takes its steps from a blueprint.",
            "disabled": "Why it is switched off. Its steps are then not read.",
            "description": Help.notUsed,
            "icon": Help.notUsed,
            "trace": Help.notUsed,
            "hide_entity": Help.notUsed,
            "note": Help.notUsed,
            "fields": Help.notUsed,
        ])

    public static var extensions: [any Extension] {
        let actions = [
            Action("turn_on", "Runs it.", word: "ON", fields: [.variables]),
            Action("turn_off", "Stops its runs.", word: "OFF"),
            .toggle(fields: [.variables]),
        ]
        var editable = Editable(key, noun: "script")
        editable.describe = Wording.describe
        return [
            editable,
            DomainDescriptor(
                .script, "Steps with a name, which are `on` while they run.", states: ["on", "off"], actions: actions),
        ]
    }

    public static func instances(in section: Config) -> [Config] { [section.expandingBlueprint(of: .script)] }

    public init(_ config: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let routine = Routine(hub.declare(.script), config, hub: hub)
        routine.entity.title = config.optional("alias", .text)?.printable
        if ["turn_on", "turn_off", "toggle"].contains(config.name) {
            config.fault(nil, "script.\(config.name) is already an action", fix: "Choose another name")
        }
        config.passOver("fields")
        engine.add(routine)
        hub.commands.offer(Action(routine.name, "Runs it, with its data as variables.", fields: nil)) {
            hub.commands.perform(
                Command("turn_on", data: ["variables": .object($0.data)], from: $0.origin), on: routine.entity)
        }
    }
}
