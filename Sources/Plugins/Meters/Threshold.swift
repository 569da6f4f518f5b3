import HubCore

/// On while a reading is below a limit, above one, or between two.
final class Threshold: ReplaceablePlugin {
    static let key = "threshold"
    static let help = Help(
        "A binary sensor that is on while a reading is below a limit, above one, or between two.",
        keys: [
            "entity_id": "The reading.", "lower": "Alone, it is on below this.", "upper": "Alone, it is on above this.",
            "hysteresis": "How far past a limit the reading must go.", "device_class": "What it is.",
        ]
    ).adding(Meter.help)

    init(_ config: Config, hub: Context) {
        let meter = Meter(.binarySensor, following: "entity_id", config, hub: hub)
        let any = Format.number(-1e15...1e15)
        let (lower, upper) = (config.optional("lower", any), config.optional("upper", any))
        if lower == nil { config.require("upper", example: "25") }
        if let lower, let upper, lower > upper { config.fault("lower", "it is above upper", fix: "Swap the two") }
        let margin = config.value("hysteresis", .number(0...1e15), default: 0)
        let type = lower == nil ? "upper" : upper == nil ? "lower" : "range"
        let active = ["upper": "above", "lower": "below"][type] ?? "in_range"
        // Within the hysteresis only the past tells the position, so it is kept across restarts.
        let kept = hub.stored("position", default: String?.none)
        var hasRead = false
        meter.entity.deviceClass = config.optional("device_class", .name)
        meter.follow { source in
            let position = source.reading.map { number in
                func isBelow(_ limit: Double?) -> Bool { limit.map { number < $0 - margin } == true }
                func isAbove(_ limit: Double?) -> Bool { limit.map { number > $0 + margin } == true }
                if isBelow(lower ?? upper) { return "below" }
                if isAbove(upper ?? lower) { return "above" }
                if isAbove(lower), isBelow(upper) { return "in_range" }
                return kept.value ?? ["upper": "below", "lower": "above"][type] ?? "in_range"
            }
            hasRead = hasRead || position != nil
            if hasRead { kept.setSoon(position) }
            meter.entity.attributes = [
                "entity_id": "\(source.id)", "type": .string(type), "position": .string(position ?? "unknown"),
                "sensor_value": source.reading.map(JSON.number) ?? .null, "hysteresis": .number(margin),
                "lower": lower.map(JSON.number) ?? .null, "upper": upper.map(JSON.number) ?? .null,
            ]
            meter.entity.state = position.map { $0 == active ? "on" : "off" } ?? "unknown"
        }
    }
}
