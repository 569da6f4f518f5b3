extension DomainDescriptor {
    static var button: DomainDescriptor {
        DomainDescriptor(
            .button, "Something to press.", actions: [Action("press", "Presses it.", word: "PRESS")])
    }
}
