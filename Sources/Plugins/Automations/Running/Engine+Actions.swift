import HubCore
import Templates

// The actions by name.
extension Engine {
    var actionNames: [String] {
        hub.commands.names + ["mqtt.publish"] + Self.noteActions
    }

    private static let noteActions = ["logbook.log", "system_log.write"]

    func action(named name: String) -> StepAction? {
        if name == "mqtt.publish" {
            return StepAction(keys: ["topic", "payload", "payload_template", "qos", "retain"], prepare: publish)
        }
        if Self.noteActions.contains(name) { return note }
        if let id = EntityID(name), id.domain == .script, routines[id] != nil {
            // A reload may have replaced the script by the time of the step.
            return StepAction(keys: nil) { data in
                { run in try run.engine.routines[id].flatMap { try run.start($0, given: data) } }
            }
        }
        if let offered = hub.commands.offered(name) {
            return StepAction(keys: offered.fields?.map(\.name)) { [hub] data in
                { run in
                    var members = data.mapValues(\.json)
                    // Data that one template gives as a whole can hold a number where text is wanted.
                    for (key, value) in data where Call.textKeys.contains(key) && value.asNumber != nil {
                        members[key] = .string(value.text)
                    }
                    let job = Job()
                    hub.commands.call(name, data: members, from: run.origin) { job.reply = $0 }
                    return job
                }
            }
        }
        return EntityActions(engine: self).action(named: name)
    }

    private var note: StepAction {
        StepAction(keys: ["message", "title", "name", "entity_id", "domain", "notification_id", "level", "logger"]) {
            data in
            guard let message = data["message"]?.text else { throw Mistake("the message is missing") }
            let text = ((data["title"] ?? data["name"]).map { "\($0.text): " } ?? "") + message
            return { run in
                run.routine.entity.record("note", text.abridged(to: 1000), by: run.actor)
                return nil
            }
        }
    }

    private func publish(_ data: Variables) throws -> Call.Work {
        guard let topic = data["topic"]?.text, Topics.isPublishable(topic) else {
            throw Mistake("it needs a topic, without + or # or a leading $")
        }
        let trespass = Mistake(
            "\(topic.abridged(to: 60)) belongs to the hub or to one of its devices or phones, whose rules this would get round"
        )
        guard !hub.claims.isReserved(topic: topic) else { throw trespass }
        let content = data["payload"] ?? data["payload_template"] ?? .null
        let payload =
            content == .null ? "" : content.pairs != nil || content.list != nil ? content.jsonText() : content.text
        let retain = data["retain"]?.asFlag == true
        let isConfirmed = data["qos"]?.asNumber ?? 0 > 0
        return { [hub] run in
            do throws(Reply) { try hub.commands.permit(publishingOn: topic) } catch {
                throw Failure(
                    "\(run.caller?.name ?? run.actor) may not publish messages there: \((error.message ?? "").dropLast())"
                )
            }
            // The topic is checked at each run too, since a gateway can say at any time that a relay has joined a
            // group.
            guard hub.claims.device(reachedBy: topic) == nil,
                hub.claims.device(reachedBy: topic, payload: payload) == nil
            else { throw trespass }
            hub.broker.forward(topic, payload, retain: retain, confirmed: isConfirmed, from: .local(by: run.actor))
            return nil
        }
    }
}

extension Run {
    @discardableResult
    func start(_ script: Routine, given: Variables) throws -> Run? {
        try permit(script.entity)
        return script.begin(Trace(routine.name, at: engine.hub.now), given: { given }, actor: actor)
    }

    /// Asks the hub to permit a step that runs a routine without a command.
    func permit(_ entity: Entity) throws(Failure) {
        do { try engine.hub.commands.permit(entity) } catch {
            throw Failure("\(caller?.name ?? actor) may not run \(entity.id)")
        }
    }
}
