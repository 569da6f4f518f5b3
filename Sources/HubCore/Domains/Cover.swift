extension DomainDescriptor {
    static var cover: DomainDescriptor {
        DomainDescriptor(
            .cover, "A door, gate or blind.", states: ["closed", "opening", "open", "closing"],
            traits: [
                "position": "It can stop at any height, which `current_position` gives.",
                "tilt": "Its slats turn, as `current_tilt_position` says.",
            ],
            actions: [
                Action("open_cover", "Opens it.", word: "OPEN", letsIn: true, reaches: "open"),
                Action("close_cover", "Closes it.", word: "CLOSE", reaches: "closed"),
                Action("stop_cover", "Stops it.", word: "STOP"),
                Action("toggle", "Opens, stops or closes it, as its own button would.", word: "TOGGLE", letsIn: true),
                Action(
                    "set_cover_position", "Moves it. 0 is closed.",
                    fields: [Field.percent("position").kept(from: "current_position").required.bare],
                    needs: "position", letsIn: true),
                Action("open_cover_tilt", "Opens its slats.", needs: "tilt", letsIn: true),
                Action("close_cover_tilt", "Closes its slats.", needs: "tilt"),
                Action("stop_cover_tilt", "Stops its slats.", needs: "tilt"),
                Action("toggle_cover_tilt", "Opens or closes its slats.", needs: "tilt") { command, cover in
                    command.name =
                        cover.attributes["current_tilt_position"] == 0 ? "open_cover_tilt" : "close_cover_tilt"
                },
                Action(
                    "set_cover_tilt_position", "Turns its slats.",
                    fields: [Field.percent("tilt_position").kept(from: "current_tilt_position").required],
                    needs: "tilt", letsIn: true),
            ], valueAction: "set_cover_position", problemEvent: "door_problem", openStates: ["opening", "open"],
            groupStates: ("open", "closed"))
    }
}
