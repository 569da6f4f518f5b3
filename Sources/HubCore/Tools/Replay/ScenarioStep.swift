import FoundationEssentials

/// One step of a scenario: time passes, something happens, and something is expected.
struct ScenarioStep {
    /// Says what was expected and what was found, or nil if they agree.
    typealias Expectation = (VirtualHub, _ sent: [Message]) -> String?

    let location: String
    let time: Date
    private(set) var expectations: [Expectation] = []
    private let event: TimelineLine.HubEvent?
    private let messages: [(topic: String, payload: String, isRetained: Bool)]
    private let states: [(id: String, state: String)]
    private let commands: [(id: String, command: String)]

    init(_ config: Config, time: inout Date, entities: [String]) {
        location = config.location
        let before = time
        time = config.optional("at", Self.time(after: time)) ?? time
        time += config.optional("after", .duration(to: .seconds(400 * 86400)))?.seconds ?? 0
        if !(0...400 * 86400).contains(time.timeIntervalSince(before)) {
            config.fault("at", "it is before the step above, or over 400 days after it", fix: "Put the steps in order")
        }
        self.time = time
        event = config.optional("hub", .word("stop", "start", "broker_down", "broker_up")).flatMap {
            .init(rawValue: $0)
        }
        messages = config.sections("publish").map {
            ($0.value("topic", .topic), $0.raw("payload")?.payload ?? "", $0.value("retain", .flag, default: false))
        }
        func byEntity(_ key: String) -> [(String, String)] {
            let section = config.section(key)
            return section.node.entries.map { entry in
                if !entities.contains(entry.key) {
                    section.reportUnknown("entity", entry.key, among: entities, key: entry.key)
                }
                return (entry.key, section.value(entry.key, .text))
            }
        }
        (states, commands) = (byEntity("set"), byEntity("command"))
        for (id, wanted) in byEntity("expect") {
            expectations.append { hub, _ in
                let state = hub.entity(named: id)?.state ?? "nothing, as the hub is stopped"
                return state == wanted ? nil : "expected \(id) to be \(wanted), but it is \(state)."
            }
        }
        for (key, isWanted) in [("expect_message", true), ("expect_no_message", false)] {
            expectations += config.sections(key, shorthand: "topic").map { Self.message($0, isWanted: isWanted) }
        }
    }

    /// Carries out the step, and returns the refusals of its commands.
    func act(on hub: VirtualHub) throws -> [String] {
        if let event { try hub.undergo(event) }
        for (topic, payload, isRetained) in messages { hub.receive(topic, Array(payload.utf8), retained: isRetained) }
        let refusals = states.compactMap { id, state in hub.pretend(state, of: id).map { "\(id) cannot be set: \($0)." }
        }
        return refusals
            + commands.compactMap { id, command in
                let reply = EntityID(id).flatMap { hub.send(command, to: $0, by: "the scenario") }
                return reply?.error == nil && reply != nil
                    ? nil : "\(id) refused \(command): \(reply?.message ?? "the hub is stopped.")"
            }
    }

    private static func message(_ config: Config, isWanted: Bool) -> Expectation {
        let filter = config.value("topic", .text)
        let payload = config.raw("payload")?.payload
        let part = config.optional("contains", .text)
        let wanted =
            "message on \(filter)\(payload.map { " saying \($0)" } ?? "")\(part.map { " containing \($0)" } ?? "")"
        return { _, sent in
            let texts = sent.filter { Topics.filter(filter, matches: $0.topic) }.map(\.text)
            let fitting = texts.filter { text in text == payload ?? text && part.map { text.contains($0) } ?? true }
            guard fitting.isEmpty == isWanted else { return nil }
            let found = (isWanted ? texts : fitting).suffix(5).map { $0.abridged(to: 200) }.joined(separator: ", ")
            return
                "expected \(isWanted ? "a" : "no") \(wanted), but \(found.isEmpty ? "none came" : "the hub sent \(found)")."
        }
    }

    /// Reads a date and time, or a time of day, which means the next time that the clock shows it.
    private static func time(after now: Date) -> Format<Date> {
        Format(example: "\"22:00\"", placeholder: now) { text throws(BadValue) in
            let days = [now, now + 12 * 3600, now + 86400].map { LocalTime.text($0, format: "%F") }
            let next = days.compactMap { LocalTime.date("\($0) \(text)", endOfDay: false) }.first { $0 >= now }
            guard let date = next ?? LocalTime.date(text, endOfDay: false) else {
                throw BadValue("is not a time", fix: "Write it like 22:00 or \"2026-03-02 22:00\"")
            }
            return date
        }
    }
}

extension YAMLNode {
    /// The node as a payload: text stays as it is, and anything else becomes JSON.
    fileprivate var payload: String { text ?? typed.text }

    private var typed: JSON {
        switch content {
        case .empty, .broken: .null
        case .scalar(let text): (isQuoted ? nil : try? JSON(parsing: Array(text.utf8))) ?? .string(text)
        case .list(let items): .array(items.map(\.typed))
        case .map(let entries): .object(Dictionary(entries.map { ($0.key, $0.value.typed) }) { $1 })
        }
    }
}
