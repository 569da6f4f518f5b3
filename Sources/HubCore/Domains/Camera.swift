extension DomainDescriptor {
    static var camera: DomainDescriptor {
        DomainDescriptor(
            .init(word: "camera"), "A camera's still picture.", states: ["idle"],
            actions: [
                Action(
                    "snapshot", "Keeps its picture under a name.",
                    fields: [Field.text("filename").required.notFromBroker])
            ])
    }
}
