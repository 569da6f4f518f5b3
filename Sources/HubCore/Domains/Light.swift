extension DomainDescriptor {
    static var light: DomainDescriptor {
        let passing = [
            Field.number("transition", 0...6553).needing("transition"),
            Field.choice("flash", ["short", "long"]).needing("flash"),
        ]
        let levels: [Field] = [
            Field.percent("brightness_pct").bare, .integer("brightness", 0...255),
            .integer("brightness_step", -255...255), .number("brightness_step_pct", -100...100),
        ]
        let colors: [Field] = [
            .integer("color_temp_kelvin", 1000...40000), .numbers("hs_color", [0...360, 0...100]),
            .numbers("xy_color", [0...1, 0...1]),
            .numbers("rgb_color", Array(repeating: 0...255, count: 3)),
            .numbers("rgbw_color", Array(repeating: 0...255, count: 4)),
            .numbers("rgbww_color", Array(repeating: 0...255, count: 5)),
            Field(
                "color_name", expects: { _ in "a colour's name in CSS" },
                read: { value, _ in value.string.flatMap(LightColor.init(named:))?.json }),
            .choice("profile", LightRequest.profiles.keys.sorted()), .integer("kelvin", 1000...40000),
            .integer("color_temp", 25...1000),
            Field("white", expects: { _ in "true, or a number from 0 to 255" }) { value, light in
                value == true ? value : Field.integer("white", 0...255).read(value, light)
            }.needing("white"),
        ]
        let fields =
            levels.map { $0.needing("brightness") } + colors + passing + [Field.text("effect").needing("effect")]
        return DomainDescriptor(
            .light,
            "A lamp. A colour is converted to the kind that it has, and anything else that it lacks is passed over.",
            states: ["on", "off"],
            traits: [
                "brightness": "It dims. Its attribute `brightness` is in per cent, but templates see it from 0 to 255.",
                "color_temp": "It has whites from `min_color_temp_kelvin` to `max_color_temp_kelvin`.",
                "hs": "It takes hue and saturation.", "xy": "It takes a point in CIE 1931.",
                "rgb": "It takes red, green and blue.",
                "rgbw": "It takes those and white.", "rgbww": "It takes those, cold white and warm white.",
                "white": "It has a white mode.", "effect": "It has an `effect_list`.", "flash": "It can flash.",
                "transition": "It can fade.",
            ],
            actions: [
                Action("turn_on", "Switches it on.", word: "ON", fields: fields) { command, light throws(Failure) in
                    try LightRequest(light: light).convert(&command)
                },
                Action("turn_off", "Switches it off.", word: "OFF", fields: passing), .toggle(fields: fields),
            ], valueAction: "turn_on")
    }
}

/// Boils the many ways of asking down to `brightness`, `brightness_pct` and one colour of a kind that the light has.
private struct LightRequest {
    /// The light profiles that Philips Hue made common.
    static let profiles: [String: (x: Double, y: Double, brightness: Double)] = [
        "relax": (0.5119, 0.4147, 144), "concentrate": (0.5119, 0.4147, 219), "energize": (0.368, 0.3686, 203),
        "reading": (0.4448, 0.4066, 240),
    ]

    let light: Entity

    func convert(_ command: inout Command) throws(Failure) {
        let profile = command["profile"].string.flatMap { Self.profiles[$0] }
        var brightness = takeBrightness(from: &command.data) ?? profile?.brightness
        let color = try takeColor(from: &command.data)
        if command["white"] != .null, light.traits.contains("white") {
            command.data["white"] = .number(
                exchange(&brightness, with: nil) ?? command["white"].number ?? current ?? 255)
        }
        if brightness == 0 || command["white"] == 0 { command.name = "turn_off" }
        if let brightness {
            command.data["brightness"] = .number(brightness)
            command.data["brightness_pct"] = .number(max(1, (brightness / 2.55).rounded()))
        }
        let whites = LightColor.whites(in: light.attributes)
        if let fitting = color?.converted(
            toOneOf: light.traits, whites: whites, brightness: brightness ?? current ?? 255)
        {
            command.data[fitting.member] = fitting.json
        }
    }

    private var current: Double? { light.state == "on" ? light.attributes["brightness_255"]?.number : nil }

    private func takeBrightness(from data: inout [String: JSON]) -> Double? {
        let given = ["brightness", "brightness_pct", "brightness_step", "brightness_step_pct"].map {
            data.removeValue(forKey: $0)?.number
        }
        let now = current ?? 0
        let percent = given[1] ?? given[3].map { (now / 2.55).rounded() + $0 }
        let level = percent.map { (255 * $0 / 100).rounded(.toNearestOrEven) } ?? given[0] ?? given[2].map { now + $0 }
        return level.map { min(max($0, 0), 255) }
    }

    private func takeColor(from data: inout [String: JSON]) throws(Failure) -> LightColor? {
        let names = LightColor.Mode.allCases.map(\.member) + ["color_name", "profile", "kelvin", "color_temp"]
        let given = names.compactMap { name in data.removeValue(forKey: name).map { (name: name, value: $0) } }
        guard given.count < 2 else {
            throw Failure("Give one colour, not \(given.map(\.name).joined(separator: " and ")).")
        }
        guard let (name, value) = given.first else { return nil }
        switch name {
        case "color_name": return LightColor(.rgb, value)
        case "profile": return value.string.flatMap { Self.profiles[$0] }.flatMap { LightColor(.xy, [$0.x, $0.y]) }
        case "kelvin": return LightColor(.colorTemp, value)
        case "color_temp": return value.number.flatMap(LightColor.init(mireds:))
        default: return LightColor(in: [name: value])
        }
    }
}
