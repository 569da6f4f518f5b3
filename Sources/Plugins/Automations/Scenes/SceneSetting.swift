import HubCore

/// How a scene wants one entity: a state, with the attributes that Home Assistant stores beside it.
struct SceneSetting {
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

    /// Home Assistant's editor stores all of an entity's attributes, so only a near miss of a setting is taken for a slip.
    static func misspeltKey(in setting: JSON) -> (key: String, meant: String)? {
        let settings =
            colors + [
                "state", "brightness", "brightness_pct", "effect", "current_position", "temperature", "percentage",
                "preset_mode",
            ]
        let misnamed = ["position": "current_position", "colour_temp": "color_temp", "kelvin": "color_temp_kelvin"]
        return (setting.object ?? [:]).keys.sorted().filter { !settings.contains($0) && $0 != "preset_modes" }.lazy
            .compactMap { key in
                (misnamed[key]
                    ?? key.nearest(of: settings.filter { abs($0.count - key.count) <= 1 && $0.first == key.first })).map
                { (key, $0) }
            }.first
    }

    static func snapshot(of entity: Entity) -> JSON {
        let settable = entity.domain.actions.flatMap { $0.fields ?? [] }.compactMap(\.shownAs)
        let kept = Set(colors + ["color_mode", "effect"] + settable)
        var members = entity.attributes.filter { kept.contains($0.key) }
        members["state"] = .string(entity.state)
        members["brightness"] = entity.attributes["brightness_255"]
        return .object(members)
    }

    /// The commands of ``commands(for:from:)`` that would change something. Some devices take a repeat as a toggle.
    func neededCommands(for entity: Entity, from origin: Origin) -> [Command] {
        let all = commands(for: entity, from: origin)
        guard entity.state == state, !entity.domain.isAlwaysSetByScenes else { return all }
        let current = Self.snapshot(of: entity)
        return all.filter { command in
            let fields = entity.domain[command.name]?.fields ?? []
            return command.data.contains { name, value in
                name != "transition" && value != current[fields.first { $0.name == name }?.shownAs ?? name]
            }
        }
    }

    func commands(for entity: Entity, from origin: Origin) -> [Command] {
        let settings = entity.actions.compactMap { action -> Command? in
            var data: [String: JSON] = [:]
            for field in action.fields ?? [] {
                guard let source = field.shownAs, source == "state" || state != "off" else { continue }
                let value = source == "state" ? .string(state) : attributes[source]
                if value != .null { data[field.name] = value }
            }
            return data.isEmpty ? nil : Command(action.name, data: data, from: origin)
        }
        let takesState = entity.actions.contains { $0.fields?.contains { $0.shownAs == "state" } == true }
        // A cover with a position needs no other command, and opening it first would overshoot.
        guard !takesState, settings.first?.data["position"] == nil,
            let action = entity.actions.first(where: { $0.outcome == state })
        else { return settings }
        return [Command(action.name, data: entity.id.domain == .light ? lightData : [:], from: origin)] + settings
    }

    private var lightData: [String: JSON] {
        guard state == "on" else { return ["transition": transition] }
        let ofMode = attributes["color_mode"].string.map {
            $0 == "color_temp" ? ["color_temp_kelvin", "color_temp"] : ["\($0)_color"]
        }
        let color = (ofMode ?? Self.colors).first { attributes[$0] != .null }
        let effect = ["off", "none"].contains(attributes["effect"].string?.lowercased()) ? nil : "effect"
        var data = ["transition": transition]
        for case let name? in ["brightness", "brightness_pct", color, effect] where attributes[name] != .null {
            data[name] = attributes[name]
        }
        if attributes["color_mode"] == "white" { data["white"] = true }
        return data
    }
}
