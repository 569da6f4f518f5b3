import HubCore
import Templates

/// The actions of the domains, as steps.
struct EntityActions {
    let engine: Engine

    private var hub: Context { engine.hub }

    /// The ids in a list, or in a text with commas.
    static func ids(in target: Value) -> [String] {
        (target.list ?? [target]).flatMap(\.text.commaSeparated).map { $0.lowercased() }
            .filter { !$0.isEmpty && $0 != "none" }
    }

    func action(named name: String) -> StepAction? {
        guard let id = EntityID(name) else { return nil }
        // `homeassistant.turn_on` takes what a light does.
        let isForAnyDomain = id.domain.word == "homeassistant"
        guard let domain = hub.entities.domains.first(where: { $0.name == (isForAnyDomain ? .light : id.domain) }),
            domain[id.name] != nil
        else { return nil }
        let keys = engine.dataKeys[domain.name] ?? Targets.keys + domain.actions.flatMap { $0.fields ?? [] }.map(\.name)
        engine.dataKeys[domain.name] = keys
        return StepAction(keys: domain[id.name]?.fields == nil ? nil : keys) { data in
            let target = data.filter { Targets.keys.contains($0.key) }.mapValues(\.json)
            guard !target.isEmpty else { throw Mistake("\(name) needs an entity_id") }
            return { run in
                let targets = Targets(of: name, in: target, among: hub.entities)
                for id in targets.unknown { run.passOver("the hub has no entity \(id.abridged(to: 60).printable)") }
                for empty in targets.empty {
                    run.passOver("\(name) has no entity for \(empty.abridged(to: 80).printable)")
                }
                for misfit in targets.entities where !misfit.isOfKind(for: id) {
                    run.passOver("\(name) does not work on \(misfit.id)")
                }
                let entities = targets.entities.filter { $0.isOfKind(for: id) }
                // A rehearsal has only stand-ins for the other automations, and those take a command.
                if name == "automation.trigger", entities.allSatisfy({ engine.routines[$0.id] != nil }) {
                    for entity in entities { try run.permit(entity) }
                    return try trigger(entities, data).last { !$0.isOver }
                }
                return try perform(id.name, on: entities, data, for: run)
            }
        }
    }

    /// Tries every entity, whatever the others answer. Returns a template entity's run that the step must wait for.
    private func perform(_ action: String, on entities: [Entity], _ data: Variables, for run: Run) throws -> Run? {
        let outer = exchange(&engine.runsOfStep, with: [])
        defer { engine.runsOfStep = outer }
        var failure: (any Error)?
        for entity in entities {
            do { try perform(action, on: entity, data, for: run) } catch { failure = failure ?? error }
        }
        if let failure { throw failure }
        return engine.runsOfStep?.last { !$0.isOver }
    }

    /// Triggers automations directly. The step must wait for the run, and a command's JSON would lose the types of the
    /// variables.
    private func trigger(_ entities: [Entity], _ data: Variables) throws -> [Run] {
        let given = try Call.merged([data["variables"] ?? .null])
        let checks = data["skip_condition"]?.asFlag == false
        return entities.compactMap {
            (engine.routines[$0.id] as? Automation)?.trigger(checkingConditions: checks, variables: given)
        }
    }

    private func perform(_ action: String, on entity: Entity, _ data: Variables, for run: Run) throws {
        if entity.id.domain == .script, action == "turn_on" || action == "toggle" && entity.state != "on",
            let script = engine.routines[entity.id]
        {
            try run.start(script, given: Call.merged([data["variables"] ?? .null]))
            return
        }
        var command = Command(
            action, data: try members(of: data, for: entity.domain[action], on: entity), from: run.origin)
        var reply = hub.commands.perform(command, on: entity)
        // A lamp that comes on in the wrong colour is better than a dark stair.
        if entity.id.domain == .light, reply.error == "malformed", !command.data.isEmpty {
            run.passOver("\(entity.id) is switched without its data: \((reply.message ?? "").dropLast())")
            command.data = [:]
            reply = hub.commands.perform(command, on: entity)
        }
        guard reply.error != nil else { return }
        let sentence = "\(entity.id) refused: \((reply.message ?? "").dropLast())"
        // Home Assistant passes over an entity that is offline.
        guard reply.error == "unavailable" else { throw Failure(sentence) }
        run.passOver(sentence)
    }

    private func members(of data: Variables, for action: Action?, on entity: Entity) throws -> [String: JSON] {
        var members = data.filter { key, _ in action?.fields?.contains { $0.name == key } ?? !Targets.keys.contains(key)
        }
        .mapValues(\.json)
        members.cutBrightness(for: entity.id.domain)
        if entity.id.domain == .timer, members["duration"] != nil, let duration = data["duration"] {
            do { members["duration"] = .number(try Period.read(duration, signed: true).seconds) } catch {
                throw Mistake("\(error)")
            }
        }
        return members
    }
}
