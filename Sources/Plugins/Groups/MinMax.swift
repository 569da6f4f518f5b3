import HubCore
import Services

/// One figure of several sensors, under the keys of Home Assistant's `min_max`.
final class MinMax: ReplaceablePlugin {
    static let key = "min_max"
    static let help = Help(
        "One figure of several sensors. Those without a number are left out of any but a sum.",
        keys: [
            "unique_id": Help.notUsed, "entity_ids": "The sensors.",
            "type": "The figure that it gives.", "round_digits": "The decimals of a mean, median, range or sum.",
        ]
    ).adding(Help.nameAndHidden)

    init(_ config: Config, hub: Context) {
        let sensor = hub.declare(.sensor)
        sensor.readNameAndHidden(from: config)
        config.passOver("unique_id")
        config.require("entity_ids", example: "[sensor.hall, sensor.study]")
        let ids = config.entities("entity_ids")
        config.declare(sensor.id, holding: ids, key: "entity_ids")
        let type = config.value("type", .word("min", "max", "mean", "median", "last", "range", "sum"), default: "max")
        let decimals = config.value("round_digits", .precision, default: 2)
        let rule = Sensors(type: type)
        hub.onceAllDeclared {
            let members = ids.compactMap(hub.entities.expect)
            func update() {
                var attributes: [String: JSON] = [
                    "entity_id": .array(ids.map { "\($0)" }), "state_class": "measurement",
                ]
                let figure = rule.show(members, on: sensor, attributes: &attributes).flatMap(Double.init)
                let isMixed = sensor.unit == nil && members.contains { $0.reading != nil && $0.unit != nil }
                let shown = ["min", "max", "last"].contains(type) ? figure : figure?.rounded(decimals: decimals)
                sensor.attributes = attributes
                sensor.state = isMixed ? "unknown" : shown.map { "\($0)" } ?? "unknown"
            }
            sensor.derive(with: update).follow(members)
            hub.onStart { hub.later(about: "\(sensor.id)", update) }
        }
    }
}
