import HubCore
import Templates

/// A text that can be set.
final class InputText: ReplaceablePlugin {
    static let key = "input_text"
    static let help = Help(
        "A text that can be set.",
        keys: [
            "min": "Its least length.", "max": "Its greatest length.",
            "pattern": "A regular expression that its start must fit.",
            "mode": "`password` hides it from all but automations and templates.",
        ]
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        [DomainDescriptor(key, "A text for automations.", like: "text", valueAction: "set_value")]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        let world = World(hub: hub)
        let least = config.value("min", .integer(0...255), default: 0)
        let most = config.value("max", .integer(1...255), default: 100)
        let pattern = config.optional("pattern", .text)
        helper.entity.attributes = ["min": .number(Double(least)), "max": .number(Double(most))]
        if config.optional("mode", .word("text", "password")) == "password" {
            helper.entity.isSecret = true
            helper.entity.attributes["mode"] = "password"
        }
        let lines = Format(example: "a word", placeholder: "") { $0.printableLines }
        let initial = config.optional("initial", helper.entity.isSecret ? lines.secret : lines)
        helper.entity.state = helper.keptState ?? initial ?? "unknown"
        helper.entity.onAction { command in
            let text = command["value"].string ?? ""
            let fits =
                pattern.map {
                    try? Template("{{ text | regex_match(pattern) }}").text(
                        ["text": .string(text), "pattern": .string($0)], in: world)
                } ?? "True"
            return fits == "True"
                ? helper.set(text.printableLines) : .refused("malformed", "value does not fit its pattern.")
        }
    }
}
