import HubCore

/// A whole number that counts up and down.
final class Counter: ReplaceablePlugin {
    static let key = "counter"
    static let help = Help(
        "A whole number that counts up and down.",
        keys: [
            "initial": "What it starts at, and `reset` returns to.", "step": "What it counts by.",
            "minimum": "The least.", "maximum": "The most.", "restore": "`false` starts it afresh with the hub.",
        ]
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        let actions = [
            Action("increment", "Adds a step.", word: "INCREMENT"),
            Action("decrement", "Takes a step off.", word: "DECREMENT"),
            Action("reset", "Starts it afresh.", word: "RESET"),
            Action("set_value", "Sets it.", fields: [Field.integer("value", bounds).kept(from: "state").required.bare]),
        ]
        return [
            DomainDescriptor(.init(word: key), "A count for automations.", actions: actions, valueAction: "set_value")
        ]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub, restores: config.value("restore", .flag, default: true))
        let any = Format.integer(Self.bounds)
        let initial = config.value("initial", any, default: 0)
        let step = config.value("step", any, default: 1)
        let least = config.optional("minimum", any)
        let most = config.optional("maximum", any)
        func bounded(_ count: Int) -> Int {
            min(max(count, least ?? Self.bounds.lowerBound), most ?? Self.bounds.upperBound)
        }
        let kept = helper.keptState.flatMap { Int($0) }
        helper.entity.state = "\(bounded(kept ?? initial))"
        let facts = ["initial": initial, "step": step, "minimum": least, "maximum": most]
        helper.entity.attributes = facts.compactMapValues { $0.map { .number(Double($0)) } }
        helper.entity.onAction { command in
            let count = Int(helper.entity.state) ?? initial
            let given = command["value"].number.map { Int($0) }
            if let given, given != bounded(given) {
                return .refused("malformed", "value must lie between its minimum and its maximum.")
            }
            return helper.set(
                "\(bounded(given ?? ["increment": count + step, "decrement": count - step][command.name] ?? initial))")
        }
    }

    private static let bounds = -1_000_000_000_000...1_000_000_000_000
}
