extension DomainDescriptor {
    static var person: DomainDescriptor {
        DomainDescriptor(
            .person, "Someone who is `home`, `not_home`, or in a fence of another name.", restStates: ["not_home"],
            groupStates: ("home", "not_home"))
    }
}
