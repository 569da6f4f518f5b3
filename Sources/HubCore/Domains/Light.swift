extension DomainDescriptor {
    static var light: DomainDescriptor {
        let passedOver = [
            "transition", "flash", "effect", "color_name", "color_temp", "color_temp_kelvin", "kelvin", "rgb_color",
            "rgbw_color", "rgbww_color", "hs_color", "xy_color", "white", "profile",
        ]
        let fields =
            [Field.percent("brightness_pct").bare, .integer("brightness", 0...255)].map { $0.needing("brightness") }
            + passedOver.map { Field.any($0) }
        return DomainDescriptor(
            .light, "A lamp.", states: ["on", "off"], traits: ["brightness": "It dims."],
            actions: [
                Action("turn_on", "Switches it on.", word: "ON", fields: fields) { command, _ in
                    guard
                        let percent = command["brightness_pct"].number
                            ?? command["brightness"].number.map({ $0 / 2.55 })
                    else { return }
                    if percent == 0 { command.name = "turn_off" }
                    command.data["brightness_pct"] = .number(max(1, percent.rounded()))
                },
                Action("turn_off", "Switches it off.", word: "OFF", fields: [.any("transition"), .any("flash")]),
                .toggle(fields: fields),
            ], valueAction: "turn_on")
    }
}
