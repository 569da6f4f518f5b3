import HubCore
import Services

/// A switch with nothing behind it, for automations to remember something by.
public final class InputBoolean: ReplaceablePlugin {
    public static let key = "input_boolean"
    public static let help = Help(
        "A flag for automations to remember something by.",
        keys: [
            "initial": "Its state at each start. Otherwise it keeps its state.",
            "first_state": "Its state until it is first set.",
            "icon": Help.notUsed,
        ]
    ).adding(Help.nameAndHidden)

    public static var extensions: [any Extension] {
        [DomainDescriptor(.inputBoolean, "A flag for automations.", states: ["on", "off"], actions: Action.switching)]
    }

    public init(_ config: Config, hub: Context) {
        let entity = hub.declare(.inputBoolean)
        let isOn = hub.stored("on", default: nil as Bool?)
        let initial = config.optional("initial", .flag)
        entity.readNameAndHidden(from: config)
        config.passOver("icon")
        let forgets = initial != nil && !hub.lifecycle.isReloading
        if forgets { hub.onStart { isOn.setSoon(nil) } }
        let first = config.optional("first_state", .flag)
        entity.state = (forgets ? nil : isOn.value) ?? initial ?? first ?? false ? "on" : "off"
        entity.onAction { [unowned entity] command in
            let new = command.name == "turn_on"
            isOn.value = new
            entity.state = new ? "on" : "off"
            return .ok
        }
    }
}
