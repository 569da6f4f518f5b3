import HubCore
import Templates

/// Home Assistant's actions on entities, as the commands that those take.
struct EntityActions {
    private static let switching = ["turn_on": "ON", "turn_off": "OFF", "toggle": "TOGGLE"]
    private static let commands: [String: [String: String]] = [
        "cover": ["open_cover": "OPEN", "close_cover": "CLOSE", "stop_cover": "STOP", "toggle": "TOGGLE"],
        "light": switching, "switch": switching, "input_boolean": switching, "script": switching,
        "homeassistant": switching,
        "automation": switching.merging(["trigger": "TRIGGER"]) { $1 },
        "button": ["press": "PRESS"], "number": ["set_value": ""],
        "timer": ["start": "START", "change": "CHANGE", "pause": "PAUSE", "cancel": "CANCEL", "finish": "FINISH"],
    ]
    /// As in Home Assistant, a light passes over what it cannot do.
    private static let lightKeys = [
        "brightness", "brightness_pct", "transition", "flash", "effect", "color_name", "color_temp",
        "color_temp_kelvin",
        "kelvin", "rgb_color", "rgbw_color", "rgbww_color", "hs_color", "xy_color", "white", "profile",
    ]
    private static let dataKeys = [
        "light": lightKeys, "homeassistant": lightKeys, "number": ["value"], "timer": ["duration"],
        "script": ["variables"],
        "automation": ["skip_condition", "stop_actions", "variables"],
    ]

    static var names: [String] { commands.flatMap { domain, actions in actions.keys.map { "\(domain).\($0)" } } }

    let engine: Engine

    /// The ids in a list, or in a text with commas.
    static func ids(in target: Value) -> [String] {
        (target.list ?? [target]).flatMap { $0.text.split(separator: ",") }.map { $0.trimmed.lowercased() }
            .filter { !$0.isEmpty && $0 != "none" }
    }

    func action(named name: String) -> Action? {
        guard let id = EntityID(name), let command = Self.commands[id.domain.word]?[id.name] else { return nil }
        return Action(keys: ["entity_id"] + (Self.dataKeys[id.domain.word] ?? [])) { data in
            guard let target = data["entity_id"] else { throw Mistake("\(name) needs an entity_id") }
            let ids = Self.ids(in: target)
            if let other = ids.compactMap(EntityID.init).first(where: { !Self.applies(id, to: $0) }),
                engine.hub.entity(other) != nil
            {
                throw Mistake("\(name) does not work on \(other)")
            }
            return { run in
                let all = ids == ["all"] ? engine.hub.entities.filter { $0.id.domain == id.domain } : []
                let entities = all + ids.filter { $0 != "all" }.compactMap { find($0, for: run) }
                guard command != "TRIGGER" else { return try trigger(entities, data).last { !$0.isOver } }
                for entity in entities { try perform(command, on: entity, data, for: run) }
                return nil
            }
        }
    }

    private static func applies(_ action: EntityID, to entity: EntityID) -> Bool {
        action.domain == entity.domain
            || action.domain.word == "homeassistant" && commands[entity.domain.word]?[action.name] != nil
    }

    private func find(_ id: String, for run: Run) -> Entity? {
        let entity = EntityID(id).flatMap(engine.hub.entity)
        if entity == nil {
            engine.hub.complain("\(run.routine.name) passed over \(id.abridged(to: 60)), which the hub does not have.")
        }
        return entity
    }

    private func trigger(_ entities: [Entity], _ data: Variables) throws -> [Run] {
        let (given, checks) = (try Call.merged([data["variables"] ?? .null]), data["skip_condition"]?.asFlag == false)
        return entities.compactMap {
            (engine.routines[$0.id] as? Automation)?.trigger(checkingConditions: checks, variables: given)
        }
    }

    private func perform(_ word: String, on entity: Entity, _ data: Variables, for run: Run) throws {
        // The door's own toggle knows about stopping.
        let command = word == "TOGGLE" && entity.id.domain != .cover ? entity.state == "on" ? "OFF" : "ON" : word
        let given = try Call.merged([data["variables"] ?? .null])
        let routine = engine.routines[entity.id]
        switch (entity.id.domain, command) {
        case (.automation, "OFF"):
            (routine as? Automation)?.turn(on: false, stoppingRuns: data["stop_actions"]?.asFlag != false)
        case (.script, "ON"): _ = routine.map { run.start($0, given: given) }
        case (.cover, "OPEN") where engine.hub.cause.isDoubtful, (.cover, "TOGGLE") where engine.hub.cause.isDoubtful:
            let clock = engine.hub.isClockUnset ? "a clock that no time server has set since the boot, " : ""
            let reason =
                "\(entity.id) was not moved for \(run.actor): the run follows from \(clock)a restart, a retained message or an unknown state"
            entity.record("door_problem", "\(reason).", by: run.actor, details: ["problem": "doubtful_cause"])
            throw Failure(reason)
        case (.light, "ON"):
            let percent = data["brightness_pct"]?.asNumber ?? data["brightness"]?.asNumber.map { $0 / 2.55 }
            guard let percent, (0...100.1).contains(percent) else { return try send("ON", to: entity, for: run) }
            // One that does not dim refuses a number.
            if percent == 0 || entity.obey("\(max(1, Int(percent.rounded())))", from: run.origin).error != nil {
                try send(percent == 0 ? "OFF" : "ON", to: entity, for: run)
            }
        case (.number, _): try send(data["value"]?.text ?? "", to: entity, for: run)
        case (.timer, _):
            let length: Duration?
            do { length = try data["duration"].map { try Period.read($0, signed: true) } } catch {
                throw Mistake("\(error)")
            }
            try send(command + (length.map { " \($0.seconds)" } ?? ""), to: entity, for: run)
        default: try send(command, to: entity, for: run)
        }
    }

    private func send(_ command: String, to entity: Entity, for run: Run) throws {
        let reply = entity.obey(command, from: run.origin)
        guard reply.error != nil else { return }
        let sentence = "\(entity.id) refused: \((reply.message ?? "").dropLast())"
        // Home Assistant passes over an entity that is offline.
        guard reply.error == "unavailable" else { throw Failure(sentence) }
        engine.hub.complain("For \(run.routine.name), \(sentence).")
    }
}
