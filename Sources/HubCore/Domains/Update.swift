extension DomainDescriptor {
    static var update: DomainDescriptor {
        DomainDescriptor(
            .init(word: "update"), "A device's firmware, which is `on` while there is a newer one.",
            states: ["on", "off"], actions: [Action("install", "Installs the newer one.", word: "INSTALL")])
    }
}
