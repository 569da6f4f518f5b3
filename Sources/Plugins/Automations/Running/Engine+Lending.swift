import HubCore
import Signals
import Templates

/// What the triggers of other plugins' clients may take together, since all are tested before a door's.
struct LentTriggers {
    static let most = (triggers: 1000, templates: 100, eventTypes: 1000)
    /// A hundred templates of so many steps take about 20 ms.
    static let stepsOfTemplate = 1000
    /// These would show a client what only an account at the broker or a webhook's secret id may.
    static let barredKinds = ["mqtt", "signal", "webhook"]

    var triggers = 0
    var templates = 0
}

extension Engine: AutomationEngine {
    func onEvent(_ handler: @escaping (String, () -> Value) -> Void) {
        eventObservers.append(handler)
        func follow<Content: EventSignal>(_ kind: Content.Type) {
            hub.signals.on(kind, about: "+") { (signal: Content) in handler(signal.eventType) { signal.eventData } }
        }
        follow(TagScanned.self)
        follow(DeviceEvent.self)
    }

    func showSun() {
        guard hub.entities[EntityID(.sun, "sun")] == nil, let sun = Sun.atHome(in: hub) else { return }
        sun.show(on: hub.declare(.sun, "sun"), engine: self)
    }

    func listen(to given: JSON, variables: Variables, _ fire: @escaping (Value) -> Void) throws(Failure) -> () -> Void {
        let reader = Reader(hub)
        reader.lentTemplates = 0
        reader.triggerVariables = variables
        let read = world.hidingSecrets(true) {
            Result { () throws(Failure) in try Config.read(["trigger": given]) { reader.triggers($0, "trigger") } }
        }
        let triggers = try read.get()
        if let secret = reader.namedEntities.first(where: \.holdsSecret) {
            throw Failure("\(secret.id) holds a code or a password")
        }
        let templates = reader.lentTemplates ?? 0
        // A trigger counts once for each entity or type that it listens to. A dotted one may listen to a whole room.
        let count = triggers.reduce(reader.namedEntities.count + reader.eventTypeCount) {
            $0 + ($1.kind.contains(".") ? 50 : 1)
        }
        guard lent.triggers + count <= LentTriggers.most.triggers,
            lent.templates + templates <= LentTriggers.most.templates
        else {
            throw Failure(
                "all clients together may have \(LentTriggers.most.triggers) triggers and entities in them, with \(LentTriggers.most.templates) templates"
            )
        }
        lent.triggers += count
        lent.templates += templates
        return world.hidingSecrets(true) {
            let complain = { [hub] (error: any Error) in hub.complain("A client's trigger failed: \(error).") }
            let watch = Watch(self, variables: variables, complain: complain) { fire($0.variable) }
            watch.isStored = false
            watch.onCancel { [self] in
                lent.triggers -= count
                lent.templates -= templates
            }
            for trigger in triggers {
                watch.triggerIndex = trigger.index
                trigger.arm(watch)
            }
            return watch.cancel
        }
    }

    func follow(_ script: EntityID, start: () -> Reply, then finish: @escaping (Reply) -> Void) {
        var begun: Run?
        routines[script]?.onCommandedRun = { begun = $0 }
        let reply = start()
        routines[script]?.onCommandedRun = nil
        guard let run = begun else { return finish(reply) }
        func end() {
            let failure = run.failure.map {
                Reply.refused("failed", run.routine.concealing("\(script) failed: \($0)") + ".")
            }
            finish(failure ?? .ok(run.response?.json.object ?? [:]))
        }
        if run.isOver { end() } else { run.onEnd = end }
    }
}
