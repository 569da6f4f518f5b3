extension DomainDescriptor {
    static var sensor: DomainDescriptor {
        DomainDescriptor(
            .sensor, "A measurement or a word.")
    }
}
