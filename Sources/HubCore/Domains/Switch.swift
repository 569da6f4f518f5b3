extension DomainDescriptor {
    static var `switch`: DomainDescriptor {
        DomainDescriptor(
            .switch, "Something that is switched on and off.", states: ["on", "off"], actions: Action.switching)
    }
}
