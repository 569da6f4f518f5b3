import HubCore
import Templates

/// A routine with triggers and conditions. Its state says whether it is switched on.
final class Automation: Routine {
    private var triggers: [Trigger] = []
    private var triggerVariables = Assignments()
    private var conditions = Condition.always
    private var watch: Watch?
    private var initialState: Bool?

    /// The kinds of its triggers. One about a device's entity counts as a state trigger.
    var triggerKinds: [String] { triggers.map { $0.kind == "device" && $0.platform != "mqtt" ? "state" : $0.kind } }

    override func read(with reader: Reader) {
        initialState = config.optional("initial_state", .flag)
        entity.state = initialState ?? (engine.switchedOff.rows[name] == nil) ? "on" : "off"
        triggerVariables = reader.assignments(config, "trigger_variables")
        try? triggerVariables.assign(to: &reader.triggerVariables, in: engine.world)
        let key = config.spelling("triggers", "trigger")
        config.require(key, example: "[{trigger: state, entity_id: cover.main}]")
        triggers = reader.triggers(config, key)
        conditions = reader.conditions(config, config.spelling("conditions", "condition"))
        _ = reader.block(config, config.spelling("actions", "action"), isRequired: true)
    }

    override func start() {
        if entity.state == "on", watch == nil { engine.world.hidingSecrets(isFromPage, during: arm) }
    }

    override func close() {
        let clauses = engine.forClauses.rows.count
        exchange(&watch, with: nil)?.cancel()
        if engine.forClauses.rows.count < clauses {
            entity.record("automation", "A trigger was dropped, as its automation has been changed.")
        }
        super.close()
    }

    override func obey(_ command: Command) {
        guard command.name == "trigger" else {
            return turn(on: command.name == "turn_on", stoppingRuns: command["stop_actions"] != false)
        }
        trigger(checkingConditions: command["skip_condition"] == false, variables: command.variables)
    }

    override func admits(_ scope: Scope, trace: Trace) -> Bool {
        guard let objection = conditions.objection(in: scope) else { return true }
        end(trace, with: concealing("not run: \(objection)"))
        return false
    }

    override func runsChanged() {}

    private func turn(on: Bool, stoppingRuns: Bool) {
        entity.state = on ? "on" : "off"
        if initialState == nil { engine.switchedOff.force(on ? nil : true, as: name) }
        if on { start() }
        guard !on else { return }
        exchange(&watch, with: nil)?.cancel()
        if stoppingRuns { stopRuns() }
    }

    @discardableResult
    func trigger(checkingConditions: Bool, variables: Variables) -> Run? {
        let given = variables.merging(["trigger": ["platform": .null]]) { own, _ in own }
        return begin(Trace("a command", at: engine.hub.now), given: { given }, checksConditions: checkingConditions)
    }

    private func arm() {
        var shared: Variables = [:]
        shared["this"] = this
        do { try triggerVariables.assign(to: &shared, in: engine.world) } catch { complain(error) }
        let watch = Watch(engine, variables: shared, key: "\(self.name).\(self.fingerprint)", complain: complain) {
            [self, shared] firing in
            func given() throws -> Variables {
                var all = shared
                if mentionsTrigger { all["trigger"] = firing.variable }
                try firing.trigger.variables.assign(to: &all, in: engine.world)
                return all
            }
            let trace = Trace(firing.detail, kind: firing.trigger.kind, at: engine.hub.now)
            engine.hub.commands.acting(for: nil) { _ = begin(trace, given: given, triggerID: firing.trigger.id) }
        }
        watch.position = { [hub] in hub.lifecycle.position }
        self.watch = watch
        for trigger in triggers {
            watch.triggerIndex = trigger.index
            trigger.arm(watch)
        }
    }
}
