import FoundationEssentials
import HubCore
import Templates

extension Reader {
    private static let conditionKinds = Form.plainKinds(of: Form.conditions)

    /// Reads a list of conditions as one condition, which holds when all of them do.
    func conditions(_ config: Config, _ key: String) -> Condition { Self.all(list(config, key)) }

    /// Reads one condition. Returns nil if it is disabled, since it then neither holds nor fails.
    func condition(_ config: Config) -> Condition? {
        _ = (config.raw("alias"), config.raw("note"))
        let isEnabled = isEnabled(config)
        let condition = judged(config)
        return isEnabled ? condition : nil
    }

    func judged(_ config: Config) -> Condition {
        let shorthand = ["and", "or", "not"].first(where: config.has)
        if let shorthand { return logic(shorthand, list(config, shorthand), at: hub.location(of: config)) }
        config.require("condition", example: "state")
        guard let kind = config.raw("condition")?.text else {
            if config.has("condition") { return conditions(config, "condition") }
            config.reject(nil, "it does not say which condition it is", fix: "Add condition: state, or another kind")
            return .always
        }
        let test: (Scope) throws -> String?
        switch kind {
        case "and", "or", "not":
            config.require("conditions", example: "[{condition: state, entity_id: cover.main, state: open}]")
            return logic(kind, list(config, "conditions"), at: hub.location(of: config))
        case "state": test = state(config)
        case "numeric_state": test = numericState(config)
        case "template": test = template(required(config, "value_template", example: "\"{{ true }}\""))
        case _ where Template.isOne(kind): test = template(required(config, "condition", example: ""))
        case "time": test = time(config)
        case "sun": test = sunlight(config)
        case "zone":
            let people = entities(config)
            let zones = entities(config, "zone")
            test = { scope in
                for person in people { scope.world.onRead?(person) }
                return people.first { person in !zones.contains { person.snapshot.isIn($0) } }.map {
                    let places = zones.map(\.id.description).joined(separator: " or ")
                    return "only while \($0.id) is in \(places)\(Outcomes.reading)\($0.shown($0.state))"
                }
            }
        case "trigger":
            config.require("id", example: "opened")
            let ids = words(config, "id") ?? []
            test = { $0.triggerID.map(ids.contains) == true ? nil : "the trigger's id is \($0.triggerID ?? "none")" }
        default:
            guard let found = kind == "device" ? entityConditionOfDevice(config) : dottedCondition(kind, config) else {
                config.reject(
                    "condition",
                    kind == "device"
                        ? Self.foreignDevice(config) : "the condition \(kind.abridged(to: 60)) is not supported",
                    fix: kind == "device"
                        ? Self.deviceAdvice
                        : Self.advice(
                            kind, kind.contains(".") ? engine.meanings.conditions.keys : nil, Self.conditionKinds))
                return .always
            }
            test = found
        }
        let location = hub.location(of: config)
        return Condition { scope in
            do { return try test(scope).map { "the condition at \(location) says no: \($0)" } } catch {
                throw Failure("the condition at \(location) failed: \(error)")
            }
        }
    }

    static func advice(_ word: String, _ known: [String]) -> String {
        word.nearest(of: known).map { "Write \($0)" } ?? "Use one of \(known.joined(separator: ", "))"
    }

    /// For a dotted kind, the advice names those that have the same first word, if there are any.
    static func advice(_ word: String, _ dotted: Dictionary<String, Meaning>.Keys?, _ plain: [String]) -> String {
        let known = dotted.map(Array.init) ?? []
        // Each kind of cover has its own word, and the nearest in spelling would never fire for another kind.
        let verb = word.trimmingPrefix("cover.")
        let byKind = ["garage_door", "gate", "door", "window"].map { "\($0).\(verb)" }.filter(known.contains)
        if word.hasPrefix("cover."), !byKind.isEmpty {
            let others = known.filter { $0.hasPrefix("cover.") && $0.hasSuffix("_\(verb)") }.sorted()
            return "Write the one for its kind: \((byKind + others).joined(separator: ", "))"
        }
        let family = known.filter { $0.prefix { $0 != "." } == word.prefix { $0 != "." } }
        return advice(word, family.isEmpty ? plain : family.sorted())
    }

    private func list(_ config: Config, _ key: String) -> [Condition] {
        config.sections(key, shorthand: "condition").compactMap(condition)
    }

    private static func all(_ parts: [Condition]) -> Condition {
        Condition { scope in try first(of: parts, in: scope) { $0 != nil } ?? nil }
    }

    /// Returns the first verdict that decides. A part's error is thrown only if no verdict decides.
    private static func first(of parts: [Condition], in scope: Scope, where decides: (String?) -> Bool) throws
        -> String??
    {
        var failure: (any Error)?
        for part in parts {
            do { if case let verdict = try part.judge(scope), decides(verdict) { return .some(verdict) } } catch {
                failure = error
            }
        }
        if let failure { throw failure }
        return .none
    }

    private func logic(_ kind: String, _ parts: [Condition], at location: Location) -> Condition {
        guard kind != "and" else { return Self.all(parts) }
        return Condition { scope in
            let anyHolds = try Self.first(of: parts, in: scope) { $0 == nil } != nil
            return anyHolds == (kind == "or")
                ? nil : "the \(kind) at \(location) says no: \(anyHolds ? "one" : "none") of its parts holds"
        }
    }

    private func template(_ template: Dynamic) -> (Scope) throws -> String? {
        { scope in
            let text = try template.text(scope.variables, in: scope.world)
            return text.lowercased() == "true" ? nil : "the template gives \"\(text.abridged(to: 60))\""
        }
    }

    private func state(_ config: Config) -> (Scope) throws -> String? {
        let entities = entities(config)
        let attribute = attribute(config)
        let period = period(config, "for")
        let needsAll = config.optional("match", .word("all", "any")) != "any"
        config.require("state", example: "open")
        let wanted = values(config, "state", isAttribute: attribute != nil) ?? []
        if attribute == nil { checkStates(wanted, of: entities, config, "state") }
        if period != nil { entities.forEach(engine.keepAge) }
        let written = config.node["state"]?.value
        return { [unowned engine] scope in
            let least = try period.map { try Period.read(scope.value(of: $0)) }
            // The id of an input stands for its state.
            let resolved = try wanted.map { wish in
                guard wish.text.hasPrefix("input_") else { return wish }
                try scope.world.requireShown(wish.text, where: \.isSecret)
                return scope.world.state(of: wish.text).map { Value.string($0.state) } ?? wish
            }
            let objections = try entities.compactMap { entity -> String? in
                try scope.world.requireShown("\(entity.id)") { $0.isSecret(attribute: attribute) }
                let value = engine.value(of: entity, entity.snapshot, attribute: attribute)
                guard resolved.contains(where: value.equals) else {
                    let shown = entity.isSecret(attribute: attribute) ? "another value" : value.text
                    let wishes = written?.withoutSecrets.items.compactMap(\.text) ?? []
                    let wish = entity.isSecret(attribute: attribute) ? "right" : wishes.joined(separator: " or ")
                    return
                        "only while \(entity.id)\(attribute.map { "'s \($0)" } ?? "") is \(wish)\(Outcomes.reading)\(shown)"
                }
                guard let least, let age = engine.ages[entity.id]?.age, age < least else { return nil }
                let wish = "only once \(entity.id) has been \(entity.shown(entity.state)) for \(Wording.length(least))"
                return wish + Outcomes.reading + age.spoken
            }
            return needsAll || objections.count == entities.count ? objections.first : nil
        }
    }

    private func numericState(_ config: Config) -> (Scope) throws -> String? {
        let entities = entities(config)
        let test = NumericTest(config, reader: self)
        return { scope in
            try entities.first { try test.holds(for: scope.world.state(of: $0, $0.snapshot), in: scope) != true }
                .map { entity in
                    let reading = test.isAboutState ? entity.shown(entity.state) : "not"
                    return "only while \(entity.id)\(test.words)\(Outcomes.reading)\(reading)"
                }
        }
    }

    private func time(_ config: Config) -> (Scope) throws -> String? {
        let bounds = ["after", "before"].map { key in
            config.optional(key, .text).map { TimeSource($0, config, key, reader: self) }
        }
        let days = weekdays(config)
        if bounds.allSatisfy({ $0 == nil }) { config.require("weekday", example: "[sat, sun]") }
        return { scope in
            let date = scope.world.now
            let now = WallTime(date)
            guard let after = bounds[0].map(\.timeOfDay) ?? 0, let before = bounds[1].map(\.timeOfDay) ?? 86400 else {
                return "its entity holds no time"
            }
            let isBetween =
                after < before ? (after..<before).contains(now.second) : !(before..<after).contains(now.second)
            guard days.contains(now.weekday) else {
                return "only on \(Wording.days(days))\(Outcomes.reading)\(Wording.days([now.weekday]))"
            }
            guard !isBetween else { return nil }
            let hours = Wording.hours(
                after: bounds[0] == nil ? nil : Wording.clock(after),
                before: bounds[1] == nil ? nil : Wording.clock(before))
            // Seconds are shown only where the minute alone would seem to fit.
            let isClose = [after, before].contains { $0 % 60 != 0 && $0 / 60 == now.second / 60 }
            return "only \(hours)\(Outcomes.reading)\(Wording.clock(now.second - (isClose ? 0 : now.second % 60)))"
        }
    }

    private func sunlight(_ config: Config) -> (Scope) throws -> String? {
        let sun = sun(config, "condition")
        let bounds = ["after", "before"].compactMap { key in
            let offset = fixedPeriod(config, "\(key)_offset", signed: true) ?? .zero
            return config.optional(key, .word("sunrise", "sunset")).map {
                (isAfter: key == "after", isRising: $0 == "sunrise", offset: offset)
            }
        }
        if bounds.isEmpty { config.require("after", example: "sunset") }
        let spansNight = bounds.map(\.isRising) == [false, true]
        return { scope in
            let now = scope.world.now
            guard let (sunrise, sunset) = sun?.daylight(at: now) else { return "the hub does not know where it is" }
            let met = bounds.map { isAfter, isRising, offset in
                (now >= (isRising ? sunrise : sunset) + offset.seconds) == isAfter
            }
            guard spansNight ? !met.contains(true) : met.contains(false) else { return nil }
            let wishes = bounds.map { isAfter, isRising, offset in
                let time = LocalTime.text((isRising ? sunrise : sunset) + offset.seconds, format: "%R")
                return
                    "\(isAfter ? "after" : "before") \(Wording.sunEvent(isRising ? "sunrise" : "sunset", offset: offset)) (\(time))"
            }
            return
                "only \(wishes.joined(separator: spansNight ? " or " : " and "))\(Outcomes.reading)\(LocalTime.text(now, format: "%R"))"
        }
    }
}
