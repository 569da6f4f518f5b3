import HubCore
import Templates

// Triggers and conditions such as `light.turned_on` and `door.is_closed`.
extension Reader {
    /// Fires when an entity comes to fit. With the behavior `first` it fires only while no other entity fits, and with
    /// `all` only once every entity does.
    func dottedTrigger(_ trigger: Trigger, _ config: Config) -> Arming? {
        if trigger.kind == "sun.sunrise" || trigger.kind == "sun.sunset" { return dottedSunEvent(trigger, config) }
        guard let meaning = engine.meanings.triggers[trigger.kind] else { return nil }
        let options = config.section("options")
        let test = DottedTest(meaning, options: options, reader: self)
        let behavior = options.value("behavior", .word("each", "any", "first", "all", "last"), default: "each")
        let period = period(options, "for")
        let select = selection(for: meaning, config)
        return { [unowned engine] watch in
            let isEach = behavior == "each" || behavior == "any"
            let shared = isEach ? nil : ForClause(period, trigger: trigger, subject: behavior, watch: watch)
            _ = FollowedTarget(select, for: watch) { target, entity, part in
                let clause = shared ?? ForClause(period, trigger: trigger, subject: "\(entity.id)", watch: part)
                func verdicts() -> [Bool] { target.entities.compactMap { test.fits($0, $0.snapshot) } }
                func stillHolds(_ snapshot: Entity.Snapshot) -> Bool? {
                    guard !isEach, case let all = verdicts(), !all.isEmpty else { return test.fits(entity, snapshot) }
                    return behavior == "first" ? all.contains(true) : !all.contains(false)
                }
                if clause.isCounting { clause.update(stillHolds: stillHolds(entity.snapshot), isNews: false) }
                engine.changes(of: entity).listen(for: part) { change in
                    if clause.isCounting { clause.update(stillHolds: stillHolds(change.new), isNews: change.isNews) }
                    guard change.isNews, test.fits(entity, change.new) == true,
                        test.isArrival(of: entity, from: change.lastKnown, to: change.new),
                        isEach || (behavior == "first" ? verdicts().count { $0 } == 1 : !verdicts().contains(false))
                    else { return }
                    clause.cancel()
                    try clause.begin("\(entity.id) is \(entity.shown(change.new.state).abridged(to: 60))") {
                        engine.members(entity, change)
                    }
                }
            }
        }
    }

    func dottedCondition(_ kind: String, _ config: Config) -> ((Scope) throws -> String?)? {
        guard let meaning = engine.meanings.conditions[kind] else { return nil }
        let options = config.section("options")
        let test = DottedTest(meaning, options: options, reader: self)
        let needsAll = options.value("behavior", .word("any", "all"), default: "any") == "all"
        let period = period(options, "for")
        let select = selection(for: meaning, config)
        let age = period.map { _ in ages(ofFitting: test, among: select) }
        return { scope in
            let least = try period.map { try Period.read(scope.value(of: $0)) } ?? .zero
            let judged = select().compactMap { entity in
                scope.world.onRead?(entity)
                return test.fits(entity, entity.snapshot).map {
                    (entity: entity, holds: $0 && age?(entity) ?? .zero >= least)
                }
            }
            guard needsAll ? judged.contains(where: { !$0.holds }) : !judged.contains(where: \.holds) else {
                return nil
            }
            return judged.first { !$0.holds }.map { "\($0.entity.id) is \($0.entity.shown($0.entity.state))" }
                ?? "its target holds no entity whose state is known"
        }
    }

    /// Returns how long an entity has fitted without a break, which may be through several states.
    private func ages(ofFitting test: DottedTest, among select: @escaping () -> [Entity]) -> (Entity) -> Duration {
        var since: [EntityID: Duration] = [:]
        let watch = Watch(engine)
        func ownStart(_ entity: Entity, _ snapshot: Entity.Snapshot) -> Duration {
            test.meaning.subject(for: entity)?.attribute == nil ? snapshot.times.changed : snapshot.times.updated
        }
        for entity in select() where test.meaning.subject(for: entity)?.attribute == nil { engine.keepAge(of: entity) }
        hub.onClose(watch.cancel)
        engine.whenArming { [unowned engine] in
            _ = FollowedTarget(select, for: watch) { _, entity, part in
                engine.changes(of: entity).listen(for: part) { change in
                    let goesOn = test.fits(entity, change.old) == true && test.fits(entity, change.new) == true
                    since[entity.id] = goesOn ? since[entity.id] ?? ownStart(entity, change.old) : nil
                }
            }
        }
        return { [unowned engine] entity in
            let stored = test.meaning.subject(for: entity)?.attribute == nil ? engine.ages[entity.id]?.age : nil
            return max(stored ?? .zero, engine.hub.now.uptime - (since[entity.id] ?? ownStart(entity, entity.snapshot)))
        }
    }

    private func dottedSunEvent(_ trigger: Trigger, _ config: Config) -> Arming {
        let options = config.section("options")
        let isBefore = options.value("offset_type", .word("before", "after"), default: "before") == "before"
        let offset = fixedPeriod(options, "offset", signed: true) ?? .zero
        return sunEvent(
            trigger, String(trigger.kind.dropFirst("sun.".count)), offset: isBefore ? .zero - offset : offset,
            sun: sun(config, "trigger"))
    }

    /// The entities of a target that the meaning is about. One that is named itself counts whatever its device class.
    private func selection(for meaning: Meaning, _ config: Config) -> () -> [Entity] {
        guard meaning.subjects[0].domain != "sun" else {
            return { [sun = entity("sun.sun", config, "target")] in [sun].compactMap(\.self) }
        }
        config.require("target", example: "{entity_id: light.hall}")
        let target = config.section("target")
        let named = target.has("entity_id") ? entities(target) : []
        for entity in named where entity.id.domain != .group && meaning.subject(for: entity) == nil {
            target.note(
                "entity_id", "\(entity.id) is passed over, since this is about another domain",
                fix: "Use a state trigger or condition")
        }
        let groupings = Grouping.allCases.flatMap { grouping in
            (words(target, grouping.key) ?? []).map { (grouping, $0) }
        }
        return { [hub] in
            let swept = groupings.flatMap { grouping, name in
                hub.entities.members(of: grouping, name).filter {
                    meaning.isAbout($0) && grouping.reaches($0, under: name, withDiagnostics: meaning.takesDiagnostics)
                }
            }
            var seen: Set<EntityID> = []
            return (named.flatMap(hub.entities.expanding).filter { meaning.subject(for: $0) != nil } + swept).filter {
                seen.insert($0.id).inserted
            }
        }
    }
}
