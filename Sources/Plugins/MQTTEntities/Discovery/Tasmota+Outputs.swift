import HubCore

// A Tasmota's relays, lights, shutters and fan.
extension Tasmota {
    private static let (relay, light, shutter) = (1, 2, 3)

    var relays: [Component] {
        numbers("rl").enumerated().compactMap { index, kind in
            guard kind == Self.relay || kind == Self.light else { return nil }
            let isFansLamp = config["if"] == 1 && index == 0
            let platform = kind == Self.light || isFansLamp || option(30) ? "light" : "switch"
            let given = item("fn", index)
            let name: JSON =
                given == .null ? "\(platform) \(index + 1)" : index == 0 && given == config["dn"] ? .null : given
            let power = "value_json.get('POWER\(index + 1)', \(index == 0 ? "value_json.get('POWER', '')" : "''"))"
            guard kind == Self.relay || isFansLamp else {
                return component("light", "light_\(index)", name: name, lamp(index, power: power))
            }
            return component(
                platform, "relay_\(index)", name: name,
                [
                    "command_topic": .string(topic(.command, "Power\(index + 1)")), "state_topic": stateTopics,
                    "value_template": "{{ \(power) }}", "payload_on": item("state", 1), "payload_off": item("state", 0),
                ])
        }
    }

    private func lamp(_ index: Int, power: String) -> [String: JSON] {
        // A light of type 1 dims, 2 has whites, 3 has colours, 4 has colours and one white, and 5 has colours and
        // whites.
        var channels = config["lt_st"].number ?? 0
        var dimmer = (order: config["ty"] == 1 ? "Dimmer3" : "Dimmer", report: "Dimmer")
        if option(68) {
            (channels, dimmer) = (1, ("Channel\(index + 1)", "Channel\(index + 1)"))
        } else if config["lk"] == 0, channels >= 4 {
            let isColor = numbers("rl").firstIndex(of: Self.light) == index
            (channels, dimmer) = (isColor ? 3 : channels - 3, isColor ? ("Dimmer1", "Dimmer1") : ("Dimmer2", "Dimmer2"))
        }
        let hasWhites = channels == 2 || channels == 5
        let hasColors = channels >= 3
        func order(_ variable: String, _ commands: String) -> String {
            "{% if \(variable) is defined %};NoDelay;\(commands){% endif %}"
        }
        // `Speed2` holds for one change only, and counts half seconds.
        let fade =
            "{% if transition is defined %}NoDelay;Speed2 {{ [(transition * 2) | round | int, 40] | min }};{% endif %}"
        let on = [
            fade,
            "{% if brightness is defined %}NoDelay;\(dimmer.order) {{ [(brightness / 2.55) | round | int, 1] | max }};{% endif %}",
            "NoDelay;Power\(index + 1) ON",
            order("hue", "HsbColor1 {{ hue | round | int }};NoDelay;HsbColor2 {{ sat | round | int }}"),
            order("color_temp", "CT {{ [[color_temp, 153] | max, 500] | min }}"),
            order("effect", "Scheme {{ {'Wake up': 1, 'Cycle up': 2, 'Cycle down': 3, 'Random': 4}.get(effect, 0) }}"),
        ]
        var members: [String: JSON] = [
            "schema": "template", "command_topic": .string(topic(.command, "Backlog")), "state_topic": stateTopics,
            "command_on_template": .string(on.joined()),
            "command_off_template": "\(fade)NoDelay;Power\(index + 1) OFF",
            "state_template":
                "{{ {\(item("state", 0).text): 'off', \(item("state", 1).text): 'on'}.get(\(power), '') }}",
            "min_mireds": option(82) ? 200 : 153, "max_mireds": option(82) ? 380 : 500,
        ]
        if channels > 0 { members["brightness_template"] = "{{ value_json.get('\(dimmer.report)', 0) * 2.55 }}" }
        if hasWhites { members["color_temp_template"] = "{{ value_json.get('CT', '') }}" }
        guard hasColors else { return members }
        members["effect_list"] = ["Solid", "Wake up", "Cycle up", "Cycle down", "Random"]
        members["effect_template"] = "{{ \(members["effect_list"]?.text ?? "")[value_json.get('Scheme', 9)] }}"
        // The colour is worked out from hue and saturation, since the channels that Tasmota reports are dimmed and
        // rounded.
        for (name, offset) in [("red", 5), ("green", 3), ("blue", 1)] {
            members["\(name)_template"] = """
                {% set h, s, b = value_json.get('HSBColor', '0,0,0').split(',') | map('int') %}{% set k = (\(offset) + h / 60) % 6 %}\
                {{ (255 - 2.55 * s * ([[k, 4 - k, 1] | min, 0] | max)) | round if b else '' }}
                """
        }
        return members
    }

    /// The device's shutters. Each takes two relays.
    var shutters: [Component] {
        (0..<numbers("rl").count { $0 == Self.shutter } / 2).map { index in
            let number = index + 1
            let isInverted = numbers("sho").dropFirst(index).first.map { $0 & 1 == 1 } ?? false
            func reading(_ member: JSON) -> String { Self.reading(["Shutter\(number)", member]) }
            let orders = JSON.string(topic(.command, "Backlog"))
            let tilt = item("sht", index).array ?? []
            var members: [String: JSON] = [
                "command_topic": orders, "payload_open": "ShutterOpen\(number)",
                "payload_close": "ShutterClose\(number)", "payload_stop": "ShutterStop\(number)",
                "set_position_topic": .string(topic(.command, "ShutterPosition\(number)")),
                "position_topic": sensorTopics, "position_template": "{{ \(reading("Position")) }}",
                "position_open": isInverted ? 0 : 100, "position_closed": isInverted ? 100 : 0,
                "state_topic": sensorTopics, "value_template": "{{ \(reading("Direction")) }}", "state_stopped": "0",
                "state_opening": isInverted ? "-1" : "1", "state_closing": isInverted ? "1" : "-1",
            ]
            if tilt.count == 3, tilt[2] != 0, tilt[0] != tilt[1] {
                members.merge([
                    "tilt_command_topic": .string(topic(.command, "ShutterTilt\(number)")),
                    "tilt_status_topic": sensorTopics, "tilt_status_template": "{{ \(reading("Tilt")) }}",
                    "tilt_min": tilt[0], "tilt_max": tilt[1], "open_tilt_position": 100, "payload_stop_tilt": .null,
                ]) { $1 }
            }
            return component("cover", "shutter_\(index)", name: "cover \(number)", members)
        }
    }

    var fan: [Component] {
        guard config["if"] == 1 else { return [] }
        let speed = JSON.string(topic(.command, "FanSpeed"))
        let members: [String: JSON] = [
            "command_topic": speed, "payload_on": "2", "payload_off": "0", "state_topic": stateTopics,
            "state_value_template": "{% if 'FanSpeed' in value_json %}{{ 2 if value_json.FanSpeed else 0 }}{% endif %}",
            "percentage_command_topic": speed, "percentage_state_topic": stateTopics,
            "percentage_value_template": "{{ value_json.get('FanSpeed', '') }}", "speed_range_max": 3,
        ]
        return [component("fan", "fan_ifan", name: .null, members)]
    }
}
