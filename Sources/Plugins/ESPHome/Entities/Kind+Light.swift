import ESPHomeAPI
import HubCore

extension Kind {
    static let light = Kind(
        messages: .light, describe: { Lamp(listing: $0).members },
        report: { [("state", Lamp(listing: $1).report($0).text)] },
        order: { _, payload, part in
            Lamp(listing: part.listing).order((try? JSON(parsing: Array(payload.utf8))) ?? .null, state: part.state)
        })
}

/// Converts between ESPHome's light, whose modes are sets of abilities, and the JSON light of MQTT discovery.
private struct Lamp {
    private struct Mode: OptionSet {
        let rawValue: Int

        static let brightness = Mode(rawValue: 2)
        static let white = Mode(rawValue: 4)
        static let temperature = Mode(rawValue: 8)
        static let coldAndWarm = Mode(rawValue: 16)
        static let rgb = Mode(rawValue: 32)

        /// Home Assistant's name for the mode.
        var name: String {
            if contains(.rgb) {
                return !isDisjoint(with: [.temperature, .coldAndWarm]) ? "rgbww" : contains(.white) ? "rgbw" : "rgb"
            }
            if !isDisjoint(with: [.temperature, .coldAndWarm]) { return "color_temp" }
            return contains(.white) ? "white" : contains(.brightness) ? "brightness" : "onoff"
        }
    }

    let listing: Record

    private var modes: [Mode] { listing.wholes("modes").map(Mode.init) }
    private var mireds: (cold: Double, warm: Double) {
        (listing["min_mireds"].number ?? 0, listing["max_mireds"].number ?? 0)
    }

    var members: [String: JSON] {
        let names = Set(modes.map(\.name))
        let dims = modes.contains { $0.contains(.brightness) }
        let effects = listing["effects"].array ?? []
        return Kind.usualTopics.with([
            "schema": "json", "brightness": .bool(dims), "transition": .bool(dims), "color_temp_kelvin": true,
            "supported_color_modes": .array(
                (names == ["white"] ? [] : names.subtracting(["onoff"])).sorted().map(JSON.string)),
            "effect": .bool(!effects.isEmpty), "effect_list": .array(effects),
        ]).with(
            ["min_kelvin": kelvin(mireds.warm), "max_kelvin": kelvin(mireds.cold)],
            if: mireds.cold > 0 && mireds.warm > 0)
    }

    func report(_ state: Record) -> JSON {
        let mode = Mode(rawValue: state.whole("mode"))
        let level = state.share("color_brightness", of: 1e6) / 1e6 * 255
        var color: [String: Double] = ["r": "red", "g": "green", "b": "blue"].mapValues { state.share($0, of: level) }
        color["w"] = state.share(mode.contains(.coldAndWarm) ? "warm" : "white", of: 255)
        color["c"] = state.share("cold", of: 255)
        if mode.contains([.rgb, .temperature]) {
            let (cold, warm) = whites(at: state["mireds"].number ?? 0)
            (color["c"], color["w"]) = (state.share("white", of: 255 * cold), state.share("white", of: 255 * warm))
        }
        return [
            "state": .string(state.onOrOff), "brightness": .number(state.share("brightness", of: 255)),
            "color_mode": .string(mode.name), "color": .object(color.mapValues(JSON.number)),
            "color_temp": kelvin(state["mireds"].number ?? 0),
            "effect": state["effect"] == "" ? .null : state["effect"],
        ]
    }

    /// A device ignores what its present mode lacks, so the order also names the simplest mode that has all that is asked for.
    func order(_ given: JSON, state: Record?) -> [String: JSON] {
        var order: [String: JSON] = ["state": .bool(given["state"] == "ON")]
        order["effect"] = given["effect"].string.map(JSON.string)
        for name in ["transition", "flash"] { order[name] = given[name].number.map { .number($0 * 1000) } }
        guard given["state"] == "ON" else { return order }
        order["brightness"] = (given["white"].number ?? given["brightness"].number).map { .number($0 / 255) }
        var needed: Mode = order["brightness"] == nil ? [] : .brightness
        if given["white"] != .null {
            order["white"] = 1
            needed.insert(.white)
        }
        if let kelvin = given["color_temp"].number, kelvin > 0 { needed.insert(addWhite(of: 1e6 / kelvin, to: &order)) }
        if given["color"] != .null { needed.formUnion(add(color: given["color"], to: &order)) }
        let fitting = modes.filter { $0.isSuperset(of: needed) }
        let present = state.map { Mode(rawValue: $0.whole("mode")) }
        let mode =
            fitting.first { $0 == present && needed.isSubset(of: .brightness) }
            ?? fitting.min { $0.rawValue.nonzeroBitCount < $1.rawValue.nonzeroBitCount }
        order["mode"] = mode.map { JSON($0.rawValue) }
        return order
    }

    private func addWhite(of mireds: Double, to order: inout [String: JSON]) -> Mode {
        order["mireds"] = .number(mireds)
        guard !modes.contains(where: { $0.contains(.temperature) }) else { return .temperature }
        let (cold, warm) = whites(at: mireds)
        (order["cold"], order["warm"]) = (.number(cold), .number(warm))
        return .coldAndWarm
    }

    private func add(color: JSON, to order: inout [String: JSON]) -> Mode {
        func share(_ letter: String) -> Double { (color[letter].number ?? 0) / 255 }
        let level = max(share("r"), share("g"), share("b"))
        order["color_brightness"] = .number(level)
        for name in ["red", "green", "blue"] {
            order[name] = .number(level > 0 ? share(String(name.prefix(1))) / level : 0)
        }
        let (cold, warm) = (share("c"), share("w"))
        guard color["w"] != .null else { return .rgb }
        guard color["c"] == .null || !modes.contains(where: { $0.contains([.rgb, .coldAndWarm]) }) else {
            (order["cold"], order["warm"]) = (.number(cold), .number(warm))
            return [.rgb, .coldAndWarm]
        }
        order["white"] = .number(max(cold, warm))
        guard color["c"] != .null else { return [.rgb, .white] }
        if cold + warm > 0 {
            order["mireds"] = .number(mireds.cold + warm / (cold + warm) * (mireds.warm - mireds.cold))
        }
        return [.rgb, .white, .temperature]
    }

    /// The shares of the cold and the warm channel for a white, with the brighter of them at 1.
    private func whites(at white: Double) -> (cold: Double, warm: Double) {
        guard mireds.warm > mireds.cold else { return (1, 1) }
        let warm = min(max((white - mireds.cold) / (mireds.warm - mireds.cold), 0), 1)
        return ((1 - warm) / max(warm, 1 - warm), warm / max(warm, 1 - warm))
    }

    private func kelvin(_ mireds: Double) -> JSON { mireds >= 1 ? .number((1e6 / mireds).rounded()) : .null }
}
