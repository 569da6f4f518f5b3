import HubCore
import Templates

// The template entities that have more to set than their state.
extension TemplateKind {
    static var cover: TemplateKind {
        TemplateKind(
            domain: .cover, templateKeys: ["state", "position", "tilt"],
            stepKeys: ["open_cover", "close_cover", "stop_cover", "set_cover_position", "set_cover_tilt_position"],
            describe: { entity, config in
                entity.traits = Set(
                    ["position": "set_cover_position", "tilt": "set_cover_tilt_position"].filter { config.has($1) }.keys
                )
                for key in ["open_cover", "close_cover"] where !config.has("set_cover_position") {
                    config.require(key, example: "[{delay: 1}]")
                }
                return [:]
            },
            show: { values, entity, shown in
                if let tilt = values["tilt"] { shown.attributes["current_tilt_position"] = number(tilt, in: 0...100) }
                guard values["state"] != nil || values["position"] != nil else { return }
                let state = values["state"].flatMap { word($0, among: entity.domain.states, on: "open", off: "closed") }
                let position =
                    values["position"].map { number($0, in: 0...100) } ?? state.map { $0 == "open" ? 100 : 0 }
                shown.attributes["current_position"] = position
                shown.state = state?.hasSuffix("ing") == true ? state : position.map { $0 == 0 ? "closed" : "open" }
            },
            actions: { keys in
                Set(DomainDescriptor.builtIn("cover")?.actions.map(\.name) ?? []).subtracting(
                    ["stop_cover_tilt"] + (keys.contains("stop_cover") ? [] : ["stop_cover"]))
            },
            orders: { command, keys in
                let tilts: [String: Double] = ["open_cover_tilt": 100, "close_cover_tilt": 0]
                let ends: [String: Double] = ["open_cover": 100, "close_cover": 0]
                if let tilt = tilts[command.name] ?? command["tilt_position"].number {
                    let outcome = Shown(attributes: ["current_tilt_position": .number(tilt)])
                    return [
                        Order(
                            key: "set_cover_tilt_position", variables: ["tilt": .int(Int(tilt))], outcome: outcome,
                            templateKey: "tilt")
                    ]
                }
                guard let position = ends[command.name] ?? command["position"].number
                else { return [Order(key: command.name)] }
                let outcome = Shown(
                    state: position == 0 ? "closed" : "open", attributes: ["current_position": .number(position)])
                return [
                    Order(
                        key: keys.contains(command.name) ? command.name : "set_cover_position",
                        variables: ["position": .int(Int(position))], outcome: outcome)
                ]
            })
    }

    static var fan: TemplateKind {
        let dials = [
            ("preset_mode", "set_preset_mode"), ("percentage", "set_percentage"), ("oscillating", "set_oscillating"),
            ("direction", "set_direction"),
        ]
        return TemplateKind(
            domain: .init(word: "fan"), templateKeys: ["state"] + dials.map(\.0),
            stepKeys: ["turn_on", "turn_off"] + dials.map(\.1),
            requiredKeys: ["turn_on", "turn_off"],
            describe: { entity, config in
                entity.traits = Set(
                    ["speed": "set_percentage", "preset": "set_preset_mode"].filter { config.has($1) }.keys)
                return [
                    "percentage_step": .number(
                        100 / Double(config.value("speed_count", .integer(1...100), default: 100))),
                    "preset_modes": .array(config.list("preset_modes", .line).map(JSON.string)),
                ]
            },
            show: { values, _, shown in
                if let state = values["state"] { shown.state = word(state) }
                if let speed = values["percentage"] { shown.attributes["percentage"] = number(speed, in: 0...100) }
                if let swings = values["oscillating"] { shown.attributes["oscillating"] = swings.asFlag.map(JSON.bool) }
                for key in ["preset_mode", "direction"] {
                    if let value = values[key] { shown.attributes[key] = value.string.map(JSON.string) }
                }
            },
            actions: { keys in
                let lacking = ["oscillate": "set_oscillating", "set_direction": "set_direction"].filter {
                    !keys.contains($1)
                }.keys
                return Set(DomainDescriptor.builtIn("fan")?.actions.map(\.name) ?? []).subtracting(lacking)
            },
            orders: { command, _ in
                let settings = dials.filter { command[$0.0] != .null }.map { name, key in
                    let state = name == "percentage" || name == "preset_mode" ? command[name] == 0 ? "off" : "on" : nil
                    return Order(
                        key: key, variables: [name: Value(command[name])],
                        outcome: Shown(state: state, attributes: [name: command[name]]), templateKey: name)
                }
                guard command.name.hasPrefix("turn_") else { return settings }
                let variables = [
                    "percentage": Value(command["percentage"]), "preset_mode": Value(command["preset_mode"]),
                ]
                return [
                    Order(
                        key: command.name, variables: variables,
                        outcome: Shown(state: command.name == "turn_on" ? "on" : "off"))
                ] + settings
            })
    }

    /// Each kind of colour, with the key of its template and the names under which its steps get its numbers.
    private static var colors: [(mode: LightColor.Mode, key: String, channels: [String])] {
        [
            (.colorTemp, "temperature", ["color_temp_kelvin"]), (.hs, "hs", ["h", "s"]),
            (.rgbww, "rgbww", ["r", "g", "b", "cw", "ww"]),
            (.rgbw, "rgbw", ["r", "g", "b", "w"]), (.rgb, "rgb", ["r", "g", "b"]), (.xy, "xy", ["x", "y"]),
        ]
    }

    static var light: TemplateKind {
        TemplateKind(
            domain: .light,
            templateKeys: ["state", "level", "effect", "effect_list", "temperature_kelvin", "min_kelvin", "max_kelvin"]
                + colors.map(\.key),
            stepKeys: ["turn_on", "turn_off", "set_level", "set_effect"] + colors.map { "set_\($0.key)" },
            requiredKeys: ["turn_on", "turn_off"],
            describe: { entity, config in
                let modes = colors.filter { config.has("set_\($0.key)") }.map(\.mode.rawValue)
                let others = [
                    "brightness": config.has("set_level") || !modes.isEmpty, "effect": config.has("set_effect"),
                    "transition": config.raw("supports_transition")?.text.map { !$0.lowercased().contains("false") }
                        == true,
                ]
                entity.traits = Set(modes + others.filter(\.value).keys)
                entity.range = entity.traits.contains("brightness") ? 0...100 : nil
                let whites = LightColor.usualWhites
                return modes.contains("color_temp")
                    ? [
                        "min_color_temp_kelvin": .number(whites.lowerBound),
                        "max_color_temp_kelvin": .number(whites.upperBound),
                    ] : [:]
            },
            show: showLight, orders: { [order(ofLight: $0, keys: $1)] })
    }

    private static func brightness(_ level: Double?) -> [String: JSON] {
        level.map { ["brightness_255": .number($0.rounded(.down)), "brightness": .number(($0 / 2.55).rounded())] } ?? [
            "brightness_255": .null, "brightness": .null,
        ]
    }

    private static func showLight(_ values: [String: Value], _: Entity, _ shown: inout Shown) {
        if let state = values["state"] { shown.state = word(state) }
        if let level = values["level"] { shown.attributes.merge(brightness(number(level, in: 0...255)?.number)) { $1 } }
        let plain = [
            "effect": "effect", "effect_list": "effect_list", "min_kelvin": "min_color_temp_kelvin",
            "max_kelvin": "max_color_temp_kelvin",
        ]
        for (key, attribute) in plain { if let value = values[key] { shown.attributes[attribute] = value.json } }
        let white =
            values["temperature_kelvin"]?.asNumber.flatMap { LightColor(.colorTemp, [$0]) }
            ?? values["temperature"]?.asNumber.flatMap(LightColor.init(mireds:))
        let color =
            white
            ?? colors.lazy.compactMap { LightColor($0.mode, values[$0.key]?.list?.compactMap(\.asNumber) ?? []) }.first
        shown.attributes.merge(color?.attributes(whites: LightColor.usualWhites) ?? [:]) { $1 }
    }

    /// A light runs the steps for the most particular thing that a command asks for, and those alone.
    private static func order(ofLight command: Command, keys: Set<String>) -> Order {
        var variables = command.data.filter {
            ["brightness", "brightness_pct", "transition", "effect"].contains($0.key)
        }.mapValues(Value.init)
        var outcome = Shown(
            state: command.name == "turn_on" ? "on" : "off", attributes: command.data.filter { $0.key == "effect" })
        if let level = command["brightness"].number { outcome.attributes.merge(brightness(level)) { $1 } }
        var wanted = [(command["effect"] != .null, "effect"), (command["brightness"] != .null, "level")]
        if let color = LightColor(in: command.data),
            let (_, key, channels) = colors.first(where: { $0.mode == color.mode })
        {
            let numbers = color.values.map { color.mode == .xy ? Value.float($0) : .int(Int($0)) }
            variables.merge(zip(channels, numbers)) { $1 }
            variables[color.mode == .colorTemp ? "color_temp" : key] =
                color.mode == .colorTemp ? .int(Int(color.mireds)) : .tuple(numbers)
            outcome.attributes.merge(color.attributes(whites: LightColor.usualWhites)) { $1 }
            wanted.insert((true, key), at: 0)
        }
        let key = command.name == "turn_on" ? wanted.first { $0.0 && keys.contains("set_\($0.1)") }?.1 : nil
        return Order(
            key: key.map { "set_\($0)" } ?? command.name, variables: variables, outcome: outcome, templateKey: key)
    }
}
