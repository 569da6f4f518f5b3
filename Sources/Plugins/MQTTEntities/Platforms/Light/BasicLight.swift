import Drivers
import HubCore
import Templates

/// A light with a topic for each thing about it.
final class BasicLight {
    private let bulb: Bulb
    /// The command topics, by the start of their keys, such as `rgb`.
    private let outlets: [String: Outlet]
    private let reported: Set<String>
    private let isOptimistic: Bool
    private let words: (on: String, off: String)
    private let scales: (brightness: Double, white: Double)
    /// When the word for on is sent: `first`, `last`, or never, since the `brightness` does its job.
    private let order: String
    /// The last colour of each mode. A light that has a topic for its mode goes on reporting its other modes' colours.
    private var colors: [LightColor.Mode: LightColor] = [:]
    private var mode: LightColor.Mode?

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let light = BasicLight(wiring, settings)
        let power = Reading.onOff(light.words.on, light.words.off)
        wiring.show(
            "state_topic",
            with: .init(
                template: wiring.cachedTemplate("state_value_template") ?? wiring.cachedTemplate("value_template")),
            power)
        for part in ["brightness", "effect", "color_mode"] + LightColor.Mode.allCases.map(\.rawValue) {
            wiring.read("\(part)_state_topic", with: wiring.reader("\(part)_value_template", isStrict: true)) {
                try light.hear($1, about: part, on: $0)
            }
        }
        wiring.on("turn_on", light.turnOn)
        wiring.on("turn_off", send: light.words.off, to: light.outlets[""], assuming: light.assumes("") ? "off" : nil)
    }

    private init(_ wiring: Wiring, _ settings: Settings) {
        let parts = ["brightness", "effect"] + LightColor.Mode.allCases.map(\.rawValue)
        var outlets: [String: Outlet] = [:]
        for part in parts {
            outlets[part] = wiring.outlet("\(part)_command_topic", template: "\(part)_command_template")
        }
        outlets["white"] = wiring.outlet("white_command_topic")
        bulb = Bulb(Set(outlets.keys), wiring, settings)
        outlets[""] = wiring.outlet("command_topic", isRequired: true)
        self.outlets = outlets
        reported = Set(
            (parts + ["color_mode"]).filter { settings.has("\($0)_state_topic") }
                + (settings.has("state_topic") ? [""] : []))
        (isOptimistic, words) = (
            wiring.isOptimistic, (settings.text("payload_on", "ON"), settings.text("payload_off", "OFF"))
        )
        scales = (
            settings.value("brightness_scale", .number(1...1e9), default: 255),
            settings.value("white_scale", .number(1...1e9), default: 255)
        )
        order = settings.value("on_command_type", .word("last", "first", "brightness"), default: "last")
    }

    private func assumes(_ part: String) -> Bool { isOptimistic || !reported.contains(part) }

    private func hear(_ text: String, about part: String, on light: MQTTEntity) throws {
        var news = LightState()
        if let heard = LightColor.Mode(rawValue: part) {
            var values = try text.split(separator: ",").map { try String($0).number() }
            if heard.isChannelled, !reported.contains("brightness") {
                guard let peak = LightColor(heard, values)?.rgb().max(), peak > 0 else { return }
                (news.brightness, values) = (Int(peak), values.map { min(($0 / peak * 255).rounded(), 255) })
            }
            colors[heard] = heard == .colorTemp ? bulb.white(values.first) : LightColor(heard, values)
            if assumes("color_mode") { mode = heard }
        }
        switch part {
        case "brightness": news.brightness = LightState.brightness(try text.number(), of: scales.brightness)
        case "effect": news.effect = text.abridged(to: 255)
        case "color_mode": mode = LightColor.Mode(rawValue: text)
        default: break
        }
        if part != "brightness", part != "effect" { news.color = mode.flatMap { colors[$0] } }
        bulb.show(news, on: light)
    }

    private func turnOn(_ light: MQTTEntity, _ command: Command) throws {
        var wish = LightOrder(withWhite: command).state
        func send(_ part: String, _ value: Value) throws { try outlets[part].map { try light.send($0, value) } }
        if order == "brightness" { wish.brightness = wish.brightness ?? bulb.state.brightness ?? 255 }
        if order == "first" { try send("", .string(words.on)) }
        let isWhite = command["white"] != .null
        let hasDimmer = outlets["brightness"] != nil
        // A light with no dimmer is dimmed by sending its colour again, darker.
        let channelled = [LightColor.Mode.rgb, .rgbw, .rgbww].first { outlets[$0.rawValue] != nil }
        let again =
            hasDimmer || isWhite || wish.brightness == nil
            ? nil
            : channelled.flatMap { mode in
                bulb.state.color.flatMap { $0.mode == mode ? $0 : nil }
                    ?? LightColor(mode, mode.channels.map { _ in 255 })
            }
        if let color = wish.color.flatMap({ $0.mode == .colorTemp ? nil : $0 }) ?? again {
            try self.send(color, at: hasDimmer ? 255 : wish.brightness ?? bulb.state.brightness ?? 255, to: light)
        }
        if let level = wish.level(of: isWhite ? scales.white : scales.brightness) {
            try send(isWhite ? "white" : "brightness", .int(Int(level)))
        }
        if let white = wish.color, white.mode == .colorTemp {
            try send("color_temp", .int(Int(bulb.number(for: white))))
        }
        if let effect = wish.effect {
            guard bulb.abilities.effects.contains(effect) else {
                throw Reply.refused("malformed", "effect must be one of its effect_list.")
            }
            try send("effect", .string(effect))
        }
        if order == "last" { try send("", .string(words.on)) }
        let assumed = LightState(
            isOn: assumes("") ? true : nil,
            brightness: assumes(hasDimmer ? "brightness" : "rgb") ? wish.brightness : nil,
            color: wish.color.flatMap { assumes($0.mode.rawValue) ? $0 : nil },
            effect: assumes("effect") ? wish.effect : nil)
        bulb.show(assumed, on: light)
    }

    private func send(_ color: LightColor, at brightness: Int, to light: MQTTEntity) throws {
        guard let outlet = outlets[color.mode.rawValue] else { return }
        let values = color.values.map { color.mode.isChannelled ? Value.int(Int($0) * brightness / 255) : .float($0) }
        try light.send(
            outlet, .string(values.map(\.text).joined(separator: ",")),
            Dictionary(zip(color.mode.channels, values)) { $1 })
    }
}
