import HubCore
import Templates

/// Puts an automation, as it is written, into a sentence. It takes whatever it gets, since a draft may be half done.
struct Wording {
    /// What a binary sensor of each class does when it turns on and off, and what it is meanwhile.
    private static let sensorWords: [(classes: [String], changes: [String], states: [String])] = [
        (["motion", "occupancy"], ["sees someone", "sees nobody"], ["sees someone", "sees nobody"]),
        (["door", "window", "opening", "garage_door"], ["opens", "closes"], ["is open", "is closed"]),
        (["moisture"], ["gets wet", "gets dry"], ["is wet", "is dry"]),
        (["battery"], ["runs low", "recovers"], ["is low", "is good"]),
    ]
    private static let dayNames = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
    /// A long automation is cut short, since its sentence is for a list.
    private static let mostParts = 4

    let hub: Context

    static func describe(_ automation: YAMLNode, hub: Context) -> [String: JSON] {
        let wording = Wording(hub: hub)
        if let use = automation["use_blueprint"]?.value { return ["sentence": .string(wording.blueprint(use))] }
        let triggers = automation.list("triggers", "trigger").map(wording.trigger)
        let conditions = automation.list("conditions", "condition").map(wording.condition)
        let steps = automation.list("actions", "action", "sequence").map(wording.step)
        let opening = [
            triggers.isEmpty ? "" : "when \(joined(triggers, by: " or "))",
            conditions.isEmpty ? "" : "only \(joined(conditions, by: " and "))",
        ]
        let sentence = [opening.filter { !$0.isEmpty }.joined(separator: ", "), joined(steps, by: ", then ")]
            .filter { !$0.isEmpty }.joined(separator: ": ")
        return [
            "sentence": .string(sentence.isEmpty ? "" : "\(sentence.prefix(1).uppercased())\(sentence.dropFirst())."),
            "triggers": .array(triggers.map(JSON.string)), "conditions": .array(conditions.map(JSON.string)),
            "actions": .array(steps.map(JSON.string)),
        ]
    }

    static func describeScene(_ scene: YAMLNode, hub: Context) -> [String: JSON] {
        let names = (scene["entities"]?.value.entries ?? []).map { Wording(hub: hub).name(of: $0.key) }
        return ["sentence": names.isEmpty ? "" : "Sets \(joined(names, by: ", "))."]
    }

    // MARK: Words that traces use too

    static func days(_ words: [String]) -> String {
        let days = WallTime.weekdays.indices.filter { words.contains(WallTime.weekdays[$0]) }
        if days == [0, 1, 2, 3, 4] { return "weekdays" }
        return days == [5, 6] ? "weekends" : days.map { dayNames[$0] }.joined(separator: ", ")
    }

    /// A length of time without rounding, such as `2 h 30 min`.
    static func length(_ duration: Duration) -> String {
        let whole = Int(duration.seconds)
        let parts = [
            (Double(whole / 3600), "h"), (Double(whole / 60 % 60), "min"),
            (duration.seconds - Double(whole - whole % 60), "s"),
        ]
        let words = parts.filter { $0.0 != 0 }.map { "\(JSON.number(($0 * 1000).rounded() / 1000).text) \($1)" }
        return words.isEmpty ? "0 s" : words.joined(separator: " ")
    }

    static func clock(_ second: Int) -> String {
        let parts = [second / 3600, second / 60 % 60] + (second % 60 == 0 ? [] : [second % 60])
        return parts.map { String(100 + $0).dropFirst() }.joined(separator: ":")
    }

    static func hours(after: String?, before: String?) -> String {
        if let after, let before { return "between \(after) and \(before)" }
        return after.map { "after \($0)" } ?? before.map { "before \($0)" } ?? ""
    }

    static func sunEvent(_ event: String, offset: Duration) -> String {
        offset == .zero
            ? event : offset < .zero ? "\(length(.zero - offset)) before \(event)" : "\(length(offset)) after \(event)"
    }

    /// An action's call, such as `turn on Hall light (brightness 40%)`.
    func call(_ action: String, on targets: String, data: [(key: String, value: String)]) -> String {
        guard let id = EntityID(action), !Template.isOne(action) else { return "do what a template says" }
        let given = Dictionary(data) { $1 }
        if id.domain.word == "notify" {
            return "tell \(id.name == "send_message" ? targets : id.name.spaced) “\(given["message"] ?? "…")”"
        }
        if id.domain == .script, targets.isEmpty, hub.entities[id] != nil { return "run \(name(of: action))" }
        let verbs = ["scene.turn_on": "use", "script.turn_on": "run", "automation.trigger": "run"]
        var words = id.name.split(separator: "_").map(String.init).filter { $0 != id.domain.word && $0 != "alarm" }
        if words.first == "set", words.count > 1, data.count == 1 { return "set \(targets) to \(data[0].value)" }
        if targets.isEmpty, hub.commands.offered(action) != nil || action == "mqtt.publish" { words = [action] }
        let details = data.map { $0.hasSuffix("_pct") ? "\($0.dropLast(4).spaced) \($1)%" : "\($0.spaced) \($1)" }
        let suffix = details.isEmpty ? "" : " (\(Self.joined(details, by: ", ")))"
        return "\(verbs[action] ?? words.joined(separator: " ")) \(targets)".trimmed + suffix
    }

    // MARK: The parts

    private func trigger(_ node: YAMLNode) -> String {
        let kind = node.word("trigger") ?? node.word("platform") ?? ""
        let subject = names(in: node, by: " or ")
        switch kind {
        case "state":
            let states = node.words("to")
            let anyChange = node.words("from") == ["unavailable"] ? "is back" : "changes"
            let change = states.isEmpty ? anyChange : verb(for: states, of: node, isChange: true)
            return "\(subject)\(node.word("attribute").map { "'s \($0.spaced)" } ?? "") \(change)\(lasting(node))"
        case "numeric_state": return "\(subject) goes \(limits(node))\(lasting(node))"
        case "time": return "it is \(Self.joined(node.list("at").map(time), by: " or "))\(onDays(node))"
        case "sun":
            return "it is \(Self.sunEvent(node.word("event") ?? "…", offset: period(node["offset"]?.value) ?? .zero))"
        case "calendar":
            let edge = "the \(node.word("event") ?? "start") of an event in \(subject)"
            return "it is \(Self.sunEvent(edge, offset: period(node["offset"]?.value) ?? .zero))"
        case "zone":
            return
                "\(subject) \(node.word("event") == "leave" ? "leaves" : "comes to") \(name(of: node.word("zone") ?? "…"))"
        case "time_pattern":
            let units = ["hours", "minutes", "seconds"].compactMap { unit in
                node.word(unit).flatMap { $0.hasPrefix("/") ? "\($0.dropFirst()) \(unit)" : nil }
            }
            return units.first.map { "another \($0) have passed" } ?? "the clock matches its pattern"
        case "homeassistant": return "the hub \(node.word("event") == "shutdown" ? "stops" : "starts")"
        case "mqtt": return "a message comes on \(node.word("topic") ?? "…")"
        case "template": return "a template becomes true\(lasting(node))"
        case "event": return "the event \(node.words("event_type").joined(separator: " or ")) comes"
        case "device":
            let deed = (node.word("subtype") ?? node.word("type") ?? "…").spaced
            return "\(node["entity_id"] == nil ? device(node.word("device_id") ?? "…") : subject) reports \(deed)"
        case _ where kind.includes("."): return "\(subject) reports \(dotted(kind, node))"
        default: return node.word("alias") ?? "a \(kind.spaced) trigger fires"
        }
    }

    private func condition(_ node: YAMLNode) -> String {
        let kind = node.word("condition") ?? ["and", "or", "not"].first { node[$0] != nil } ?? "template"
        let subject = names(in: node, by: node.word("match") == "any" ? " or " : " and ")
        switch kind {
        case "state":
            let owner = node.word("attribute").map { "'s \($0.spaced)" } ?? ""
            return
                "while \(subject)\(owner) \(verb(for: node.words("state"), of: node, isChange: false))\(lasting(node))"
        case "numeric_state": return "while \(subject) is \(limits(node))"
        case "time":
            let hours = Self.hours(
                after: node["after"].map { time($0.value) }, before: node["before"].map { time($0.value) })
            return (hours + onDays(node)).trimmed
        case "sun":
            let ends = ["after", "before"].map { key in
                node.word(key).map { Self.sunEvent($0, offset: period(node["\(key)_offset"]?.value) ?? .zero) }
            }
            return Self.hours(after: ends[0], before: ends[1])
        case "zone": return "while \(subject) is at \(name(of: node.word("zone") ?? "…"))"
        case "and", "or", "not":
            let parts = Self.joined(node.list("conditions", kind).map(condition), by: kind == "and" ? " and " : " or ")
            return kind == "not" ? "if not \(parts)" : parts
        case "trigger": return "for the trigger \(node.words("id").joined(separator: " or "))"
        case "device": return "while \(subject) \(node.word("type")?.spaced ?? "…")"
        case _ where kind.includes(".") && !Template.isOne(kind): return "while \(subject) \(dotted(kind, node))"
        default: return "if \(node.word("alias") ?? "a template is true")"
        }
    }

    private func step(_ node: YAMLNode) -> String {
        func inner(_ node: YAMLNode, _ key: String) -> String { Self.joined(node.list(key).map(step), by: ", then ") }
        if let alias = node.word("alias") { return alias }
        if let action = node.word("action") ?? node.word("service") ?? node.word("service_template") {
            let members = (node["data"] ?? node["data_template"])?.value.entries.filter {
                !Targets.keys.contains($0.key)
            }
            return call(
                action, on: names(in: node, by: " and ", otherwise: ""),
                data: (members ?? []).map { ($0.key, shown($0.value)) })
        }
        if let delay = node["delay"] { return "wait \(period(delay.value).map(Self.length) ?? "a while")" }
        if node["wait_for_trigger"] != nil {
            return "wait until \(Self.joined(node.list("wait_for_trigger").map(trigger), by: " or "))"
        }
        if node["if"] != nil {
            let otherwise = node["else"] == nil ? "" : ", or else \(inner(node, "else"))"
            return "\(Self.joined(node.list("if").map(condition), by: " and ")) \(inner(node, "then"))\(otherwise)"
        }
        if let loop = node["repeat"] { return "repeat: \(inner(loop.value, "sequence"))" }
        if node["choose"] != nil {
            return "choose among \(node.list("choose").count + (node["default"] == nil ? 0 : 1)) ways"
        }
        if let key = ["sequence", "parallel"].first(where: { node[$0] != nil }) { return inner(node, key) }
        if let scene = node.word("scene") { return "use \(name(of: scene))" }
        if node["device_id"] != nil, node["condition"] == nil {
            return "\(node.word("type")?.spaced ?? "…") \(names(in: node, by: " and "))"
        }
        let others = [
            "wait_template": "wait until a template is true", "variables": "work out some values", "stop": "stop",
            "event": "send the event \(node.word("event") ?? "")",
        ]
        return node.entries.lazy.compactMap { others[$0.key] }.first ?? "go on only \(condition(node))"
    }

    private func blueprint(_ use: YAMLNode) -> String {
        let file = use.word("path")?.topicLevels.last?.prefix { $0 != "." } ?? "…"
        let named = (use["input"]?.value.entries ?? []).flatMap { ($0.value["entity_id"]?.value ?? $0.value).items }
            .compactMap { $0.text.flatMap(EntityID.init).flatMap { hub.entities[$0]?.label } }
        return
            "Follows the blueprint “\(file.spaced)”\(named.isEmpty ? "" : ", with \(Self.joined(named, by: " and "))")."
    }

    // MARK: Their words

    private static func joined(_ parts: [String], by word: String) -> String {
        let shown =
            parts.count > mostParts ? parts.prefix(mostParts - 1) + ["\(parts.count - mostParts + 1) more"] : parts[...]
        return shown.joined(separator: word).abridged(to: 400).printable
    }

    private func name(of id: String) -> String {
        Template.isOne(id) ? "what a template names" : EntityID(id).flatMap { hub.entities[$0]?.label } ?? id
    }

    private func device(_ id: String) -> String { hub.entities.members(of: .device, id).first?.device?.label ?? id }

    private func names(in node: YAMLNode, by word: String, otherwise: String = "…") -> String {
        let holders = [node["target"]?.value, node["data"]?.value].compactMap(\.self)
        let entities = ([node] + holders).flatMap { $0.words("entity_id") }.map(name)
        let groups = Grouping.allCases.flatMap { grouping in
            holders.flatMap { $0.words(grouping.key) }.map {
                "the \(grouping == .area ? "room" : grouping.rawValue) \($0.spaced)"
            }
        }
        return entities.isEmpty && groups.isEmpty ? otherwise : Self.joined(entities + groups, by: word)
    }

    private func verb(for states: [String], of node: YAMLNode, isChange: Bool) -> String {
        let kind = node.words("entity_id").first.flatMap(EntityID.init).flatMap { hub.entities[$0]?.deviceClass } ?? ""
        if states.count == 1, node["attribute"] == nil, let side = ["on", "off"].firstIndex(of: states[0]) {
            let words = Self.sensorWords.first { $0.classes.contains(kind) }
            return (isChange ? words?.changes : words?.states)?[side] ?? "\(isChange ? "turns" : "is") \(states[0])"
        }
        let spoken = states.map { $0 == "not_home" ? "away" : $0.spaced }
        return "\(isChange ? "becomes" : "is") \(states.isEmpty ? "…" : Self.joined(spoken, by: " or "))"
    }

    private func dotted(_ kind: String, _ node: YAMLNode) -> String {
        let types = node["options"]?.value.words("event_type") ?? []
        guard types.isEmpty else { return Self.joined(types.map(\.spaced), by: " or ") }
        let (family, deed) = (kind.prefix { $0 != "." }, kind.drop { $0 != "." }.dropFirst())
        return (deed.hasPrefix("is_") || deed.hasPrefix("turned_") ? deed : "\(family) \(deed)").spaced
    }

    private func limits(_ node: YAMLNode) -> String {
        let unit = node.words("entity_id").first.flatMap(EntityID.init).flatMap { hub.entities[$0]?.unit }
        let bounds = ["above", "below"].compactMap { key in
            node.word(key).map { "\(key) \(Double($0) == nil ? name(of: $0) : "\($0) \(unit ?? "")".trimmed)" }
        }
        return bounds.isEmpty ? "…" : bounds.joined(separator: " and ")
    }

    private func time(_ node: YAMLNode) -> String {
        let text = node.text ?? node.word("entity_id") ?? "…"
        return Period.timeOfDay(text).map(Self.clock) ?? name(of: text)
    }

    private func onDays(_ node: YAMLNode) -> String {
        node["weekday"] == nil ? "" : " on \(Self.days(node.words("weekday")))"
    }

    private func lasting(_ node: YAMLNode) -> String {
        node["for"].map { " for \(period($0.value).map(Self.length) ?? "a while")" } ?? ""
    }

    private func period(_ node: YAMLNode?) -> Duration? {
        node.flatMap { Value(json: Array($0.orderedJSON.utf8)) }.flatMap { try? Period.read($0, signed: true) }
    }

    private func shown(_ node: YAMLNode) -> String {
        node.text.map { Template.isOne($0) ? "…" : $0.abridged(to: 80) } ?? node.orderedJSON.abridged(to: 40)
    }
}

extension YAMLNode {
    fileprivate func word(_ key: String) -> String? { self[key]?.value.text }

    fileprivate func words(_ key: String) -> [String] { list(key).compactMap(\.text) }

    /// The items under the first of these keys that is there.
    fileprivate func list(_ keys: String...) -> [YAMLNode] {
        keys.lazy.compactMap { self[$0] }.first?.value.items ?? []
    }
}

extension StringProtocol {
    fileprivate var spaced: String { String(map { $0 == "_" ? " " : $0 }) }
}
