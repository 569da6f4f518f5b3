extension DomainDescriptor {
    static var event: DomainDescriptor {
        DomainDescriptor(
            .event, "Something that happens, such as a press. Its state is the time of the last one.")
    }
}
