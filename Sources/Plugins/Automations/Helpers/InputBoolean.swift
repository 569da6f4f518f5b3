import HubCore

/// A switch with nothing behind it, for automations to remember something by.
package final class InputBoolean: Plugin {
    package static let key = "input_boolean"
    package static let help = Help(
        "A flag for automations to remember something by.",
        keys: [
            "name": "Its name on dashboards.", "initial": "Its state at each start. Otherwise it keeps its state.",
            "icon": "Taken from Home Assistant's files, and not used.",
        ])

    package init(_ config: Config, hub: Context) {
        let (entity, isOn) = (hub.declare(.inputBoolean), hub.stored("on", default: false))
        let initial = config.optional("initial", .flag)
        entity.title = config.optional("name", .line)
        _ = config.raw("icon")
        entity.state = initial ?? isOn.value ? "on" : "off"
        entity.onCommand { [unowned entity] command, _ in
            guard let new = ["ON": true, "OFF": false, "TOGGLE": entity.state != "on"][command] else {
                return .refused("malformed", "Send ON, OFF or TOGGLE.")
            }
            if initial == nil { isOn.value = new }
            entity.state = new ? "on" : "off"
            return .ok
        }
    }
}
