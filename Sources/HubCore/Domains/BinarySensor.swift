extension DomainDescriptor {
    static var binarySensor: DomainDescriptor {
        DomainDescriptor(
            .binarySensor, "Something that is so or not, such as a contact that is open.", states: ["on", "off"])
    }
}
