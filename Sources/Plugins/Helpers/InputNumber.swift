import HubCore
import Services

/// A number that can be set.
final class InputNumber: ReplaceablePlugin {
    static let key = "input_number"
    static let help = Help(
        "A number that can be set.",
        keys: [
            "min": "The least.", "max": "The most.", "step": "What `increment` adds.",
            "unit_of_measurement": "Such as `°C`.", "mode": Help.notUsed,
        ]
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        let steps = [Action("increment", "Adds a step."), Action("decrement", "Takes a step off.")]
        return [
            DomainDescriptor(key, "A number for automations.", like: "number", valueAction: "set_value", adding: steps)
        ]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        let any = Format.number(-1e15...1e15)
        let least = config.value("min", any)
        let most = config.value("max", any)
        let step = config.value("step", .number(1e-9...1e15), default: 1)
        if least > most { config.fault("min", "it is above max", fix: "Swap them") }
        let range = least...max(least, most)
        config.passOver("mode")
        helper.entity.range = range
        helper.entity.unit = config.optional("unit_of_measurement", .line)
        helper.entity.attributes = ["min": .number(least), "max": .number(most), "step": .number(step)]
        let initial = config.optional("initial", .number(range))
        let kept = helper.keptState.flatMap(Double.init).map { min(max($0, least), range.upperBound) }
        helper.entity.state = "\(kept ?? initial ?? least)"
        helper.entity.onAction { command in
            let stepped = (Double(helper.entity.state) ?? least) + (command.name == "increment" ? step : -step)
            return helper.set("\(command["value"].number ?? min(max(stepped.withoutNoise, least), most))")
        }
    }
}
