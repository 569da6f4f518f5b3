import HubCore

/// What a device trigger or condition says of its entity, in the keys of a plain one. It names the entity, so the
/// device's id is not needed.
struct DeviceTest {
    typealias Keys = [(String, YAMLNode?)]

    private static let anyChange = ["changed_states", "pressed", "current_option_changed"]
    private static let attributes = [
        "position": "current_position", "tilt_position": "current_tilt_position", "target_humidity": "humidity",
        "current_temperature": "current_temperature", "current_humidity": "current_humidity",
        "preset_mode": "preset_mode", "mode": "mode",
    ]

    let isNumeric: Bool
    private let node: YAMLNode
    private let type: String
    private let attribute: YAMLNode?
    private let state: YAMLNode?

    /// Returns nil for a type that the entity's domain does not have.
    init?(_ config: Config, domains: [DomainDescriptor]) {
        let node = config.node
        guard node["entity_id"] != nil, let domain = node["domain"]?.value.text, let type = node["type"]?.value.text
        else { return nil }
        let word = String(type.trimmingPrefix("is_"))
        let states = domains.first { $0.name.word == domain }?.states ?? []
        let meant =
            domain == "binary_sensor"
            ? Self.state(ofBinary: word)
            : ["turned_on": "on", "turned_off": "off", "opened": "open", "not_home": "home"][word] ?? word
        let chosen = ["to", "option", "hvac_mode", "preset_mode", "mode"].compactMap { node[$0]?.value }.first
        self.node = node
        self.type = type
        isNumeric = node["above"] != nil || node["below"] != nil
        attribute = domain == "sensor" ? nil : Self.attributes[word.replacing("_changed", with: "")].map(node.making)
        state = chosen ?? (states.contains(meant) || meant == "home" ? node.making(meant) : nil)
        guard isNumeric || state != nil || Self.anyChange.contains(type) || node["zone"] != nil else { return nil }
    }

    /// A binary sensor has a word for each class, such as `motion` and `no_motion`. One of the class `lock` is on while unlocked.
    private static func state(ofBinary word: String) -> String {
        let isDenied = word.hasPrefix("no_") || word.hasPrefix("not_") || word.hasSuffix("off")
        return isDenied == word.hasSuffix("locked") ? "on" : "off"
    }

    private func copying(_ keys: String...) -> Keys { (["entity_id"] + keys).map { ($0, node[$0]?.value) } }

    var keysOfTrigger: Keys {
        if node["zone"] != nil {
            return copying("zone") + [("event", node.making(type == "leaves" ? "leave" : "enter"))]
        }
        // A template fails while the device is away, so that its return is no crossing. An attribute would count as outside.
        let reading = attribute?.text.map { node.making("{{ state.attributes.\($0) }}") }
        if isNumeric { return copying("above", "below", "for") + [("value_template", reading)] }
        // A thermostat that comes back from an outage has not changed its mode.
        let outage = type == "hvac_mode_changed" ? node.making(["unknown", "unavailable"].map(node.making)) : nil
        return copying("from", "for") + [
            state == nil ? ("not_to", node.making([YAMLNode]())) : ("to", state), ("not_from", outage),
        ]
    }

    var keysOfCondition: Keys? {
        if isNumeric {
            return copying("above", "below") + [("condition", node.making("numeric_state")), ("attribute", attribute)]
        }
        guard let state else { return nil }
        let keys = copying("for") + [("condition", node.making("state")), ("attribute", attribute), ("state", state)]
        return type == "is_not_home" ? [("not", node.making(members: keys))] : keys
    }
}
