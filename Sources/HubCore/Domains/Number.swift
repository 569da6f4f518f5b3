extension DomainDescriptor {
    static var number: DomainDescriptor {
        DomainDescriptor(
            .number, "A value that can be set.",
            actions: [
                Action(
                    "set_value", "Sets it.",
                    fields: [Field.number("value") { $0?.range }.kept(from: "state").required.bare])
            ],
            valueAction: "set_value")
    }
}
