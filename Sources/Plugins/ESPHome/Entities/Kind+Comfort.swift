import ESPHomeAPI
import HubCore

// The kinds that move air or make heat. Each of their dials has the topics `NAME` and `set_NAME`, for the field `NAME`.
extension Kind {
    static let fan = Kind(
        messages: .fan,
        describe: { listing in
            usualTopics
                .with(
                    topics("percentage", "speed").with(["speed_range_max": JSON(max(listing.whole("speeds"), 1))]),
                    if: listing.flag("takes_speed")
                )
                .with(topics("oscillation", "oscillating"), if: listing.flag("oscillates"))
                .with(topics("direction"), if: listing.flag("reverses"))
                .with(
                    topics("preset_mode", "preset").with(["preset_modes": listing["presets"]]),
                    if: listing["presets"] != [])
        },
        report: { state, _ in
            [
                ("speed", state.payload("speed")),
                ("oscillating", state.flag("oscillating") ? "oscillate_on" : "oscillate_off"),
                ("direction", directions.word(state.whole("direction"))),
                ("preset", state["preset"] == "" ? "None" : state.text("preset")), ("state", state.onOrOff),
            ]
        },
        order: { topic, payload, _ in
            switch topic {
            case "set_speed": payload == "0" ? ["state": false] : ["state": true, "speed": .string(payload)]
            case "set_oscillating": ["oscillating": .bool(payload == "oscillate_on")]
            case "set_direction": ["direction": directions.number(of: payload) ?? 0]
            case "set_preset": ["preset": .string(payload)]
            default: ["state": .bool(payload == "ON")]
            }
        })

    static let climate = Kind(
        messages: .climate,
        describe: { listing in
            let has = ClimateFeatures(listing)
            var members = heatMembers(listing, modes: climateModes)
                .with(["temp_step": listing["step"]], if: listing["step"] != 0)
                .with(topics("temperature"), if: !has.needsRange)
                .with(topics("temperature_low").with(topics("temperature_high")), if: has.takesRange)
                .with(["action_topic": "action"], if: has.tellsAction)
                .with(["current_humidity_topic": "current_humidity"], if: has.measuresHumidity)
                .with(
                    topics("target_humidity").with([
                        "min_humidity": listing["min_humidity"], "max_humidity": listing["max_humidity"],
                    ]),
                    if: has.takesHumidity)
            if !has.measures { members["current_temperature_topic"] = nil }
            for (name, words) in choices {
                let offered = words.words(listing.wholes("\(name)s")) + (listing["own_\(name)s"].array ?? [])
                members = members.with(topics(name).with(["\(name)s": .array(offered)]), if: !offered.isEmpty)
            }
            return members
        },
        report: { state, listing in
            guard !state.flag("is_missing") else { return [("mode", "None")] }
            let mode = climateModes.word(state.whole("mode"))
            let step = [listing["shown_step"], listing["step"]].compactMap(\.number).first { $0 > 0 } ?? 0
            let parts = step >= 1 ? 1.0 : step >= 0.5 ? 2 : 10
            let target = ClimateFeatures(listing).takesRange ? rangeEnds[mode] : "temperature"
            let degrees = ["current_temperature", "temperature_low", "temperature_high"].map {
                ($0, state.rounded($0, to: parts))
            }
            let chosen = choices.map { name, words in
                (name, state.text("own_\(name)").isEmpty ? words.word(state.whole(name)) : state.text("own_\(name)"))
            }
            let actions = ["off", "None", "cooling", "heating", "idle", "drying", "fan", "defrosting"]
            return degrees + chosen + ["current_humidity", "target_humidity"].map { ($0, state.rounded($0, to: 1)) } + [
                ("temperature", target.map { state.rounded($0, to: parts) } ?? "None"),
                ("action", actions.word(state.whole("action"))), ("mode", mode),
            ]
        },
        order: { topic, payload, part throws(Reply) in
            let name = String(topic.dropFirst("set_".count))
            if name == "mode" { return climateModes.number(of: payload).map { [name: $0] } ?? [:] }
            if let words = choices.first(where: { $0.name == name })?.words {
                let isOwn = part.listing["own_\(name)s"].array?.contains(.string(payload)) == true
                return isOwn ? ["own_\(name)": .string(payload)] : words.number(of: payload).map { [name: $0] } ?? [:]
            }
            guard name == "temperature", ClimateFeatures(part.listing).takesRange else {
                return [name: .string(payload)]
            }
            guard let end = rangeEnds[climateModes.word(part.state?.whole("mode") ?? 0)] else {
                throw .refused("malformed", "It takes one temperature only while it heats or cools. Give it a range.")
            }
            return [end: .string(payload)]
        })

    /// An order to a boiler says in the bits of `given` which of its fields are meant.
    static let waterHeater = Kind(
        messages: .waterHeater,
        describe: { listing in
            heatMembers(listing, modes: boilerModes).with(topics("temperature"))
                .with(["power_command_topic": "set_power"], if: listing.whole("features") & 16 != 0)
        },
        report: { state, _ in
            ["current_temperature", "temperature"].map { ($0, state.rounded($0, to: 10)) }
                + [("mode", state.flag("is_missing") ? "None" : boilerModes.word(state.whole("mode")))]
        },
        order: { topic, payload, _ in
            switch topic {
            case "set_mode": boilerModes.number(of: payload).map { ["given": 1, "mode": $0] } ?? [:]
            case "set_temperature": ["given": 2, "temperature": .string(payload)]
            default: ["given": 32, "flags": payload == "ON" ? 2 : 0]
            }
        })

    private static let directions = ["forward", "reverse"]
    private static let climateModes = ["off", "heat_cool", "cool", "heat", "fan_only", "dry", "auto"]
    private static let boilerModes = ["off", "eco", "electric", "performance", "high_demand", "heat_pump", "gas"]
    /// The end of a range that stands for the one target, by the thermostat's mode.
    private static let rangeEnds = ["heat": "temperature_low", "cool": "temperature_high"]
    private static let choices: [(name: String, words: [String])] = [
        ("fan_mode", ["on", "off", "auto", "low", "medium", "high", "middle", "focus", "diffuse", "quiet"]),
        ("swing_mode", ["off", "both", "vertical", "horizontal"]),
        ("preset_mode", ["none", "home", "away", "boost", "comfort", "eco", "sleep", "activity"]),
    ]

    private static func topics(_ dial: String, _ field: String? = nil) -> [String: JSON] {
        ["\(dial)_state_topic": .string(field ?? dial), "\(dial)_command_topic": "set_\(field ?? dial)"]
    }

    private static func heatMembers(_ listing: Record, modes: [String]) -> [String: JSON] {
        topics("mode").with([
            "modes": .array(modes.words(listing.wholes("modes"))), "min_temp": listing["min"],
            "max_temp": listing["max"],
            "temperature_unit": listing["unit"] == 1 ? "F" : "C", "current_temperature_topic": "current_temperature",
        ])
    }
}

/// What a thermostat can do. Newer firmware says it in bits, and older in flags.
private struct ClimateFeatures {
    let measures, takesRange, needsRange, measuresHumidity, takesHumidity, tellsAction: Bool

    init(_ listing: Record) {
        let bits = listing.whole("features")
        func has(_ bit: Int, _ flag: String) -> Bool { bits == 0 ? listing.flag(flag) : bits >> bit & 1 == 1 }
        measures = has(0, "measures")
        needsRange = has(2, "needs_range")
        takesRange = needsRange || has(1, "needs_range")
        measuresHumidity = has(3, "measures_humidity")
        takesHumidity = has(4, "takes_humidity")
        tellsAction = has(5, "tells_action")
    }
}

extension Record {
    /// A number, rounded to so many parts of a whole.
    fileprivate func rounded(_ name: String, to parts: Double) -> String {
        self[name].number.map { JSON.number(($0 * parts).rounded(.toNearestOrEven) / parts).text } ?? "None"
    }
}
