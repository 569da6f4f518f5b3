extension DomainDescriptor {
    static var scene: DomainDescriptor {
        DomainDescriptor(
            .init(word: "scene"), "A setting of several devices. Its state is the time of its last use.",
            actions: [Action("turn_on", "Brings it about.", word: "ON", fields: [.number("transition", 0...6553)])])
    }
}
