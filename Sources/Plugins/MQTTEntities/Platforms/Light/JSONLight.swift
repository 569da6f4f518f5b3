import Drivers
import HubCore
import Templates

/// A light that takes and reports everything in one JSON object.
enum JSONLight {
    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let hasBrightness = settings.flag("brightness")
        let modes = settings.words("supported_color_modes")
        let extras = [("effect", false), ("flash", true), ("transition", true)].filter { settings.flag($0, $1) }.map(
            \.0)
        let known = LightColor.Mode.allCases.map(\.rawValue) + ["brightness", "white"]
        let bulb = Bulb(
            Set((modes.isEmpty && hasBrightness ? ["brightness"] : modes.filter(known.contains)) + extras), wiring,
            settings)
        let scale = settings.value("brightness_scale", .number(1...1e9), default: 255)
        let whiteScale = settings.value("white_scale", .number(1...1e9), default: 255)
        let flashes = ["short": settings.number("flash_time_short", 2), "long": settings.number("flash_time_long", 10)]
        let isReported = wiring.listen(to: "state_topic") { light, message in
            guard !message.payload.isEmpty, case let json = try message.json(), let word = json.object?["state"] else {
                return
            }
            if word == .null { light.state = "unknown" }
            let news = LightState(
                isOn: word == "ON" ? true : word == "OFF" ? false : nil,
                brightness: LightState.brightness(json["brightness"].number, of: scale),
                color: color(in: json, bulb), effect: json["effect"].string?.abridged(to: 255))
            bulb.show(news, isWhite: json["color_mode"] == "white", on: light)
        }
        let isAssumed = wiring.isOptimistic || !isReported
        guard let outlet = wiring.outlet("command_topic", isRequired: true) else { return }
        func obey(_ light: MQTTEntity, _ command: Command) {
            let order = LightOrder(withWhite: command)
            var members: [String: JSON] = ["state": order.state.isOn == true ? "ON" : "OFF"]
            let isWhite = command["white"] != .null
            members[isWhite ? "white" : "brightness"] = order.state.level(of: isWhite ? whiteScale : scale).map(
                JSON.number)
            if let color = order.state.color, color.mode == .colorTemp {
                members["color_temp"] = .number(bulb.number(for: color))
            } else if let color = order.state.color {
                var values = color.values
                if color.mode.isChannelled, !hasBrightness {
                    // Without the `brightness` flag, the colour's channels carry the brightness.
                    values = values.map { ($0 / 255 * Double(order.state.brightness ?? 255)).rounded(.toNearestOrEven) }
                    members["brightness"] = nil
                }
                members["color"] = .object(Dictionary(zip(letters(color.mode), values.map(JSON.number))) { $1 })
            }
            members["transition"] = order.transition.map(JSON.number)
            members["flash"] = order.flash.flatMap { flashes[$0] }.map(JSON.number)
            members["effect"] = order.state.effect.map(JSON.string)
            light.send(text: JSON.object(members).text, to: outlet)
            if isAssumed { bulb.show(order.state, isWhite: isWhite, on: light) }
        }
        for action in ["turn_on", "turn_off"] { wiring.on(action, obey) }
    }

    private static func letters(_ mode: LightColor.Mode) -> [String] { mode.channels.map { String($0.prefix(1)) } }

    private static func color(in json: JSON, _ bulb: Bulb) -> LightColor? {
        guard let mode = json["color_mode"].string.flatMap(LightColor.Mode.init),
            bulb.abilities.traits.contains(mode.rawValue)
        else { return nil }
        return mode == .colorTemp
            ? bulb.white(json["color_temp"].number)
            : LightColor(mode, letters(mode).compactMap { json["color"][$0].number })
    }
}
