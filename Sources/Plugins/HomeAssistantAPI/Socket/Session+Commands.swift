import FoundationEssentials
import HubCore
import Templates

// Home Assistant's commands on the WebSocket.
extension Session {
    private var hub: Context { house.hub }

    func perform(_ type: String, _ message: JSON, id: Int, in context: Provenance) throws {
        switch type {
        case "ping": socket.send(JSON.object(["id": JSON(id), "type": "pong"]).bytes)
        case "supported_features": answer(id)
        // Node-RED's editor does not survive an error here.
        case "frontend/get_translations": answer(id, with: ["resources": [:]])
        case "get_config": answer(id, with: house.configuration(for: caller.rights))
        case "get_services": answer(id, with: .object(house.services(for: caller.rights)))
        case "get_states": holdingBack { house.states.list(for: caller.rights, then: answering(id, then: $0)) }
        case "auth/current_user":
            // Node-RED hangs up on anyone who is no administrator. The token's limits hold all the same.
            let name = JSON.string(caller.name)
            answer(
                id,
                with: [
                    "id": name, "name": name, "is_owner": .bool(caller.rights.isMaster), "is_admin": true,
                    "credentials": [], "mfa_modules": [],
                ])
        case "call_service": try callService(message, id: id, in: context)
        case "fire_event":
            try house.events.fire(message.text("event_type"), data: message.members("event_data"), for: caller)
            answer(id, with: ["context": context.json])
        case "subscribe_events":
            let wanted = message["event_type"] == .null ? "*" : try message.text("event_type")
            try subscribe(id) { .events(type: wanted == "*" ? nil : wanted) }
        case "subscribe_entities": try subscribeToEntities(EntityFilter(message), id: id)
        case "subscribe_trigger": try subscribeToTrigger(message, id: id)
        case "render_template":
            try caller.requireWholeHouse()
            try subscribe(id, weighing: message.bytes.count) {
                .template(try LiveTemplate(message, house: house) { [unowned self] in tell(id, $0.bytes) })
            }
        case "unsubscribe_events":
            guard message["subscription"].number.flatMap({ Int(exactly: $0) }).map(unsubscribe) == true else {
                throw Reply.refused("not_found", "Subscription not found.")
            }
            answer(id)
        case "history/history_during_period": try history(message, id: id)
        case "config/entity_registry/get":
            answer(id, with: try Registries(hub: hub, rights: caller.rights).entry(of: message.text("entity_id")))
        default:
            try holdingBack { done in
                guard !Registries(hub: hub, rights: caller.rights).list(type, then: answering(id, then: done)) else {
                    return
                }
                throw house.lacking(type, for: caller, error: "unknown_command", message: "Unknown command.")
            }
        }
    }

    private func answering(_ id: Int, then done: @escaping () -> Void) -> ([UInt8]) -> Void {
        { [self] in
            answer(id, bytes: $0)
            done()
        }
    }

    private func callService(_ message: JSON, id: Int, in context: Provenance) throws(Reply) {
        let action = try "\(message.text("domain")).\(message.text("service"))".lowercased()
        let data = try message.members("service_data").merging(message.members("target")) { $1 }
        let finish = try beginSlowCommand(id)
        house.call(action, data: data, for: caller) { reply in
            guard reply.error == nil else { return finish(.failure(reply)) }
            var result = ["context": context.json]
            if message["return_response"] == true { result["response"] = .object(reply.details) }
            finish(.success(JSON.object(result).bytes))
        }
    }

    private func subscribeToEntities(_ filter: EntityFilter, id: Int) throws {
        try subscribe(id, weighing: filter.weight) { .entities(filter) }
        holdingBack { done in
            hub.join(hub.entities.all, between: #"{"a":{"#, "}}") { [self] in
                $0.isPresent && filter.admits($0.id) && caller.rights.maySee($0)
                    ? house.states.latest(of: $0).compressed : nil
            } then: { [self] in
                tell(id, $0, isAheadOfHeld: true)
                done()
            }
        }
    }

    private func subscribeToTrigger(_ message: JSON, id: Int) throws {
        try caller.requireNoLimits()
        guard message["trigger"] != .null else { throw Reply.refused("malformed", "trigger is missing.") }
        let variables = try message.members("variables").mapValues(Value.init)
        func fire(_ trigger: Value) {
            let event: JSON = [
                "variables": ["trigger": house.states.json(trigger)], "context": hub.commands.provenance.json,
            ]
            tell(id, event.bytes)
        }
        try subscribe(id, weighing: message.bytes.count) {
            do throws(Failure) {
                return .trigger(cancel: try house.engine.listen(to: message["trigger"], variables: variables, fire))
            } catch { throw Reply.refused("malformed", "\(error)") }
        }
    }

    private func history(_ message: JSON, id: Int) throws(Reply) {
        let since = try Date(given: message.text("start_time"), as: "start_time") ?? hub.now.date
        let until = try Date(given: message["end_time"].string, as: "end_time") ?? hub.now.date
        let finish = try beginSlowCommand(id)
        let past = Past(since: since, until: until, rights: caller.rights, house: house, finish: finish)
        do throws(Reply) {
            try past.history(of: message["entity_ids"].words, withStart: message["include_start_time_state"] != false) {
                courses in
                let lists = courses.map { course in
                    let rows = course.changes.enumerated().map { index, change -> JSON in
                        var row = ["s": .string(change.state), "lu": change.time.seconds]
                        if index == 0 || message["minimal_response"] != true {
                            row["a"] = message["no_attributes"] == true ? [:] : course.attributes
                        }
                        return .object(row)
                    }
                    return (course.id, JSON.array(rows))
                }
                return .object(Dictionary(lists) { $1 })
            }
        } catch { finish(.failure(error)) }
    }
}
