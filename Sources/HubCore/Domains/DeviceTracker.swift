extension DomainDescriptor {
    static var deviceTracker: DomainDescriptor {
        DomainDescriptor(
            .init(word: "device_tracker"), "Something that is `home`, `not_home`, or in a named place.",
            restStates: ["not_home"], groupStates: ("home", "not_home"))
    }
}
