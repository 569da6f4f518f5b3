import HubCore
import Services
import Signals
import Templates

/// Turns the YAML of one automation or script into triggers, conditions and steps. This part reads their values.
final class Reader {
    unowned let engine: Engine
    private(set) var namedEntities: [Entity] = []
    var blocks: [[Step]] = []
    /// Whether anything could read a variable. If not, a run makes none.
    var usesVariables = false
    /// Whether a template mentions `this`. Making that variable costs more than most runs take.
    var mentionsThis = false
    /// The same for `trigger`.
    var mentionsTrigger = false
    /// The same for `context`.
    var mentionsContext = false

    /// The template entity whose commands these steps carry out. They may reach only its door.
    var commandedEntity: Entity?
    /// The `trigger_variables`, as far as they can be worked out while the configuration is read.
    var triggerVariables: Variables = [:]

    /// How many templates a client's triggers have had so far. It is nil while the configuration is read.
    var lentTemplates: Int?
    /// How many types of events the triggers listen to.
    var eventTypeCount = 0

    /// The keys of the current call's data whose values stay text, and are not read as a number or a list.
    var textKeys = Call.textKeys

    /// The section's own context, so that a reload takes back what the section's triggers have subscribed to.
    let hub: Context

    init(_ hub: Context) {
        self.hub = hub
        engine = Engine.shared(in: hub)
    }

    func dynamic(_ config: Config, _ key: String) -> Dynamic? { config.raw(key).map { dynamic($0, config, key) } }

    func required(_ config: Config, _ key: String, example: String) -> Dynamic {
        config.require(key, example: example)
        return dynamic(config, key) ?? .constant(.null)
    }

    func assignments(_ config: Config, _ key: String) -> Assignments {
        if config.isScalar(key) { config.fault(key, "this needs names below it", fix: "Write each as name: value") }
        let given = dynamic(config, key)
        if case .pairs? = given { config.fault(key, "a variable's name cannot be a template", fix: "Write a name") }
        return Assignments(members: given?.members ?? [])
    }

    func period(_ config: Config, _ key: String, signed: Bool = false) -> Dynamic? {
        let period = dynamic(config, key)
        do { _ = try period?.constant.map { try Period.read($0, signed: signed) } } catch {
            config.fault(key, "\(error)", fix: "Correct it")
        }
        return period
    }

    func fixedPeriod(_ config: Config, _ key: String, signed: Bool = false) -> Duration? {
        fixed(period(config, key, signed: signed), config, key).flatMap { try? Period.read($0, signed: signed) }
    }

    func fixed(_ dynamic: Dynamic?, _ config: Config, _ key: String) -> Value? {
        if dynamic != nil, dynamic?.constant == nil {
            config.fault(key, "a template is not supported here", fix: "Write a value")
        }
        return dynamic?.constant
    }

    /// Whether a trigger or a condition is switched on. A template here sees only `trigger_variables`.
    func isEnabled(_ config: Config) -> Bool {
        guard let flag = dynamic(config, "enabled") else { return true }
        do { return try flag.value(triggerVariables, in: engine.world).asFlag != false } catch {
            config.fault("enabled", "\(error)", fix: "Use only a blueprint's inputs here")
            return true
        }
    }

    /// The texts of a list or of a single value. Nil if the key is absent or empty.
    func words(_ config: Config, _ key: String) -> [String]? {
        guard let node = config.raw(key) else { return nil }
        if case .empty = node.content { return nil }
        let words = config.list(key, Format(example: "a word", placeholder: "") { $0 })
        if words.contains(where: Template.isOne) {
            config.fault(key, "a template is not supported here", fix: "Write a value")
        }
        return words
    }

    /// Like `words`, but a word may be a template over `trigger_variables`, which is rendered once, now.
    func settledWords(_ config: Config, _ key: String) -> [String]? {
        guard let nodes = config.raw(key)?.items, nodes.contains(where: { $0.text.map(Template.isOne) == true }) else {
            return words(config, key)
        }
        do {
            return try nodes.map {
                try dynamic($0, config, key, staysText: true).text(triggerVariables, in: engine.world)
            }
        } catch {
            config.fault(key, "\(error)", fix: "Use only trigger_variables here")
            return nil
        }
    }

    /// Returns the entities that a key names, and reports the ids that the hub does not have.
    func entities(_ config: Config, _ key: String = "entity_id") -> [Entity] {
        config.require(key, example: "cover.main")
        return EntityActions.ids(in: .list((words(config, key) ?? []).map(Value.string))).compactMap {
            entity($0, config, key)
        }
    }

    @discardableResult
    func entity(_ id: String, _ config: Config, _ key: String) -> Entity? {
        // An entity that is only expected would stay in memory after its client has gone.
        if lentTemplates != nil, EntityID(id.lowercased()).flatMap({ hub.entities[$0] }) == nil {
            config.fault(key, "the hub has no entity \(id.abridged(to: 60))", fix: "Subscribe once it is there")
            return nil
        }
        guard id == "sun.sun", hub.entities[EntityID(.sun, "sun")] == nil else {
            let entity = config.entity(id.lowercased(), key: key, among: hub.entities)
            if let entity { namedEntities.append(entity) }
            return entity
        }
        // `sun.sun` changes each minute, so it is declared only if something uses it.
        let entity = engine.hub.declare(.sun, "sun")
        sun(config, key)?.show(on: entity, engine: engine)
        return entity
    }

    func sun(_ config: Config, _ key: String) -> Sun? {
        if let sun = Sun.atHome(in: hub) { return sun }
        config.reportUnknown("geofence for the sun's times, named", "home", among: [], key: key)
        return nil
    }

    func weekdays(_ config: Config) -> [String] {
        config.has("weekday")
            ? config.list("weekday", .word(WallTime.weekdays)) : WallTime.weekdays
    }

    private func dynamic(_ node: YAMLNode, _ config: Config, _ key: String, staysText: Bool = false) -> Dynamic {
        switch node.content {
        case .empty, .broken: return .constant(.null)
        case .scalar(let text) where Template.isOne(text):
            return template(text, at: node, config, key, staysText: staysText)
        case .scalar(let text):
            guard !node.isQuoted, !staysText else { return .constant(.string(text)) }
            return .constant(["true": .bool(true), "false": .bool(false)][text.lowercased()] ?? Value(reading: text))
        case .list(let nodes):
            let items = nodes.map { dynamic($0, config, key) }
            let constants = items.compactMap(\.constant)
            return constants.count == items.count ? .constant(.list(constants)) : .list(items)
        case .map(let entries):
            let members = entries.map { entry in
                let isHeading =
                    entry.key == "name"
                    && ["action", "service"].contains { config.node[$0]?.value.text == "logbook.log" }
                let isText = key.hasPrefix("data") && (textKeys.contains(entry.key) || isHeading)
                return (key: entry.key, value: dynamic(entry.value, config, key, staysText: isText))
            }
            guard !entries.contains(where: { Template.isOne($0.key) }) else {
                return .pairs(members.map { (dynamic(node.making($0), config, key, staysText: true), $1) })
            }
            let constants = members.compactMap { name, member in member.constant.map { (key: name, value: $0) } }
            return constants.count == members.count ? .constant(Value(members: constants)) : .dictionary(members)
        }
    }

    private func parse(_ text: String, _ config: Config) throws -> Template {
        if let count = lentTemplates {
            lentTemplates = count + 1
            var template = try Template(text)
            template.mostSteps = LentTriggers.stepsOfTemplate
            return template
        }
        engine.macros = engine.macros ?? MacroFiles { try config.text(ofFile: "custom_templates/\($0)") }
        let template = try engine.templates[text] ?? Template(text, macros: engine.macros)
        engine.templates[text] = template
        return template
    }

    private func template(_ text: String, at node: YAMLNode, _ config: Config, _ key: String, staysText: Bool)
        -> Dynamic
    {
        usesVariables = true
        mentionsThis = mentionsThis || text.includes("this")
        mentionsContext = mentionsContext || text.includes("context")
        mentionsTrigger = mentionsTrigger || text.includes("trigger")
        if text.includes("last_triggered") { engine.keepsLastTriggered = true }
        do {
            let template = try parse(text, config)
            for id in template.entities { entity(id, config, key) }
            if text.includes("integration_entities") {
                config.note(
                    key, "integration_entities finds none of an integration that the hub lacks",
                    fix: "Name the entities themselves")
            }
            if text.includes("attr") {
                checkAttributes(of: template.entities, config, key) { name in
                    ["'\(name)'", "\"\(name)\"", "attributes.\(name)"].contains(where: text.includes)
                }
            }
            return .template(template, staysText: staysText)
        } catch {
            let fix = error as? Failure == Template.curlyQuote ? CurlyQuotes.fix : Template.advice
            config.fault(key, at: node, "in this template, \(error)", fix: fix)
            // The placeholder is no constant, since a constant's value would be checked and cause a second fault.
            return .list([])
        }
    }
}
