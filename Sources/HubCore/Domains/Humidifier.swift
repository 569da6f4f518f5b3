extension DomainDescriptor {
    static var humidifier: DomainDescriptor {
        DomainDescriptor(
            .init(word: "humidifier"), "A humidifier or a dehumidifier.", states: ["on", "off"],
            actions: Action.switching + [
                Action(
                    "set_humidity", "Sets the target.",
                    fields: [Field.number("humidity", from: "min_humidity", to: "max_humidity").kept().required.bare]),
                Action(
                    "set_mode", "Chooses its mode.",
                    fields: [Field.choice("mode", listedIn: "available_modes").kept().required]),
            ], valueAction: "set_humidity")
    }
}
