extension DomainDescriptor {
    static var siren: DomainDescriptor {
        let fields = [
            Field.choice("tone", listedIn: "available_tones").needing("tone"),
            Field.integer("duration", 0...86400).needing("duration"),
            Field.number("volume_level", 0...1).needing("volume"),
        ]
        return DomainDescriptor(
            .init(word: "siren"), "A siren or a chime.", states: ["on", "off"],
            traits: [
                "tone": "It has `available_tones`.", "duration": "It can stop by itself.",
                "volume": "It can be quieter.",
            ],
            actions: [
                Action("turn_on", "Sounds it.", word: "ON", fields: fields),
                Action("turn_off", "Silences it.", word: "OFF"), .toggle(),
            ])
    }
}
