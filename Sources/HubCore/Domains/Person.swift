extension DomainDescriptor {
    static var person: DomainDescriptor {
        DomainDescriptor(
            .person, "Someone who is `home`, `not_home`, or in a fence of another name.")
    }
}
