import FoundationEssentials
import HubCore
import Services
import Signals
import Templates

typealias Variables = [String: Value]

extension Variables {
    consuming func setting(_ name: String, to value: Value) -> Variables {
        self[name] = value
        return self
    }
}

/// What all automations, scripts and timers share: the index of triggers, the stored runs, and the limits.
final class Engine {
    /// The most template steps in one event, about a quarter of a second. A step of an automation counts as 50.
    private static let budget = 1_000_000

    let hub: Context
    let world: World
    let webhooks: Webhooks
    let scenes: Scenes
    let notices: Notices
    let triggerQueue: TriggerQueue
    let outcomes: Outcomes
    /// Hears how each run has ended, or why it has not begun.
    var onOutcome: ((Trace) -> Void)?
    var eventObservers: [(_ type: String, _ data: () -> Value) -> Void] = []
    var lent = LentTriggers()
    let refreshers: Refreshers
    let calendars: Calendars
    var macros: MacroFiles?
    let runs: SealedTable<Run.Saved>
    let forClauses: SealedTable<ForClause.Saved>
    let switchedOff: StoredTable<Bool>
    let lastTriggered: StoredTable<Date>
    let changedAt: StoredTable<StateAge.Saved>
    let templateStates: StoredTable<String>
    /// The attributes of template entities that nothing would bring back after a restart, as JSON.
    let templateAttributes: StoredTable<String>
    private(set) lazy var meanings = Meaning.all
    /// The runs that template entities have begun in obeying the current step, which must wait for them.
    var runsOfStep: [Run]?
    private(set) var routines: [EntityID: Routine] = [:]
    /// Whether retained states have had time to arrive.
    private(set) var isSettled = false
    let started = Channel<Void>()
    let stopping = Channel<Void>()
    /// How many reloads have replaced sections in place.
    private(set) var reloads = 0
    var onClockStep = Handlers()
    var whenSettled = Handlers()
    var onReload = Handlers()
    /// Called soon after entities have come or gone, or have changed their room.
    var onNewMembers = Handlers()
    /// Whether anything reads `last_triggered`, which is otherwise not worth storing.
    var keepsLastTriggered = false
    /// The stored `for` clauses that no trigger has taken up yet.
    var unclaimedClauses: Set<String>
    /// The keys that the data of each domain's actions may hold. A templated step asks for them at each run.
    var dataKeys: [EntityID.Domain: [String]] = [:]
    private(set) var ages: [EntityID: StateAge] = [:]
    /// Parsed templates, by their source, so that a template that an alias repeats is parsed once.
    var templates: [String: Template] = [:]

    /// The ids and names of the rooms, as slugs. They are gathered once for all steps of a configuration.
    var roomIDs: Set<String> {
        let ids = knownRoomIDs ?? Set(hub.entities.areas.flatMap { [$0.id, $0.name.slug ?? $0.name] })
        knownRoomIDs = ids
        return ids
    }

    private var knownRoomIDs: Set<String>?
    private var unstartedTemplates: [() -> Void] = []
    /// Work that arms triggers. It waits until every derived entity has its state, since a trigger notes how things
    /// stand when it is armed.
    private var unarmed: [() -> Void] = []
    private var isStartDue = true
    /// The routines that the current reload has closed, by their unique ids and by their names.
    private var closed: [String: Routine] = [:]
    var changes: [EntityID: Channel<Entity.Change>] = [:]
    var messages: [String: (channel: Channel<Message>, subscription: Subscription, users: Int)] = [:]
    var events: [String: Channel<Value>] = [:]
    private var lastRunID: Int
    private var turn = 0
    private var effort = Effort()

    // All triggers of a kind share one channel, so that a step which begins to wait does not hear what set off its run.
    private(set) lazy var presses = channel(for: DeviceTriggered.self) { press, _ in press }
    private(set) lazy var scans = channel(for: TagScanned.self) { [hub] scan, reader in
        // A scan is an event, and so the parent of the runs that it sets off.
        hub.cause.provenance = hub.commands.provenance
        return (scan: scan, reader: String(reader))
    }

    static func shared(in hub: Context) -> Engine { hub.services.shared("automations", Engine.init) }

    private init(hub: Context) {
        self.hub = hub
        world = World(hub: hub)
        webhooks = Webhooks(hub: hub)
        scenes = Scenes(hub: hub)
        notices = Notices(hub: hub)
        refreshers = .shared(in: hub)
        calendars = .shared(in: hub)
        runs = SealedTable("runs", subject: "A waiting run", hub: hub)
        forClauses = SealedTable("holds", subject: "A trigger that counts its time", hub: hub)
        changedAt = hub.storage.table("changed")
        switchedOff = hub.storage.table("off")
        lastTriggered = hub.storage.table("triggered")
        templateStates = hub.storage.table("template")
        templateAttributes = hub.storage.table("template_attributes")
        triggerQueue = TriggerQueue(hub: hub)
        outcomes = Outcomes(hub: hub)
        unclaimedClauses = Set(forClauses.names)
        lastRunID = runs.names.compactMap { Int($0) }.max() ?? 0
        hub.entities.onRename { [self] renames in
            switchedOff.follow(renames)
            lastTriggered.follow(renames)
            changedAt.follow(renames)
            templateStates.follow(renames)
            templateAttributes.follow(renames)
        }
        followMembers()
        hub.status.addRows(to: "automations") { [self] in Awaited.rows(for: inOrder, among: hub.entities) }
        hub.lifecycle.onReloadInPlace { [self] in
            reloads += 1
            closed = [:]
            hub.later(about: "automations", finishReload)
        }
        hub.onStart { [self] in hub.later(about: "automations", start) }
        hub.onStop { [self] in if hub.lifecycle.occasion != .reload { stopping.tell(()) } }
        hub.clock.onStep { [self] in for handler in onClockStep.inOrder { handler() } }
        TraceReport(engine: self).register()
        FormRoutes(engine: self).all.forEach(hub.services.provide)
        hub.services.provide(EventListeners { [self] in events.mapValues(\.listenerCount).filter { $0.value > 0 } })
        hub.journal.onEntryAsEvent { [self] type, data in events[type]?.tell(Value(data())) }
    }

    func add(_ routine: Routine) {
        routines[routine.id] = routine
        let identity =
            "\(routine.entity.id.domain.word) \(routine.entity.uniqueID)\(routine.id.name.drop { $0 != ":" })"
        (closed[identity] ?? closed[routine.name]).map(routine.succeed)
        whenArming(routine.start)
        hub.onceAllDeclared(routine.read)
        routine.hub.onClose { [self] in
            routines[routine.id] = nil
            for key in [identity, routine.name] { closed[key] = routine }
            routine.close()
        }
        if routine.whyDisabled == nil { scenes.expectThoseCreated(in: routine.config.node) }
    }

    /// Runs `work` at the start or the reload that brings its section, before automations are armed.
    func whenStarting(_ work: @escaping () -> Void) {
        unstartedTemplates.append(work)
        startSoon()
    }

    func whenArming(_ work: @escaping () -> Void) {
        unarmed.append(work)
        startSoon()
    }

    var inOrder: [Routine] {
        routines.values.map { ($0.hub.lifecycle.position, $0) }.sorted { $0.0 < $1.0 }.map(\.1)
    }

    func keepAge(of entity: Entity) { if ages[entity.id] == nil { ages[entity.id] = StateAge(entity, engine: self) } }

    func newRunID() -> Int {
        lastRunID += 1
        return lastRunID
    }

    var isOverBudget: Bool { turn == hub.eventNumber && world.steps > Self.budget }

    /// Counts one step. It throws once this event has had its share of the loop.
    func spendStep() throws {
        _ = currentEffort()
        world.steps += 50
        if world.steps > Self.budget { throw Runaway() }
    }

    /// The steps of one event and of all that follow it after very short waits. While it is the current one,
    /// `world.steps` has its count.
    final class Effort {
        fileprivate var steps = 0
    }

    func currentEffort() -> Effort {
        if turn != hub.eventNumber { resume(Effort()) }
        return effort
    }

    func resume(_ next: Effort) {
        effort.steps = world.steps
        (effort, turn, world.steps) = (next, hub.eventNumber, next.steps)
    }

    struct Runaway: Error, CustomStringConvertible {
        let description = "it goes on and on without waiting"
    }

    // MARK: Starting

    private func startSoon() {
        if !exchange(&isStartDue, with: true) { hub.onStart { [self] in hub.later(about: "automations", startNew) } }
    }

    private func startNew() {
        isStartDue = false
        // These caches serve only to read the configuration, and a reload must see the files as they are then.
        templates = [:]
        macros = nil
        knownRoomIDs = nil
        for start in exchange(&unstartedTemplates, with: []) { start() }
    }

    private func armNew() {
        hub.entities.settle()
        for arm in exchange(&unarmed, with: []) { arm() }
    }

    private func finishReload() {
        for handler in onReload.inOrder { handler() }
        armNew()
        for handler in onNewMembers.inOrder { handler() }
    }

    /// A gateway announces hundreds of entities in a row, so the handlers hear of them together.
    private func followMembers() {
        let gathering = hub.timer()
        var isDue = false
        func gather(_: Entity) {
            guard !onNewMembers.isEmpty, !exchange(&isDue, with: true) else { return }
            gathering.start(after: .milliseconds(200)) { [self] in
                isDue = false
                hub.cause.isOldNews = true
                hub.longWork.forEach(of: onNewMembers.owners, about: "new entities") { [self] in onNewMembers[$0]?() }
            }
        }
        hub.entities.onAdd(gather)
        hub.entities.onRemove(gather)
    }

    private func start() {
        runs.open()
        forClauses.open()
        startNew()
        armNew()
        let restored = runs.rows.compactMap { key, saved in Int(key).map { (id: $0, saved: saved) } }.sorted(by: \.id)
            .compactMap { id, saved in
                if let run = EntityID(saved.routine).flatMap({ routines[$0] })?.restore(saved, id: id) { return run }
                runs.force(nil, as: "\(id)")
                hub.journal.record(
                    "automation", "A waiting run of \(saved.routine) was dropped, as it has been changed.", by: nil)
                return nil as Run?
            }
        for run in restored { run.resume(among: restored) }
        for key in exchange(&unclaimedClauses, with: []).sorted() {
            let detail = forClauses.rows[key]?.detail ?? ""
            hub.journal.record(
                "automation", "A trigger was dropped, as its automation has been changed: \(detail).", by: nil)
            forClauses.force(nil, as: key)
        }

        let settling = hub.timer()
        func settle() {
            guard !hub.broker.isCatchingUp else { return settling.start(after: .milliseconds(100), settle) }
            isSettled = true
            for handler in exchange(&whenSettled, with: Handlers()).inOrder { handler() }
            if hub.lifecycle.occasion != .reload { started.tell(()) }
        }
        settling.start(after: .seconds(10), settle)
        hub.onBrokerChange { [self] in
            if hub.isBrokerConnected, !isSettled { settling.start(after: .seconds(1), settle) }
        }
    }
}
