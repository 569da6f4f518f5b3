import HubCore

/// A choice among some options.
final class InputSelect: ReplaceablePlugin {
    static let key = "input_select"
    static let help = Help("A choice among some options.", keys: ["options": "The texts to choose from."]).adding(
        Helper.help)

    static var extensions: [any Extension] {
        let options = Field(
            "options", expects: { _ in "a list of up to 1000 different texts" },
            read: { value, _ in
                let texts = (value.array ?? [value]).compactMap(\.scalarText).filter {
                    $0.utf8.count <= 255 && $0 == $0.printable
                }
                return (1...1000).contains(texts.count) && Set(texts).count == value.array?.count ?? 1
                    ? .array(texts.map(JSON.string)) : nil
            })
        let setting = Action("set_options", "Replaces its options, until the next start.", fields: [options.required])
        return [
            DomainDescriptor(
                key, "A choice for automations.", like: "select", valueAction: "select_option", adding: [setting])
        ]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        config.require("options", example: "[home, away]")
        let options = config.list("options", Format(example: "a word", placeholder: "") { $0.printable })
        let initial = config.optional("initial", .line)
        if config.isEmptyList("options") || Set(options).count < options.count {
            config.fault("options", "they must be different, and at least one", fix: "Correct the list")
        }
        if let initial, !options.contains(initial) {
            config.fault("initial", "it is none of the options", fix: "Write one of them")
        }
        helper.entity.attributes["options"] = .array(options.map(JSON.string))
        helper.entity.state = options.first { $0 == helper.keptState } ?? initial ?? options.first ?? "unknown"
        helper.entity.onAction { command in
            guard let new = command["options"].array else { return helper.set(command["option"].string ?? "") }
            helper.entity.attributes["options"] = .array(new)
            return new.contains(.string(helper.entity.state)) ? .ok : helper.set(new.first?.string ?? "")
        }
    }
}
