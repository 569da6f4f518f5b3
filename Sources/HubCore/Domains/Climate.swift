extension DomainDescriptor {
    static var climate: DomainDescriptor {
        func choosing(_ member: String) -> Action {
            Action(
                "set_\(member)", "Chooses that mode.",
                fields: [
                    Field.choice(member, listedIn: "\(member)s").kept(from: member == "hvac_mode" ? "state" : nil)
                        .required
                ])
        }
        let targets = ["temperature", "target_temp_low", "target_temp_high"].map {
            Field.number($0, from: "min_temp", to: "max_temp").kept()
        }
        let setTemperature = Action(
            "set_temperature", "Sets the target, or both ends of a range.",
            fields: [targets[0].bare, targets[1], targets[2], .choice("hvac_mode", listedIn: "hvac_modes")]
        ) { command, _ throws(Failure) in
            let range = [command["target_temp_low"], command["target_temp_high"]].compactMap(\.number)
            guard range.count == 2 && range[0] <= range[1] || range.isEmpty && command["temperature"] != .null else {
                throw Failure("Give temperature, or target_temp_low and a target_temp_high that is not below it.")
            }
        }
        return DomainDescriptor(
            .init(word: "climate"), "A thermostat or an air conditioner.",
            states: ["off", "heat", "cool", "heat_cool", "auto", "dry", "fan_only"],
            traits: [
                "target": "It takes one `temperature`.", "range": "It takes `target_temp_low` and `target_temp_high`.",
            ],
            actions: [choosing("hvac_mode"), setTemperature]
                + ["preset_mode", "fan_mode", "swing_mode", "swing_horizontal_mode"].map(choosing)
                + [
                    Action(
                        "set_humidity", "Sets the target humidity.",
                        fields: [Field.number("humidity", from: "min_humidity", to: "max_humidity").kept().required])
                ]
                + Action.switching, valueAction: "set_temperature",
            // Many air conditioners are driven by infrared, and the hub does not see what their own remote does.
            isAlwaysSetByScenes: true)
    }
}
