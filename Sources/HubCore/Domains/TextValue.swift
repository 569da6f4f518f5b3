extension DomainDescriptor {
    static var text: DomainDescriptor {
        func lengths(_ text: Entity?) -> (least: Double, most: Double) {
            (text?.attributes["min"]?.number ?? 0, text?.attributes["max"]?.number ?? 255)
        }
        let value = Field(
            "value",
            expects: {
                "a text of \(JSON.number(lengths($0).least).text) to \(JSON.number(lengths($0).most).text) characters"
            },
            read: { value, entity in
                guard let text = value.scalarText, case let length = Double(text.unicodeScalars.count) else {
                    return nil
                }
                return lengths(entity).least <= length && length <= lengths(entity).most ? .string(text) : nil
            })
        return DomainDescriptor(
            .init(word: "text"), "A text that can be set.",
            actions: [Action("set_value", "Sets it.", fields: [value.takingText.kept(from: "state").required.bare])],
            valueAction: "set_value")
    }
}
