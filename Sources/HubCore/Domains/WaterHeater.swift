extension DomainDescriptor {
    static var waterHeater: DomainDescriptor {
        let mode = Field.choice("operation_mode", listedIn: "operation_list")
        return DomainDescriptor(
            .init(word: "water_heater"), "A boiler. Its state is its mode of operation.",
            actions: [
                Action("set_operation_mode", "Chooses its mode.", fields: [mode.kept(from: "state").required]),
                Action(
                    "set_temperature", "Sets the target.",
                    fields: [Field.number("temperature", from: "min_temp", to: "max_temp").kept().required.bare, mode]),
            ] + Action.switching.dropLast(), valueAction: "set_temperature", restStates: ["off"])
    }
}
