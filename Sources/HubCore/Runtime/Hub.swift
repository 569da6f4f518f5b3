import FoundationEssentials

/// The plugins of one configuration and what joins them. It does no input or output but through its store and uplink.
final class Hub {
    struct Hooks {
        var declared: [() -> Void] = []
        var start: [(owner: String, run: () throws -> Void)] = []
        var kept: [() throws -> Void] = []
        var stop: [() -> Void] = []
        var brokerChange: [() -> Void] = []
        var sent: [([Message]) -> Void] = []
        var command: [(String, Command, Entity?) -> Void] = []
        var clockStep: [(owner: Lifetime?, run: () -> Void)] = []
        var reloaded: [() -> Void] = []
        var reloadWaits: [(clause: String, isBusy: () -> Bool)] = []
        var release: [(section: String, run: () throws -> (topic: String, payload: String)?)] = []
    }

    let settings: HubSettings
    let root: Config
    let topics: Topics
    let bus: Bus
    let store: Store
    let scheduler: Scheduler
    let surroundings: Surroundings
    let boot: Boot
    let claims: Claims
    private(set) lazy var registry = EntityRegistry(self)
    private(set) lazy var settling = Settling(self)
    private(set) lazy var longWork = LongWork(self)
    private(set) lazy var entrances = EntranceJournal(self)
    private(set) lazy var mirror = SignalMirror(self)
    private(set) lazy var instanceNames = Dictionary(root.node.entries.map { ($0.key, $0.value.entries.map(\.key)) }) {
        $1
    }
    var grants: Grants
    /// The broker's accounts, or nil unless the hub is live.
    var accounts: Accounts?
    /// What changes the files that the hub owns, or nil unless the hub is live and runs on a file.
    var editor: Editor?
    var hooks = Hooks()
    var controls = ControlTable()
    var vitals: Vitals
    /// Why the hub has started, and at the end why it stops.
    var occasion: Lifecycle.Occasion
    var checks: [Check] = []
    var credentialTables: [Credentials.Table] = []
    var offeredActions: [String: OfferedAction] = [:]
    var actionFamilies: [String: (Command, _ finish: @escaping (Reply) -> Void) -> Reply] = [:]
    var services: [ObjectIdentifier: [Any]] = [:]
    var sharedParts: [String: AnyObject] = [:]
    private(set) var uplink: (any Uplink)?
    private(set) var isRunning = false
    private(set) var turns = 0
    var lastProvenanceID = 0

    /// Who gave the commands that are being handled. It is nil between handlers, so that no reaction inherits a login's
    /// limits.
    var caller: Caller?
    /// How many entities' handlers are running, one within another.
    var commandsUnderWay = 0
    var currentRights: ((_ login: String) -> Rights?)?
    private(set) var sections: Sections?
    private let commits: Commits
    /// The cause of the event that this turn is handling.
    private var firstCause = Cause()
    private var origin: Date
    private let allExtensions: [any Extension]

    var log: Log { surroundings.log }
    var now: Moment { Moment(uptime: surroundings.clock.uptime, origin: origin) }

    /// Makes the plugins. Faults in the configuration are collected in `root`.
    init(_ document: Document, plugins types: [any Plugin.Type], store: Store, surroundings: Surroundings) {
        self.store = store
        self.surroundings = surroundings
        origin = surroundings.clock.origin
        vitals = Vitals(started: surroundings.clock.uptime)
        occasion = store.read(Backup.restoredMark) == true ? .restore : surroundings.isReload ? .reload : .ordinary
        root = Config(root: document)
        if surroundings.loop != nil { root.findings.makeLive() }
        settings = HubSettings(root, plugins: types)
        topics = Topics(prefix: settings.mqtt.prefix)
        allExtensions = types.flatMap { $0.extensions }
        claims = Claims(topics)
        grants = Grants(topics)
        bus = Bus(claims: claims, log: surroundings.log)
        scheduler = Scheduler(clock: surroundings.clock)
        boot = Boot(store: store, clock: surroundings.clock, hasBatteryClock: settings.hasBatteryClock)
        commits = Commits(store: store, scheduler: scheduler, surroundings: surroundings)
        scheduler.perform = { [unowned self] in turn($0) }

        bus.entityMessages = { [unowned self] in registry.retainedMessages(matching: $0) }
        bus.onFilterChange = { [unowned self] filter, isWanted in
            guard !topics.isHubsOwn(filter.text) else { return }
            if isWanted { uplink?.subscribe(filter) } else { uplink?.unsubscribe(filter) }
        }
        subscribeToCommands(topics.commands, answeringAs: topics.entity(of:)) { [unowned self] message in
            Dispatcher(runtime: self, isAttended: message.extras.isAttended).perform(
                message, on: topics.entity(of: message.topic))
        }
        controls.plugins = types
        sections = Sections(of: types, runtime: self)
        sections?.makeAll()
        addOwnControls()
    }

    func extensions<Kind: Extension>() -> [Kind] {
        allExtensions.compactMap { $0 as? Kind }
    }

    // MARK: Events from outside

    func start() {
        turn(isOldNews: true) {
            commitAtOnce()
            boot.noteStart()
            runStartHooks()
            if occasion == .restore { store.write(Backup.restoredMark, nil, .now) }
            isRunning = true
            registry.start()
        }
    }

    func runStartHooks() {
        for (owner, run) in exchange(&hooks.start, with: []) {
            do { try run() } catch {
                log.write("\(owner) could not start: \(error). The rest carries on.")
                vitals.problems[owner] = "\(owner) could not start: \(error)"
            }
        }
    }

    func stop() {
        turn {
            commitAtOnce()
            for hook in hooks.stop.reversed() { hook() }
            store.includeLazyChanges()
            commits.outbox.append(Message(topics.status, "offline".utf8, retained: true))
        }
    }

    func brokerConnected(_ link: any Uplink) {
        // What was published while the broker was away must not reach it late.
        finishTurn()
        turn(isOldNews: true) {
            commitAtOnce()
            uplink = link
            for filter in bus.filters { bus.onFilterChange(filter, true) }
            for hook in hooks.brokerChange { hook() }
            bus.drain()
            commits.outbox = commits.outbox.filter { !$0.isRetained } + registry.clearings()
            let kept = bus.keptTopics.map { topic in (topic: topic, messages: { [bus] in bus.kept(on: topic) }) }
            let entities = registry.all.map { entity in
                (topic: entity.outlet.stateTopic, messages: { entity.retainedMessages })
            }
            longWork.forEach(
                of: (kept + entities).sorted { $0.topic < $1.topic }, about: "the states for the broker",
                holdingMessages: true
            ) { [self] in
                commits.outbox += $0.messages().filter { !claims.staysInside($0.topic) }
            } then: { [self] in
                commits.outbox.append(Message(topics.status, "online".utf8, retained: true))
            }
        }
    }

    func brokerDisconnected() {
        turn {
            uplink = nil
            bus.forgetLatest()
            for hook in hooks.brokerChange { hook() }
        }
    }

    /// Carries out a command of the command line. Its changes are on disk before `finish` is called.
    func control(_ arguments: Arguments, then finish: @escaping (Reply) -> Void) {
        surroundings.loop?.meter.work = .other("`hubd \(arguments.command.abridged(to: 40))`")
        turn {
            controls.answer(arguments) { [self] reply in
                commitAtOnce()
                afterCommit { finish(reply) }
            }
        }
    }

    func receive(_ message: Message, identifier: Int? = nil) {
        guard !topics.isHubsOwn(message.topic) else { return }
        vitals.received += 1
        surroundings.loop?.meter.work = .message(topic: message.topic)
        turn(isOldNews: message.isRetained) { bus.enqueue(message, identifier: identifier) }
    }

    /// Handles one event: its work, the messages that follow, one commit, and only then the effects outside.
    /// A live hub may handle further events before that commit, unless the work calls `commitAtOnce`.
    func turn(isOldNews: Bool = false, _ work: () -> Void) {
        turns += 1
        firstCause = Cause(isOldNews: isOldNews)
        bus.cause = firstCause
        if abs(surroundings.clock.origin.timeIntervalSince(origin)) > 1 {
            origin = surroundings.clock.origin
            for hook in hooks.clockStep { hook.run() }
        }
        work()
        bus.drain()
        if !commits.putOff(until: finishTurn) { finishTurn() }
    }

    private func finishTurn() {
        while true {
            commits.commit()
            if !commits.outbox.isEmpty {
                uplink?.send(commits.outbox)
                for hook in hooks.sent { hook(commits.outbox) }
            }
            if uplink != nil { vitals.sent += commits.outbox.count }
            commits.outbox.removeAll(keepingCapacity: commits.outbox.count < 256)
            if commits.actions.isEmpty { return }
            for (cause, run) in exchange(&commits.actions, with: []) {
                firstCause = cause
                bus.cause = cause
                run()
            }
            bus.drain()
        }
    }

    // MARK: Services for plugins

    func afterCommit(_ action: @escaping () -> Void) { commits.actions.append((firstCause, action)) }

    func commitAtOnce() { commits.isPressing = true }

    func publish(_ message: Message) {
        bus.publish(message)
        if !claims.staysInside(message.topic) { commits.outbox.append(message) }
    }

    /// Publishes a message that the hub does not keep, and so does not send again on reconnecting.
    func publishOnce(_ message: Message) {
        bus.enqueueAsLive(message)
        if !claims.staysInside(message.topic) { commits.outbox.append(message) }
    }

    func record(_ type: String, _ reason: String, entity: EntityID?, by actor: String?, details: [String: JSON]) {
        let time = now.date
        var members = details
        members["time"] = .string(time.rfc3339)
        members["entity"] = JSON(entity?.description)
        members["reason"] = .string(reason)
        members["by"] = actor.map(JSON.string)
        let body = JSON.object(members).text
        store.append(JournalEntry(time: time, type: type, body: body))
        var message = Message(topics.event(type), body.utf8)
        message.isConfirmed = true
        _ = message.read { Result<JSON, Failure>.success(.object(members)) }
        publish(message)
        log.write(reason)
    }

    /// Sends a message to the broker alone, so that no plugin hears it.
    func sendToBroker(_ message: Message) { commits.outbox.append(message) }
}
