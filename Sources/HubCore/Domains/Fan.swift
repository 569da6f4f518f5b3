extension DomainDescriptor {
    static var fan: DomainDescriptor {
        let speed = Field.percent("percentage")
        let preset = Field.choice("preset_mode", listedIn: "preset_modes")
        func stepping(_ name: String, _ summary: String, by sign: Double) -> Action {
            Action(name, summary, fields: [.percent("percentage_step")], needs: "speed") { command, fan in
                let now = fan.attributes["percentage"]?.number ?? 0
                let notch = fan.attributes["percentage_step"]?.number ?? 1
                // A percentage is rounded down, so 33 stands for the first of three speeds.
                let next =
                    command["percentage_step"].number.map { now + sign * $0 } ?? ((now / notch).rounded() + sign)
                    * notch
                (command.name, command.data) = (
                    "set_percentage", ["percentage": .number(min(max((next + 1e-9).rounded(.down), 0), 100))]
                )
            }
        }
        return DomainDescriptor(
            .init(word: "fan"), "A fan.", states: ["on", "off"],
            traits: ["speed": "It has speeds.", "preset": "It has `preset_modes`."],
            actions: [
                Action("set_percentage", "Sets its speed.", fields: [speed.kept().required.bare], needs: "speed"),
                Action("set_preset_mode", "Chooses a preset.", fields: [preset.kept().required], needs: "preset"),
                Action(
                    "turn_on", "Switches it on.", word: "ON",
                    fields: [speed.needing("speed"), preset.needing("preset")]),
                Action("turn_off", "Switches it off.", word: "OFF"), .toggle(),
                stepping("increase_speed", "Makes it faster.", by: 1),
                stepping("decrease_speed", "Makes it slower.", by: -1),
                Action("oscillate", "Has it swing, or not.", fields: [Field.flag("oscillating").kept().required]),
                Action(
                    "set_direction", "Sets which way it turns.",
                    fields: [Field.choice("direction", ["forward", "reverse"]).kept().required]),
            ], valueAction: "set_percentage")
    }
}
