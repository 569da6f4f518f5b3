import HubCore
import Templates

enum ClimatePlatform: Platform {
    static let domain = "climate"

    static func usualName(_ settings: Settings) -> String? { "MQTT HVAC" }

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let wired = wiring.wired
        let modes = settings.words("modes", ["auto", "off", "cool", "heat", "dry", "fan_only"])
        let heat = Heat(wiring, settings, celsius: (7, 35, 21))
        let mode = wiring.dial(nil, stem: "mode_", fallback: "value_template", .oneOf(modes))
        mode.start(at: JSON(modes.contains("off") ? "off" : modes.first), on: wired)
        (wired.attributes["hvac_modes"], wired.attributes["target_temp_step"]) = (
            JSON(words: modes), .number(settings.number("temp_step", 1))
        )
        wiring.on("set_hvac_mode") { try mode.turn(to: $1["hvac_mode"], on: $0) }
        let targets = [
            ("temperature", "temperature_"), ("target_temp_low", "temperature_low_"),
            ("target_temp_high", "temperature_high_"),
        ].map { heat.target($0, stem: $1) }
        let traits = Set(zip(["target", "range"], targets).filter(\.1.exists).map(\.0))
        wiring.describe { $0.traits = traits }
        if targets.contains(where: \.exists) {
            wiring.on("set_temperature", heat.setting(targets, mode: mode, from: "hvac_mode"))
        }
        wiring.show(
            "action_topic", with: heat.reader("action_template"), as: "hvac_action",
            .oneOf(["off", "idle", "heating", "cooling", "drying", "fan", "preheating", "defrosting"]))
        wiring.show(
            "current_humidity_topic", with: heat.reader("current_humidity_template"), as: "current_humidity", .number())
        wiring.wireTargetHumidity(usualRange: (30, 99), fallback: "value_template")
        wireChoices(wiring, settings)
        if !heat.wirePower() {
            let working = ["heat_cool", "heat", "cool"].first(where: modes.contains) ?? modes.first { $0 != "off" }
            wiring.on("turn_on") { climate, _ in try mode.turn(to: JSON(working), on: climate) }
            wiring.on("turn_off") { climate, _ in try mode.turn(to: "off", on: climate) }
        }
        wiring.allow("toggle")
    }

    private static func wireChoices(_ wiring: Wiring, _ settings: Settings) {
        let choices = [
            ("fan_mode", ["auto", "low", "medium", "high"], "low"), ("swing_mode", ["on", "off"], "off"),
            ("swing_horizontal_mode", ["on", "off"], "off"), ("preset_mode", [], "none"),
        ]
        for (name, usual, first) in choices {
            let isPreset = name == "preset_mode"
            let listed = settings.words("\(name)s", usual)
            // Every announced thermostat takes `none`. A linked one lists all that it takes.
            let words = (isPreset && wiring.wired.link == nil ? ["none"] : []) + listed
            let reading =
                wiring.wired.link != nil
                ? .text : Reading.words(words.map { ($0, .string($0)) } + (isPreset ? [("None", "none")] : []))
            let dial = wiring.dial(
                name, stem: "\(name)_", template: isPreset ? "value_template" : "state_template",
                fallback: "value_template", reading)
            guard dial.exists else { continue }
            wiring.wired.attributes["\(name)s"] = JSON(words: words)
            dial.start(at: .string(first), on: wiring.wired)
            wiring.on("set_\(name)", turn: dial, to: name)
        }
    }
}

enum WaterHeaterPlatform: Platform {
    static let domain = "water_heater"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let modes = settings.words(
            "modes", ["eco", "electric", "gas", "heat_pump", "high_demand", "performance", "off"])
        let heat = Heat(wiring, settings, celsius: (43.3, 60, 43.3))
        let mode = wiring.dial(nil, stem: "mode_", fallback: "value_template", .oneOf(modes))
        let target = heat.target("temperature", stem: "temperature_")
        mode.start(at: "off", on: wiring.wired)
        wiring.wired.attributes["operation_list"] = JSON(words: modes)
        wiring.on("set_operation_mode", turn: mode, to: "operation_mode")
        if target.exists { wiring.on("set_temperature", heat.setting([target], mode: mode, from: "operation_mode")) }
        _ = heat.wirePower()
    }
}

/// What thermostats and boilers have in common.
private struct Heat {
    private let wiring: Wiring
    private let initial: Double
    private let degrees: ShownUnit

    init(_ wiring: Wiring, _ settings: Settings, celsius: (least: Double, most: Double, initial: Double)) {
        let unit =
            settings.optional("temperature_unit", .word("c", "f")).map { "°\($0.uppercased())" }
            ?? (wiring.wired.isDiscovered ? wiring.wired.parts.temperatureUnit : "°C")
        degrees = wiring.scale(of: unit, isTemperature: true)
        let isFahrenheit = unit == "°F"
        func own(_ degrees: Double) -> Double { isFahrenheit ? (degrees * 1.8 + 32).rounded() : degrees }
        let range = settings.range(("min_temp", own(celsius.least)), ("max_temp", own(celsius.most)))
        self.wiring = wiring
        initial = settings.number("initial", own(celsius.initial))
        settings.passOver("precision")
        wiring.wired.attributes = [
            "min_temp": .number(degrees.shown(range.lowerBound)), "max_temp": .number(degrees.shown(range.upperBound)),
            "temperature_unit": JSON(degrees.unit),
        ]
        let hasSensor = wiring.show(
            "current_temperature_topic", with: reader("current_temperature_template"), as: "current_temperature",
            .number(convert: degrees.shown))
        if hasSensor { wiring.wired.attributes["current_temperature"] = .null }
    }

    /// The handler of `set_temperature`, which may also choose a mode.
    func setting(_ targets: [Dial], mode: Dial, from member: String) -> (MQTTEntity, Command) throws -> Void {
        { [degrees] wired, command in
            let given = targets.compactMap { dial in dial.attribute.flatMap { command[$0].number }.map { (dial, $0) } }
            if let (lacking, _) = given.first(where: { !$0.0.exists }) {
                throw Reply.refused("malformed", "This one takes no \(lacking.attribute ?? "").")
            }
            try mode.turn(to: command[member], on: wired)
            for (dial, target) in given {
                try dial.turn(to: .number(target), sending: .float(degrees.sent(target)), on: wired)
            }
        }
    }

    func reader(_ key: String) -> Wiring.Reader {
        Wiring.Reader(template: wiring.cachedTemplate(key) ?? wiring.cachedTemplate("value_template"))
    }

    func target(_ attribute: String, stem: String) -> Dial {
        let dial = wiring.dial(attribute, stem: stem, fallback: "value_template", .number(convert: degrees.shown))
        dial.start(at: .number(degrees.shown(initial)), on: wiring.wired)
        return dial
    }

    /// Wires `turn_on` and `turn_off` to the power topic, and returns whether the entity has that topic.
    func wirePower() -> Bool {
        let outlet = wiring.outlet("power_command_topic", template: "power_command_template")
        wiring.on("turn_on", send: wiring.settings.text("payload_on", "ON"), to: outlet)
        wiring.on(
            "turn_off", send: wiring.settings.text("payload_off", "OFF"), to: outlet,
            assuming: wiring.isOptimistic ? "off" : nil)
        return outlet != nil
    }
}
