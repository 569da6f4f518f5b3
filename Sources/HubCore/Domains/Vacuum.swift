extension DomainDescriptor {
    static var vacuum: DomainDescriptor {
        DomainDescriptor(
            .init(word: "vacuum"), "A robot that cleans.",
            states: ["idle", "docked", "cleaning", "paused", "returning", "error"],
            actions: [
                Action("start", "Starts it.", word: "START", reaches: "cleaning"),
                Action("pause", "Pauses it.", word: "PAUSE"),
                Action("stop", "Stops it.", word: "STOP"),
                Action("return_to_base", "Sends it home.", word: "RETURN", reaches: "docked"),
                Action("clean_spot", "Has it clean where it is."), Action("locate", "Has it make a noise."),
                Action(
                    "set_fan_speed", "Sets its suction.",
                    fields: [Field.choice("fan_speed", listedIn: "fan_speed_list").required]),
                Action(
                    "send_command", "Sends a command of its own.",
                    fields: [Field.text("command").required, .any("params")]),
            ], restStates: ["idle", "docked"])
    }
}
