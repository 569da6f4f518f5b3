import HubCore
import Templates

// Triggers and conditions such as `light.turned_on` and `door.is_closed`.
extension Reader {
    typealias Selection = () -> [Entity]

    func dottedTrigger(_ trigger: Trigger, _ config: Config) -> Arming? {
        guard let kind = EntityID(trigger.kind) else { return nil }
        if let older = olderForm(of: kind, config) {
            return arming(Trigger(kind: kind.domain == .sun ? "sun" : "event", like: trigger), config.standIn(older))
        }
        let options = config.section("options")
        guard let meaning = meaning(kind, options) else { return nil }
        let behavior = options.value("behavior", .word("each", "any", "first", "all", "last"), default: "each")
        return entering(
            meaning, trigger, entities: selection(kind, config), behavior: behavior, period: period(options, "for"))
    }

    func dottedCondition(_ text: String, _ config: Config) -> ((Scope) throws -> String?)? {
        guard let kind = EntityID(text), case let options = config.section("options"),
            let meaning = meaning(kind, options)
        else { return nil }
        let needsAll = options.value("behavior", .word("any", "all"), default: "any") == "all"
        return being(meaning, entities: selection(kind, config), needsAll: needsAll, period: period(options, "for"))
    }

    /// Fires when an entity comes to fit `meaning`. With the behavior `first` it fires only while no other entity fits,
    /// and with `all` only once every entity does.
    func entering(
        _ meaning: Meaning, _ trigger: Trigger, entities: @escaping Selection, behavior: String = "each",
        period: Dynamic?
    ) -> Arming {
        { [unowned engine] watch in
            let all = entities()
            let world = engine.world
            watch.isOutdated.append { entities().map(\.id) != all.map(\.id) }
            let isTogether = ["all", "last"].contains(behavior)
            var shared: ForClause?
            for entity in all {
                let clause = shared ?? ForClause(period, trigger: trigger, subject: "\(entity.id)", watch: watch)
                if isTogether { shared = clause }
                func verdicts() -> [Bool?] { all.map { meaning.holds(for: $0, $0.snapshot, in: world) } }
                clause.update(stillHolds: meaning.holds(for: entity, entity.snapshot, in: world), isNews: false)
                engine.changes(of: entity).listen(for: watch) { change in
                    let old = meaning.holds(for: entity, change.lastKnown, in: world)
                    let new = meaning.holds(for: entity, change.new, in: world)
                    clause.update(stillHolds: new, isNews: change.isNews)
                    let hasEntered =
                        meaning.isAnyChange
                        ? change.old.state != change.new.state && change.old.state != "unavailable" : old == false
                    guard change.isNews, new == true, hasEntered else { return }
                    guard
                        isTogether
                            ? !verdicts().contains(false)
                            : behavior != "first" || verdicts().count(where: { $0 == true }) == 1
                    else { return }
                    try clause.begin("\(entity.id) is \(entity.shown(change.new.state).abridged(to: 60))") {
                        engine.members(entity, change)
                    }
                }
            }
        }
    }

    func being(_ meaning: Meaning, entities: @escaping Selection, needsAll: Bool = true, period: Dynamic?) -> (Scope)
        throws -> String?
    {
        for entity in entities() where period != nil && engine.ages[entity.id] == nil {
            engine.ages[entity.id] = StateAge(entity, engine: engine)
        }
        return { [unowned engine] scope in
            let all = entities()
            let least = try period.map { try Period.read(scope.value(of: $0)) } ?? .zero
            let misfits = all.filter { entity in
                let age = engine.ages[entity.id]?.age ?? engine.hub.now.uptime - entity.snapshot.times.changed
                return meaning.holds(for: entity, entity.snapshot, in: scope.world) != true || age < least
            }
            guard needsAll ? !misfits.isEmpty : misfits.count == all.count else { return nil }
            return misfits.first.map { "\($0.id) is \($0.shown($0.state))" } ?? "its target holds no entity"
        }
    }

    /// Rewrites a dotted trigger on the sun's times or a timer's events as the `sun` or `event` trigger for them.
    private func olderForm(of kind: EntityID, _ config: Config) -> [(String, YAMLNode?)]? {
        let node = config.node
        let options = config.node["options"]?.value
        if kind.domain == .sun, ["sunrise", "sunset"].contains(kind.name), options?.entries.isEmpty != false {
            return [("event", node.making(kind.name))]
        }
        guard kind.domain == .timer, ["finished", "started", "cancelled", "paused", "restarted"].contains(kind.name),
            let timers = node["target"]?.value["entity_id"]?.value.items, timers.count == 1
        else { return nil }
        return [
            ("event_type", node.making("\(kind)")), ("event_data", node.making(members: [("entity_id", timers[0])])),
        ]
    }

    private func meaning(_ kind: EntityID, _ options: Config) -> Meaning? {
        let subject = kind.domain.word
        if subject == "zone" {
            guard let isInside = ["entered": true, "in_zone": true, "left": false, "not_in_zone": false][kind.name]
            else { return nil }
            let zones = entities(options, "zone")
            return Meaning(fits: { _, person, _ in zones.contains(where: person.isIn) == isInside })
        }
        if subject == "sun", let state = ["is_up": "above_horizon", "is_set": "below_horizon"][kind.name] {
            return Meaning { $0 == state }
        }
        if kind.name.hasSuffix("crossed_threshold") || ["is_value", "is_level", "elevation"].contains(kind.name) {
            let quantity =
                kind.name.hasSuffix("_crossed_threshold")
                ? String(kind.name.dropLast("_crossed_threshold".count)) : kind.name
            return threshold(
                options.section("threshold"),
                attribute: ["target_temperature": "temperature", "elevation": "elevation", "brightness": "brightness"][
                    quantity] ?? "current_\(subject)")
        }
        if subject == "event", let types = words(options, "event_type") {
            return Meaning(
                fits: { _, event, _ in event.attributes["event_type"]?.string.map(types.contains) == true },
                isAnyChange: true)
        }
        return Meaning(kind.name, about: subject, domains: hub.entities.domains)
    }

    private func threshold(_ config: Config, attribute: String) -> Meaning {
        func bound(_ key: String) -> String? {
            config.require(key, example: "{number: 20}")
            let section = config.section(key)
            let number = section.optional("number", .number(-1e15...1e15))
            let id = section.optional("entity", .text)
            _ = section.raw("unit_of_measurement")
            guard let id, section.optional("active_choice", .text) != "number" else {
                _ = section.raw("active_choice")
                section.require("number", example: "20")
                return number.map { "\($0)" }
            }
            entity(id, section, "entity")
            return id
        }
        switch config.value("type", .word("above", "below", "between", "outside")) {
        case "above": return Meaning(above: bound("value"), below: nil, attribute: attribute)
        case "below": return Meaning(above: nil, below: bound("value"), attribute: attribute)
        case let type:
            return Meaning(
                above: bound("value_min"), below: bound("value_max"), isOutside: type == "outside", attribute: attribute
            )
        }
    }

    /// The entities that the target names, and those of its areas and the like that are of the kind's domain or device class.
    private func selection(_ kind: EntityID, _ config: Config) -> Selection {
        guard kind.domain != .sun else {
            return { [sun = entity("sun.sun", config, "target")] in [sun].compactMap(\.self) }
        }
        config.require("target", example: "{entity_id: light.hall}")
        let target = config.section("target")
        let named = target.has("entity_id") ? entities(target) : []
        let groupings = Grouping.allCases.flatMap { grouping in
            (words(target, grouping.key) ?? []).map { (grouping, $0) }
        }
        let subject = kind.domain.word == "zone" ? "person" : kind.domain.word
        return { [hub] in
            var seen: Set<EntityID> = []
            let swept = groupings.flatMap { hub.entities.members(of: $0, $1) }.filter {
                $0.category == nil && ($0.id.domain.word == subject || $0.deviceClass == subject)
            }
            return (named.flatMap(hub.entities.expanding) + swept).filter { seen.insert($0.id).inserted }
        }
    }
}
