extension DomainDescriptor {
    static var valve: DomainDescriptor {
        DomainDescriptor(
            .init(word: "valve"), "A valve for water or gas.", states: ["closed", "opening", "open", "closing"],
            traits: ["position": "It can be part of the way open, as `current_position` says."],
            actions: [
                Action("open_valve", "Opens it.", word: "OPEN", reaches: "open"),
                Action("close_valve", "Closes it.", word: "CLOSE", reaches: "closed"),
                Action("stop_valve", "Stops it.", word: "STOP"),
                Action("toggle", "Opens or closes it.", word: "TOGGLE") { command, valve in
                    command.name = ["closed", "closing"].contains(valve.state) ? "open_valve" : "close_valve"
                },
                Action(
                    "set_valve_position", "Moves it. 0 is closed.",
                    fields: [Field.percent("position").kept(from: "current_position").required.bare],
                    needs: "position"),
            ], valueAction: "set_valve_position", groupStates: ("open", "closed"))
    }
}
