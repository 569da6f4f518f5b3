import HubCore

/// How a scene wants one entity: a state, with the attributes that Home Assistant stores beside it.
struct SceneSetting {
    /// For each domain: the attribute, and the action and the member that set it.
    private static let adjustable: [String: [(attribute: String, action: String, member: String)]] = [
        "cover": [
            ("current_position", "set_cover_position", "position"),
            ("current_tilt_position", "set_cover_tilt_position", "tilt_position"),
        ],
        "valve": [("current_position", "set_valve_position", "position")],
        "fan": [
            ("percentage", "set_percentage", "percentage"), ("preset_mode", "set_preset_mode", "preset_mode"),
            ("oscillating", "oscillate", "oscillating"),
        ],
        "climate": [
            ("temperature", "set_temperature", "temperature"), ("preset_mode", "set_preset_mode", "preset_mode"),
            ("fan_mode", "set_fan_mode", "fan_mode"),
        ],
        "humidifier": [("humidity", "set_humidity", "humidity"), ("mode", "set_mode", "mode")],
        "water_heater": [("temperature", "set_temperature", "temperature")],
    ]

    /// The actions that take the state itself.
    private static let takingState = [
        ("set_value", "value"), ("select_option", "option"), ("set_hvac_mode", "hvac_mode"),
        ("set_operation_mode", "operation_mode"), ("set_datetime", "datetime"),
    ]

    private static let reaching = [
        "on": ["turn_on"], "off": ["turn_off"], "open": ["open_cover", "open_valve", "open"],
        "closed": ["close_cover", "close_valve"], "locked": ["lock"],
        "unlocked": ["unlock"], "disarmed": ["alarm_disarm"], "active": ["start"], "idle": ["cancel"],
        "cleaning": ["start"], "docked": ["return_to_base"],
    ]

    private static let colors = [
        "color_temp_kelvin", "rgbww_color", "rgbw_color", "hs_color", "rgb_color", "xy_color", "color_temp",
        "color_name",
    ]

    private let state: String
    private let attributes: JSON
    private let transition: JSON

    init(_ setting: JSON, transition: JSON = .null) {
        let word = setting.object?["state"] ?? setting
        (state, attributes, self.transition) = (
            word.bool.map { $0 ? "on" : "off" } ?? word.scalarText ?? "", setting, transition
        )
    }

    static func snapshot(of entity: Entity) -> JSON {
        let kept = Set(colors + ["color_mode", "effect"] + (adjustable[entity.id.domain.word] ?? []).map(\.attribute))
        var members = entity.attributes.filter { kept.contains($0.key) }
        (members["state"], members["brightness"]) = (.string(entity.state), entity.attributes["brightness_255"])
        return .object(members)
    }

    func commands(for entity: Entity, from origin: Origin) -> [Command] {
        let own = Set(entity.actions.map(\.name))
        let adjustments = (Self.adjustable[entity.id.domain.word] ?? []).filter {
            state != "off" && own.contains($0.action) && attributes[$0.attribute] != .null
        }
        let rest = adjustments.map { Command($0.action, data: [$0.member: attributes[$0.attribute]], from: origin) }
        // A position says it all, and opening first would overshoot.
        if adjustments.first?.member == "position" { return rest }
        if let (action, member) = Self.takingState.first(where: { own.contains($0.0) }) {
            return [Command(action, data: [member: .string(state)], from: origin)] + rest
        }
        guard
            let action = (Self.reaching[state] ?? ["alarm_" + state.replacing("armed_", with: "arm_")]).first(
                where: own.contains)
        else { return rest }
        return [Command(action, data: entity.id.domain == .light ? lightData : [:], from: origin)] + rest
    }

    private var lightData: [String: JSON] {
        guard state == "on" else { return ["transition": transition] }
        let ofMode = attributes["color_mode"].string.map {
            $0 == "color_temp" ? ["color_temp_kelvin", "color_temp"] : ["\($0)_color"]
        }
        let color = (ofMode ?? Self.colors).first { attributes[$0] != .null }
        let effect = ["off", "none"].contains(attributes["effect"].string?.lowercased()) ? nil : "effect"
        return Dictionary(
            ["brightness", "brightness_pct", color, effect].compactMap { $0.map { ($0, attributes[$0]) } } + [
                ("transition", transition)
            ]
        ) { $1 }
    }
}
