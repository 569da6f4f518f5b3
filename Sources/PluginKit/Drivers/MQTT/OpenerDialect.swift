import HubCore
import Templates

/// What one kind of opener that reports its door is told, and what it says.
///
/// Such a device may turn each order into one press of the wall button. So the rules for one button apply, and the opener
/// is not relied on for a warning.
struct OpenerDialect {
    let commandTopic: String
    let open: String
    let close: String
    let stop: String
    let stateTopic: String
    let availability: [String]
    var beamTopic: String?
    /// The order that has it report, as a last resort.
    var question: String?
    /// `open`, `opening`, `closed`, `closing` or `stopped`; any other is unclear. Nil if the message says nothing of the door.
    let word: (Message) throws -> String?

    /// It reports only changes, and `query` makes it forget the door and the beam.
    static func ratgdo(_ config: Config) -> OpenerDialect {
        let topic = config.value("topic", .topic)
        return OpenerDialect(
            commandTopic: "\(topic)/command/door", open: "open", close: "close", stop: "stop",
            stateTopic: "\(topic)/status/door",
            availability: ["\(topic)/status/availability"], beamTopic: "\(topic)/status/obstruction", question: "query",
            word: { $0.text.trimmed })
    }

    /// With the keys of Home Assistant's MQTT cover.
    static func cover(_ config: Config, hub: Context) -> OpenerDialect {
        let orders = ["open", "close", "stop"].map { config.value("payload_\($0)", .text, default: $0.uppercased()) }
        let words = ["open", "opening", "closed", "closing", "stopped"].map {
            (config.value("state_\($0)", .text, default: $0), $0)
        }
        if words[0].0 == words[2].0 {
            config.fault("state_open", "it is the same as state_closed", fix: "Give each its own word")
        }
        let (template, world) = (config.optional("value_template", .template) ?? nil, World(hub: hub))
        return OpenerDialect(
            commandTopic: config.value("command_topic", .topic), open: orders[0], close: orders[1], stop: orders[2],
            stateTopic: config.value("state_topic", .topic), availability: config.list("availability_topic", .topic)
        ) { message in
            let text = try template?.text(Value.variables(of: message, as: "value"), in: world) ?? message.text.trimmed
            return text.isEmpty ? nil : words.first { $0.0 == text }?.1 ?? "unclear"
        }
    }
}
