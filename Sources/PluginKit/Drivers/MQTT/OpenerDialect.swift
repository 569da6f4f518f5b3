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
    /// The payload that stops the door, or nil if the opener cannot be stopped.
    let stop: String?
    let stateTopic: String
    let availability: Availability.Sources
    var beamTopic: String?
    /// The opener's own lamp, which keeps its beam powered while it is on.
    var lamp: (stateTopic: String, on: OutputDialect.Order)?
    /// The order that has the opener report. It is a last resort.
    var question: String?
    /// The topics on which a board reports only if it talks to the opener. They are set for a board that may instead be
    /// wired to reeds, whose quick second change it misses.
    var serialTopics: [String] = []
    /// Reads a message as `open`, `opening`, `closed`, `closing`, `stopped` or `between`; any other word is unclear. It
    /// gives nil if the message says nothing of the door.
    let word: (Message) throws -> String?

    /// A ratgdo reports only changes, and `query` makes it forget the door and the beam.
    static func ratgdo(_ config: Config) -> OpenerDialect {
        let topic = config.value("topic", .topic)
        return OpenerDialect(
            commandTopic: "\(topic)/command/door", open: "open", close: "close", stop: "stop",
            stateTopic: "\(topic)/status/door",
            availability: .init(["\(topic)/status/availability"]), beamTopic: "\(topic)/status/obstruction",
            lamp: ("\(topic)/status/light", ("\(topic)/command/light", "on")),
            question: "query",
            serialTopics: ["\(topic)/status/light", "\(topic)/status/lock"],
            word: { $0.text.trimmed })
    }

    /// Reads an opener's settings, which have the keys of Home Assistant's MQTT cover.
    static func cover(_ config: Config, hub: Context) -> OpenerDialect {
        let world = World(hub: hub)
        let hasPositionOnly = config.has("position_topic") && !config.has("state_topic")
        let state = (word: stateReader(config, world: world), position: positionReader(config, world: world))
        let positionTopic = config.optional("position_topic", .topic)
        return OpenerDialect(
            commandTopic: config.value("command_topic", .topic),
            open: config.value("payload_open", .text, default: "OPEN"),
            close: config.value("payload_close", .text, default: "CLOSE"),
            stop: config.isNull("payload_stop") ? nil : config.value("payload_stop", .text, default: "STOP"),
            stateTopic: hasPositionOnly ? positionTopic ?? "" : config.value("state_topic", .topic),
            availability: availability(config, world: world), word: hasPositionOnly ? state.position : state.word)
    }

    private static func stateReader(_ config: Config, world: World) -> (Message) throws -> String? {
        let words = ["open", "opening", "closed", "closing", "stopped"].map {
            (own: config.value("state_\($0)", .text, default: $0), usual: $0)
        }
        if words[0].own == words[2].own {
            config.fault("state_open", "it is the same as state_closed", fix: "Give each its own word")
        }
        let read = reader("value_template", in: config, world: world)
        return { message in
            let text = try read(message)
            return text.isEmpty ? nil : words.first { $0.own == text }?.usual ?? "unclear"
        }
    }

    /// A position between the ends does not tell whether the door moves, or which way it went.
    private static func positionReader(_ config: Config, world: World) -> (Message) throws -> String? {
        let closed = config.value("position_closed", .number(-1e9...1e9), default: 0)
        let open = config.value("position_open", .number(-1e9...1e9), default: 100)
        if open == closed {
            config.fault("position_open", "it is the same as position_closed", fix: "Give each its own number")
        }
        let read = reader("position_template", in: config, world: world)
        return { message in
            let text = try read(message)
            guard !text.isEmpty else { return nil }
            guard let position = Double(text) ?? (try? JSON(parsing: Array(text.utf8)))?["position"].number,
                (min(open, closed)...max(open, closed)).contains(position)
            else { return "unclear" }
            return position == closed ? "closed" : position == open ? "open" : "between"
        }
    }

    private static func availability(_ config: Config, world: World) -> Availability.Sources {
        var sources = Availability.Sources([])
        func add(_ topics: [String], from section: Config, template key: String) {
            let read = reader(key, in: section, world: world)
            let online = section.optional("payload_available", .text)
            let offline = section.optional("payload_not_available", .text)
            sources.topics += topics
            guard section.has(key) || online != nil || offline != nil else { return }
            for topic in topics {
                sources.readers[topic] = { message in
                    let word = try read(message)
                    return word == online ? true : word == offline ? false : Availability.isOnline(word: word)
                }
            }
        }
        add(config.list("availability_topic", .topic), from: config, template: "availability_template")
        for section in config.sections("availability") {
            add([section.value("topic", .topic)], from: section, template: "value_template")
        }
        let mode = config.value("availability_mode", .word("all", "any", "latest"), default: "all")
        sources.mode = .init(rawValue: mode) ?? .all
        return sources
    }

    /// Returns a function that takes a message's text through the template under `key`, if there is one.
    private static func reader(_ key: String, in config: Config, world: World) -> (Message) throws -> String {
        let template = config.optional(key, .template) ?? nil
        return { try template?.text(Value.variables(of: $0, as: "value"), in: world) ?? $0.text.trimmed }
    }
}
