extension DomainDescriptor {
    static var cover: DomainDescriptor {
        DomainDescriptor(
            .cover, "A door, gate or blind.", states: ["closed", "opening", "open", "closing"],
            actions: [
                Action("open_cover", "Opens it.", word: "OPEN", letsIn: true),
                Action("close_cover", "Closes it.", word: "CLOSE"),
                Action("stop_cover", "Stops it.", word: "STOP"),
                Action("toggle", "Opens, stops or closes it, as its own button would.", word: "TOGGLE", letsIn: true),
            ], problemEvent: "door_problem")
    }
}
