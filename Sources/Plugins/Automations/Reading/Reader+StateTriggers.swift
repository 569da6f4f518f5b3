import HubCore
import Templates

extension Reader {
    /// The counts of `for` that one trigger keeps at a time for one entity.
    private static let mostCounts = 20

    func stateChange(_ trigger: Trigger, _ config: Config) -> Arming {
        let entities = entities(config)
        let attribute = attribute(config)
        let period = period(config, "for")
        func test(_ key: String) -> (Value) -> Bool {
            let used = config.spelling(key, "not_\(key)")
            guard let listed = values(config, used, isAttribute: attribute != nil) else { return { _ in true } }
            if attribute == nil { checkStates(listed, of: entities, config, used) }
            return { listed.contains(where: $0.equals) == (used == key) }
        }
        let fitsFrom = test("from")
        let fitsTo = test("to")
        let takesAnyChange = attribute == nil && !["from", "to", "not_from", "not_to"].contains(where: config.has)
        let mustStayAway = config.has("from") && !config.has("to")
        return { [unowned engine] watch in
            for entity in entities {
                let name = entity.id.description
                // Each change of an attribute starts a count of its own, while the earlier ones go on.
                let mostCounts = takesAnyChange && period != nil ? Self.mostCounts : 1
                var clauses: [ForClause] = []
                func addClause() -> ForClause {
                    clauses.append(
                        ForClause(
                            period, trigger: trigger, subject: name + (clauses.isEmpty ? "" : " \(clauses.count)"),
                            watch: watch))
                    return clauses[clauses.count - 1]
                }
                for _ in 0..<(engine.unclaimedClauses.isEmpty ? 1 : mostCounts) { _ = addClause() }
                func update(_ snapshot: Entity.Snapshot, isNews: Bool) {
                    for clause in clauses {
                        guard let reference = clause.reference else { continue }
                        let holds =
                            engine.value(of: entity, snapshot, attribute: attribute).equals(reference) != mustStayAway
                        clause.update(stillHolds: holds || snapshot.isKnown ? holds : nil, isNews: isNews)
                    }
                }
                if entity.snapshot.isKnown { update(entity.snapshot, isNews: false) }
                engine.changes(of: entity).listen(for: watch) { change in
                    update(change.new, isNews: change.isNews)
                    let old = engine.value(of: entity, change.lastKnown, attribute: attribute)
                    let new = engine.value(of: entity, change.new, attribute: attribute)
                    guard change.isNews, takesAnyChange || !old.equals(new), fitsFrom(old), fitsTo(new) else { return }
                    let detail =
                        entity.isSecret(attribute: attribute)
                        ? "\(name) changed"
                        : "\(name) went from \(old.text.abridged(to: 60)) to \(new.text.abridged(to: 60))"
                    let clause =
                        clauses.first(where: \.isFree) ?? (clauses.count < mostCounts ? addClause() : clauses[0])
                    try clause.begin(detail, reference: mustStayAway ? old : new) {
                        engine.members(entity, change).setting("attribute", to: Value(attribute))
                    }
                }
            }
        }
    }

    func crossing(_ trigger: Trigger, _ config: Config) -> Arming {
        let entities = entities(config)
        let test = NumericTest(config, reader: self)
        let period = period(config, "for")
        let limits = Dictionary(
            ["above", "below"].map { key in
                (key, config.node[key]?.value.text.map { Double($0).map(Value.float) ?? .string($0) } ?? .null)
            }
        ) { $1 }
        return { [unowned engine] watch in
            let scope = Scope(world: engine.world, variables: watch.variables)
            for entity in entities {
                let clause = ForClause(period, trigger: trigger, subject: "\(entity.id)", watch: watch)
                var wasMet = try? test.holds(for: engine.world.state(of: entity, entity.snapshot), in: scope)
                clause.update(stillHolds: wasMet, isNews: false)
                engine.changes(of: entity).listen(for: watch) { change in
                    let isMet: Bool?
                    do { isMet = try test.holds(for: engine.world.state(of: entity, change.new), in: scope) } catch {
                        clause.cancel()
                        // A first reading that is no number does not tell on which side of the limit the value was.
                        if !change.isNews, wasMet == nil { wasMet = true }
                        throw error
                    }
                    clause.update(stillHolds: isMet, isNews: change.isNews)
                    if change.stateBeforeStart != nil {
                        wasMet = try? test.holds(for: engine.world.state(of: entity, change.lastKnown), in: scope)
                    }
                    guard exchange(&wasMet, with: isMet) != true, isMet == true, change.isNews else { return }
                    try clause.begin("\(entity.id) is \(entity.shown(change.new.state))") {
                        engine.members(entity, change).merging(limits) { $1 }
                    }
                }
            }
        }
    }

    func turningTrue(_ trigger: Trigger, _ config: Config) -> Arming {
        let template = required(config, "value_template", example: "\"{{ true }}\"")
        let period = period(config, "for")
        return { [unowned engine] watch in
            let clause = ForClause(period, trigger: trigger, subject: "template", watch: watch)
            var wasTrue = true
            var isFirstLook = true
            watch.track(template) {
                result, cause in
                let isNews = !exchange(&isFirstLook, with: false) && (cause?.1.isNews ?? !engine.hub.cause.isOldNews)
                do {
                    let isTrue = try result.get()
                    // While the hub starts, or has lost sight of the entity, a false result only means that the state
                    // is unknown.
                    let isInDoubt = !isTrue && (cause.map { !$0.1.new.isKnown } ?? !engine.isSettled)
                    clause.update(stillHolds: isInDoubt ? nil : isTrue, isNews: isNews)
                    guard !exchange(&wasTrue, with: isTrue), isTrue, isNews else { return }
                    try clause.begin("it became true") {
                        cause.map(engine.members) ?? ["entity_id": .null, "from_state": .null, "to_state": .null]
                    }
                } catch {
                    if isNews { watch.complain(error) }
                }
            }
        }
    }

    func zoneChange(_ trigger: Trigger, _ config: Config) -> Arming {
        let people = entities(config)
        let zones = entities(config, "zone")
        let event = config.value("event", .word("enter", "leave"), default: "enter")
        return { [unowned engine] watch in
            for (person, zone) in people.flatMap({ person in zones.map { (person, $0) } }) {
                engine.changes(of: person).listen(for: watch) { change in
                    let isInside = change.new.isIn(zone)
                    guard change.isNews, change.new.state != "unavailable", change.old.state != "unavailable",
                        change.old.isIn(zone) != isInside, isInside == (event == "enter")
                    else {
                        return
                    }
                    watch.fire(
                        Firing(trigger: trigger, detail: "\(person.id) \(isInside ? "entered" : "left") \(zone.id)") {
                            let more: Variables = [
                                "event": .string(event), "zone": .state(engine.world.state(of: zone, zone.snapshot)),
                            ]
                            return engine.members(person, change).merging(more) { $1 }
                        })
                }
            }
        }
    }
}

extension Engine {
    func members(_ entity: Entity, _ change: Entity.Change) -> Variables {
        [
            "entity_id": .string(entity.id.description), "from_state": .state(world.state(of: entity, change.old)),
            "to_state": .state(world.state(of: entity, change.new)),
        ]
    }
}
