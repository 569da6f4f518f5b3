import Drivers
import HubCore
import Templates

/// A light whose messages are worded, and taken apart, by templates.
enum TemplateLight {
    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let parts = ["state", "brightness", "color_temp", "red", "green", "blue", "effect"]
        let readers = Dictionary(parts.map { ($0, wiring.reader("\($0)_template")) }) { $1 }.filter {
            $0.key == "state" || $0.value.template != nil
        }
        let abilities = [("brightness", "brightness"), ("color_temp", "color_temp"), ("red", "hs")].filter {
            readers[$0.0] != nil
        }.map(\.1)
        let bulb = Bulb(
            Set(abilities + ["flash", "transition"] + (settings.has("effect_list") ? ["effect"] : [])), wiring, settings
        )
        let isReported = wiring.listen(to: "state_topic") { light, message in
            let texts = try readers.mapValues { try $0.text(of: message, for: light) }
            func number(_ part: String) -> Double? { try? texts[part]?.number() }
            if texts["state"] == "None" { light.state = "unknown" }
            let color =
                LightColor(.rgb, ["red", "green", "blue"].compactMap(number)) ?? bulb.white(number("color_temp"))
            let effect = texts["effect"].flatMap { bulb.abilities.effects.contains($0) ? $0 : nil }
            bulb.show(
                LightState(
                    isOn: ["on": true, "off": false][texts["state"] ?? ""],
                    brightness: LightState.brightness(number("brightness"), of: 255), color: color, effect: effect),
                on: light)
        }
        let isAssumed = wiring.isOptimistic || !isReported || readers["state"]?.template == nil
        let dims = readers["brightness"] != nil
        let outlet = wiring.outlet("command_topic", isRequired: true)
        for word in ["on", "off"] {
            settings.require("command_\(word)_template", example: word)
            guard let template = wiring.cachedTemplate("command_\(word)_template"), let outlet else { continue }
            wiring.on("turn_\(word)") { light, command in
                let order = LightOrder(command)
                try light.send(
                    Outlet(key: outlet.key, topic: outlet.topic, template: template), .null,
                    variables(for: order, bulb, dims: dims))
                if isAssumed { bulb.show(order.state, on: light) }
            }
        }
    }

    private static func variables(for order: LightOrder, _ bulb: Bulb, dims: Bool) -> [String: Value] {
        var variables: [String: Value] = ["state": .bool(order.state.isOn == true)]
        variables["brightness"] = order.state.brightness.map(Value.int)
        variables["effect"] = order.state.effect.map(Value.string)
        variables["flash"] = order.flash.map(Value.string)
        variables["transition"] = order.transition.map(Value.float)
        guard let color = order.state.color else { return variables }
        guard color.mode == .hs else {
            return variables.merging(["color_temp": .int(Int(bulb.number(for: color)))]) { $1 }
        }
        let share = dims ? 1 : Double(order.state.brightness ?? bulb.state.brightness ?? 255) / 255
        let values =
            color.values.map(Value.float) + color.rgb().map { .int(Int(($0 * share).rounded(.toNearestOrEven))) }
        return variables.merging(zip(LightColor.Mode.hs.channels + LightColor.Mode.rgb.channels, values)) { $1 }
    }
}
