import HubCore
import Templates

// The platforms that move or wet the air.

enum FanPlatform: Platform {
    static let domain = "fan"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wireSwitching(template: "state_value_template")
        let wired = wiring.wired
        let presets = settings.words("preset_modes")
        let scale = Scale(("speed_range_min", 1), ("speed_range_max", 100), offset: -1, in: settings)
        let speed = wiring.dial(
            "percentage", stem: "percentage_", template: "value_template",
            .number(reset: settings.text("payload_reset_percentage", "None"), convert: scale.percent))
        let preset = wiring.dial(
            "preset_mode", stem: "preset_mode_", template: "value_template",
            .oneOf(presets, reset: settings.text("payload_reset_preset_mode", "None")))
        let traits = (speed.outlet == nil ? [] : ["speed"]) + (preset.outlet == nil ? [] : ["preset"])
        wiring.describe { $0.traits = Set(traits) }
        if speed.exists {
            wired.attributes["percentage_step"] = .number(100 / min(max(scale.full - scale.zero, 1), 100))
        }
        if preset.exists { wired.attributes["preset_modes"] = JSON(words: presets) }
        func adjust(_ fan: MQTTEntity, _ command: Command) throws {
            if let percent = command["percentage"].number?.rounded(.down), percent > 0 || command.name != "turn_on" {
                try speed.turn(to: .number(percent), sending: scale.value(at: percent, .up), on: fan)
            }
            try preset.turn(to: command["preset_mode"], on: fan)
        }
        let switchOn = wired.actions["turn_on"]
        wiring.on("turn_on") { fan, command in
            try switchOn?(fan, command)
            try adjust(fan, command)
        }
        for action in ["set_percentage", "set_preset_mode"] { wiring.on(action, adjust) }
        wiring.allow("increase_speed", "decrease_speed")
        wiring.on(
            "set_direction", turn: wiring.dial("direction", stem: "direction_", template: "value_template", .text),
            to: "direction")
        let on = settings.text("payload_oscillation_on", "oscillate_on")
        let off = settings.text("payload_oscillation_off", "oscillate_off")
        let swing = wiring.dial(
            "oscillating", stem: "oscillation_", template: "value_template",
            .words([(on, .bool(true)), (off, .bool(false))]))
        guard swing.outlet != nil else { return }
        wiring.on("oscillate") {
            try swing.turn(to: $1["oscillating"], sending: .string($1["oscillating"] == true ? on : off), on: $0)
        }
    }
}

enum HumidifierPlatform: Platform {
    static let domain = "humidifier"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("target_humidity_command_topic")
        wiring.wireSwitching(template: "state_value_template")
        let reset = settings.text("payload_reset_humidity", "None")
        let modes = settings.words("modes")
        wiring.wireTargetHumidity(usualRange: (0, 100), reset: reset)
        wiring.show(
            "current_humidity_topic", with: wiring.reader("current_humidity_template"), as: "current_humidity",
            .number(within: 0...100, reset: reset))
        wiring.show(
            "action_topic", with: wiring.reader("action_template"), as: "action",
            .oneOf(["off", "idle", "humidifying", "drying"]))
        wiring.on(
            "set_mode",
            turn: wiring.dial("mode", stem: "mode_", .oneOf(modes, reset: settings.text("payload_reset_mode", "None"))),
            to: "mode")
        if !modes.isEmpty { wiring.wired.attributes["available_modes"] = JSON(words: modes) }
    }
}

extension Wiring {
    func wireTargetHumidity(usualRange: (least: Double, most: Double), reset: String = "None", fallback: String? = nil)
    {
        let range = settings.range(("min_humidity", usualRange.least), ("max_humidity", usualRange.most))
        let target = dial("humidity", stem: "target_humidity_", fallback: fallback, .number(reset: reset))
        guard target.exists else { return }
        (wired.attributes["min_humidity"], wired.attributes["max_humidity"]) = (
            .number(range.lowerBound), .number(range.upperBound)
        )
        on("set_humidity", turn: target, to: "humidity")
    }
}
