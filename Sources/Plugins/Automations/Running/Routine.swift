import FoundationEssentials
import HubCore
import Templates

/// Steps and the rule for running them more than once at a time: a script, or the working part of an automation.
class Routine {
    let entity: Entity
    unowned let engine: Engine
    let config: Config
    /// The context of the routine's own section.
    let hub: Context
    /// Lists of steps, in the order in which they end in the file. The last is the routine's own.
    private(set) var blocks: [[Step]] = []
    private(set) var variables = Assignments()
    private(set) var usesVariables = false
    private var mentionsThis = false
    private var mentionsContext = false
    private(set) var mentionsTrigger = false
    private(set) var namedEntities: [Entity] = []
    private(set) var runs: [Run] = []
    private(set) var traces: [Trace] = []
    private(set) lazy var fingerprint = config.node.fingerprint(ignoring: "description")
    /// The entity's id. For the steps of a template entity, a colon and their key follow it.
    let id: EntityID
    let name: String
    /// Why the routine is disabled. Such a routine needs something that the hub lacks, so it is neither read nor run.
    let whyDisabled: String?

    /// Whether the page has made the routine, whose templates then see no secret.
    let isFromPage: Bool

    /// Hears of the run that the next command begins.
    var onCommandedRun: ((Run?) -> Void)?

    private let mode: String
    private let mostRuns: Int
    private let isQuietWhenFull: Bool
    private var lastTriggered: Date?
    /// The trigger queue's number for the news that set off the latest run.
    private var lastNews = 0
    private var lastProvenance = Provenance.unknown
    /// When each sentence was last put in the journal, for as long as that keeps it out.
    private var journalled: [String: Duration] = [:]

    /// Makes the routine for the steps under one key of a template entity.
    init(stepsUnder key: String, of entity: Entity, _ config: Config, hub: Context) {
        self.entity = entity
        self.config = config
        self.hub = hub
        engine = Engine.shared(in: hub)
        id = EntityID(entity.id.domain, "\(entity.id.name):\(key)")
        name = id.description
        whyDisabled = nil
        isFromPage = false
        mode = "single"
        mostRuns = 1
        isQuietWhenFull = false
    }

    init(_ entity: Entity, _ config: Config, hub: Context) {
        id = entity.id
        self.entity = entity
        self.config = config
        self.hub = hub
        engine = Engine.shared(in: hub)
        name = entity.id.description
        isFromPage = config.isFromPage
        whyDisabled = config.optional("disabled", .text)
        let config = whyDisabled == nil ? config : config.standIn([])
        entity.attributes["disabled"] = whyDisabled.map { .string($0.printable) }
        mode = config.value("mode", .word("single", "restart", "queued", "parallel"), default: "single")
        mostRuns = config.value("max", .integer(1...10_000), default: 10)
        isQuietWhenFull = config.optional("max_exceeded", .text)?.lowercased() == "silent"
        _ = (config.raw("description"), config.raw("note"))
        config.passOver("icon", "trace", "hide_entity")
        entity.state = "off"
        // The broker needs `trust_broker`, since the steps may open a door, for which it would otherwise need a PIN.
        if !config.value("trust_broker", .flag, default: false) {
            entity.limitBroker(
                to: [],
                otherwise: .refused(
                    "not_allowed", "\(name) takes commands from the broker only with trust_broker: true."))
        }
        engine.world.privateAttributes[entity.id] = { [unowned self] in
            [
                "last_triggered": JSON(lastTriggered?.rfc3339), "mode": .string(mode),
                "current": .number(Double(runs.count)),
            ]
        }
        entity.onAction { [unowned self] in
            if let whyDisabled, $0.name != "turn_off" {
                return .refused("disabled", "\(name) is disabled: \(whyDisabled.printable).")
            }
            obey($0)
            return .ok
        }
    }

    /// The variable `this`. An automation's has the context of its last run, by which it knows its own doing.
    final var this: Value? {
        guard mentionsThis, var state = engine.world.state(of: entity.id.description) else { return nil }
        if id == entity.id { state.provenance = lastProvenance }
        return .state(state)
    }

    /// The first entity that the routine names, and that the hub does not have.
    final var awaited: EntityID? { namedEntities.first { !$0.isPresent }?.id }

    /// Reads the steps, once all entities are known.
    final func read() {
        lastTriggered = lastTriggered ?? engine.lastTriggered.rows[name]
        // `use_blueprint` is left only if the blueprint could not be used, which has been reported.
        guard whyDisabled == nil, config.node["use_blueprint"] == nil else { return }
        let reader = Reader(hub)
        variables = reader.assignments(config, "variables")
        read(with: reader)
        mentionsThis = reader.mentionsThis
        mentionsTrigger = reader.mentionsTrigger
        mentionsContext = reader.mentionsContext
        namedEntities = reader.namedEntities
        if isFromPage, let secret = namedEntities.first(where: \.isSecret) {
            config.fault(
                nil, "the page cannot use \(secret.id), which holds a code or a password",
                fix: "Write this in the configuration instead")
        }
        (blocks, usesVariables) = (reader.blocks, reader.usesVariables || !variables.isEmpty)
    }

    func read(with reader: Reader) { _ = reader.block(config, "sequence", isRequired: true) }

    func start() {}

    /// Ends the routine's runs, since a reload replaces or removes it.
    func close() {
        for run in runs.reversed() {
            entity.record("automation", "A waiting run of \(name) was dropped, as it has been changed.")
            run.finish("dropped, as it has been changed", failure: Failure("\(name) has been changed"))
        }
        engine.world.privateAttributes[id] = nil
    }

    /// Takes over the traces and `last_triggered` of the routine that this one replaces in a reload.
    final func succeed(_ earlier: Routine) {
        traces = earlier.traces
        lastTriggered = earlier.lastTriggered
    }

    func obey(_ command: Command) {
        guard command.name == "turn_on" else { return stopRuns() }
        let observer = exchange(&onCommandedRun, with: nil)
        let run = begin(Trace("a command", at: engine.hub.now), given: { command.variables })
        observer?(run)
    }

    /// Whether the routine's conditions hold.
    func admits(_ scope: Scope, trace: Trace) -> Bool { true }

    func didFinish(_ run: Run) {}

    func runsChanged() { entity.state = runs.isEmpty ? "off" : "on" }

    // MARK: Runs

    /// Starts a run if the conditions and the mode allow it, and takes it as far as it goes without waiting.
    @discardableResult
    final func begin(
        _ trace: Trace, given: () throws -> Variables, triggerID: String? = nil, actor: String? = nil,
        checksConditions: Bool = true
    ) -> Run? {
        engine.world.hidingSecrets(isFromPage) {
            beginRun(trace, given: given, triggerID: triggerID, actor: actor, checksConditions: checksConditions)
        }
    }

    private func beginRun(
        _ trace: Trace, given: () throws -> Variables, triggerID: String?, actor: String?, checksConditions: Bool
    ) -> Run? {
        keep(trace)
        if let whyDisabled {
            end(trace, with: "not run: it is disabled")
            complain(Failure("it is disabled: \(whyDisabled.printable)"))
            return nil
        }
        if let circle = engine.hub.cause.circle(through: name) {
            raiseAlarm("\(name) was stopped: these set each other off without end: \(circle).")
            end(trace, with: "stopped, as part of an endless loop")
            return nil
        }
        var scope = Scope(world: engine.world, triggerID: triggerID)
        let provenance = self is Automation ? engine.hub.commands.provenanceOfNewRun() : engine.hub.commands.provenance
        do {
            try engine.spendStep()
            if usesVariables {
                scope.variables = try given()
                scope.variables["this"] = this
                if mentionsContext { scope.variables["context"] = Value(provenance) }
                try variables.assign(to: &scope.variables, in: engine.world, keepingGiven: true)
            }
        } catch {
            end(trace, with: concealing("failed: \(error)"))
            complain(error)
            return nil
        }
        guard !checksConditions || admits(scope, trace: trace), hasRoom(trace, isTriggered: triggerID != nil) else {
            return nil
        }
        if triggerID != nil { lastNews = engine.triggerQueue.newsInHand }
        if mode == "restart" { stopRuns() }
        lastTriggered = engine.hub.now.date
        if engine.keepsLastTriggered { engine.lastTriggered.force(lastTriggered, as: name, lazily: true) }
        let run = Run(self, scope: scope, actor: actor ?? name, caller: engine.hub.commands.caller, trace: trace)
        run.provenance = provenance
        lastProvenance = provenance
        if id == entity.id {
            engine.fire(
                event: id.domain == .script ? "script_started" : "automation_triggered",
                data: ["name": .string(entity.label), "entity_id": .string(name)])
        }
        runs.append(run)
        runsChanged()
        if mode == "queued", runs.count > 1 {
            run.save()
        } else if triggerID == nil {
            run.start()
        } else {
            engine.triggerQueue.whenFree(run.start)
        }
        return run
    }

    /// Restores a stored run. Returns nil if the routine's steps have changed since the run was stored.
    final func restore(_ saved: Run.Saved, id: Int) -> Run? {
        guard saved.fingerprint == fingerprint else { return nil }
        let run = Run(self, saved: saved, id: id, trace: Trace("a restart, with the run under way", at: engine.hub.now))
        keep(run.trace)
        runs.append(run)
        runsChanged()
        return run
    }

    final func ended(_ run: Run) {
        runs.removeAll { $0 === run }
        didFinish(run)
        runsChanged()
        // The next run starts after the commit. Starting it here would make the stack as deep as the queue is long.
        if mode == "queued", !runs.isEmpty { engine.hub.afterCommit { self.runs.first?.startFromQueue() } }
    }

    final func end(_ trace: Trace, with result: String) {
        trace.end = result
        guard id == entity.id else { return }
        engine.outcomes.note(
            trace.account, of: entity, cause: trace.cause, startedAt: hub.now.date(atUptime: trace.start))
        engine.onOutcome?(trace)
    }

    final func stopRuns() { for run in runs.reversed() { run.finish("stopped from outside") } }

    final func complain(_ error: any Error) {
        if error is Engine.Runaway { return raiseAlarm("\(name) was stopped: \(error).") }
        engine.hub.complain(concealing("\(name) failed: \(error)") + ".")
    }

    /// Tells the journal of a step that has not done its work.
    final func report(_ problem: String) { raiseAlarm(concealing("\(name) \(problem)").abridged(to: 1000) + ".") }

    /// Hides secrets in an outcome. An error quotes the value at fault, which a template may have made of a secret.
    final func concealing(_ outcome: String) -> String {
        guard !outcome.isEmpty else { return outcome }
        let sentence = engine.hub.entities.concealingSecrets(in: outcome)
        guard sentence.includes("failed: "), let failure = sentence.firstRange(of: "failed: "),
            let first = sentence[failure.upperBound...].firstIndex(where: "'\"".contains),
            let last = sentence.lastIndex(where: "'\"".contains), namedEntities.contains(where: \.holdsSecret)
        else { return sentence }
        return "\(sentence[..<first])\(Entity.hiddenState)\(sentence[sentence.index(after: last)...])"
    }

    private func hasRoom(_ trace: Trace, isTriggered: Bool) -> Bool {
        // Two triggers that hear one message fire together, however soon the first one's run is over.
        let hasJustRun = isTriggered && lastNews != 0 && lastNews == engine.triggerQueue.newsInHand && runs.isEmpty
        guard mode != "restart", runs.count + (hasJustRun ? 1 : 0) >= (mode == "single" ? 1 : mostRuns) else {
            return true
        }
        end(trace, with: "not run: it is already running, and its mode is \(mode)")
        if !isQuietWhenFull { engine.hub.complain("\(name) was \(trace.end ?? "").") }
        return false
    }

    /// Records each sentence once a minute at most, and five in all, since the journal's event may itself be a trigger.
    private func raiseAlarm(_ sentence: String) {
        let now = engine.hub.now.uptime
        journalled = journalled.filter { now < $0.value + .seconds(60) }
        guard journalled.count < 5, journalled[sentence] == nil else { return }
        journalled[sentence] = now
        entity.record("automation", sentence)
    }

    private func keep(_ trace: Trace) {
        if traces.count == Trace.kept { traces.removeFirst() }
        traces.append(trace)
    }
}
