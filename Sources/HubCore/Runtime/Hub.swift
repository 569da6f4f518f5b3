import FoundationEssentials

/// The way to a connected broker, real or virtual.
protocol Uplink: AnyObject {
    func subscribe(_ subscription: Bus.Subscription)
    func send(_ message: Message)
}

/// What differs between a live hub and one in virtual time.
struct Surroundings {
    let clock: any HubClock
    let log: Log
    let randomBytes: (Int) -> [UInt8]
    /// Nil where the hub may touch no device.
    var loop: EventLoop?
    var isReload = false
    var secretKey: (_ creating: Bool) throws(Failure) -> [UInt8] = { _ in Array(repeating: 0, count: KeyFile.length) }
}

/// The plugins of one configuration and what joins them. It does no input or output but through its store and uplink.
final class Hub {
    struct Hooks {
        var declared: [() -> Void] = []
        var start: [(owner: String, run: () throws -> Void)] = []
        var stop: [() -> Void] = []
        var brokerChange: [() -> Void] = []
        var clockStep: [() -> Void] = []
        var isBusy: [() -> Bool] = []
        var release: [() throws -> (topic: String, payload: String)?] = []
    }

    let settings: HubSettings
    let root: Config
    let topics: Topics
    let bus: Bus
    let store: Store
    let scheduler: Scheduler
    let surroundings: Surroundings
    let boot: Boot
    var entities = EntityRegistry()
    var hooks = Hooks()
    var controls = Controls()
    var vitals: Vitals
    /// Why it has started, and at the end why it stops.
    var occasion: Occasion
    var checks: [Check] = []
    var actions: [String: OfferedAction] = [:]
    var sharedParts: [String: AnyObject] = [:]
    private(set) var uplink: (any Uplink)?
    private(set) var isRunning = false
    private(set) var turns = 0

    private var plugins: [any Plugin] = []
    private let commits: Commits
    /// Of the event in hand.
    private var firstCause = Cause()
    private var origin: Date
    private let pastEntities: PastEntities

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
        settings = HubSettings(root)
        topics = Topics(prefix: settings.mqtt.prefix)
        pastEntities = PastEntities(store)
        bus = Bus(topics: topics, log: surroundings.log)
        scheduler = Scheduler(clock: surroundings.clock)
        boot = Boot(store: store, clock: surroundings.clock, hasBatteryClock: settings.hasBatteryClock)
        commits = Commits(store: store, scheduler: scheduler, surroundings: surroundings)
        scheduler.perform = { [unowned self] in turn($0) }

        subscribeToCommands(topics.commands, answeringAs: topics.entity(commandedOn:)) { [unowned self] message in
            entities.command(topics.entity(commandedOn: message.topic), with: message)
        }
        addOwnControls()
        for type in types {
            let sections = root.sections(for: type)
            if !sections.isEmpty { vitals.plugins.append(type.key) }
            plugins += sections.map {
                type.init($0, hub: Context(hub: self, config: $0, owner: $0 === root ? type.key : nil))
            }
        }
        for hook in exchange(&hooks.declared, with: []) { hook() }
        root.finish(entities: entities.all.map(\.id.description))
    }

    // MARK: Events from outside

    func start() {
        turn(isOldNews: true, commitsAtOnce: true) {
            boot.noteStart()
            for (owner, run) in hooks.start {
                do { try run() } catch {
                    log.write("\(owner) could not start: \(error). The rest carries on.")
                    vitals.problems[owner] = "\(owner) could not start: \(error)"
                }
            }
            if occasion == .restore { store.write(Backup.restoredMark, nil, .now) }
            pastEntities.note(entities.all.map { topics.of($0.id, "") })
            isRunning = true
            for entity in entities.all {
                entity.publishState()
                if !entity.attributes.isEmpty { entity.publishAttributes() }
            }
        }
    }

    func stop() {
        turn(commitsAtOnce: true) {
            for hook in hooks.stop.reversed() { hook() }
            store.includeLazyChanges()
            commits.outbox.append(Message(topics.status, "offline".utf8, retained: true))
        }
    }

    func brokerConnected(_ link: any Uplink) {
        // What was published while the broker was away must not reach it late.
        finishTurn()
        turn(isOldNews: true, commitsAtOnce: true) {
            uplink = link
            bus.subscriptions.forEach(subscribeAtBroker)
            for hook in hooks.brokerChange { hook() }
            bus.drain()
            let states = bus.retained.values.filter { !topics.staysInside($0.topic) }.sorted(by: \.topic)
            commits.outbox =
                commits.outbox.filter { !$0.isRetained } + pastEntities.clearings() + states + [
                    Message(topics.status, "online".utf8, retained: true)
                ]
        }
    }

    func brokerDisconnected() {
        turn {
            uplink = nil
            for hook in hooks.brokerChange { hook() }
        }
    }

    /// Carries out a command of the command line. Its changes are on disk when this returns.
    func control(_ arguments: Arguments) -> Reply {
        var reply = Reply.ok
        turn(commitsAtOnce: true) { reply = controls.answer(arguments) }
        return reply
    }

    func receive(_ message: Message, identifiers: [Int] = []) {
        guard !topics.isHubsOwn(message.topic) else { return }
        vitals.received += 1
        turn(isOldNews: message.isRetained) { bus.enqueue(message, identifiers: identifiers) }
    }

    /// Handles one event: its work, the messages that follow, one commit, and only then the effects outside.
    /// A live hub may handle further events before that commit, unless it `commitsAtOnce`.
    func turn(isOldNews: Bool = false, commitsAtOnce: Bool = false, _ work: () -> Void) {
        turns += 1
        firstCause = Cause(isOldNews: isOldNews)
        bus.cause = firstCause
        if abs(surroundings.clock.origin.timeIntervalSince(origin)) > 1 {
            origin = surroundings.clock.origin
            for hook in hooks.clockStep { hook() }
        }
        work()
        bus.drain()
        if commitsAtOnce || !commits.putOff(until: finishTurn) { finishTurn() }
    }

    private func finishTurn() {
        while true {
            commits.commit()
            for message in commits.outbox { uplink?.send(message) }
            if uplink != nil { vitals.sent += commits.outbox.count }
            commits.outbox.removeAll(keepingCapacity: true)
            if commits.actions.isEmpty { return }
            for (cause, run) in exchange(&commits.actions, with: []) {
                (firstCause, bus.cause) = (cause, cause)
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
        if !topics.staysInside(message.topic) { commits.outbox.append(message) }
    }

    /// The hub does not keep it, and so does not say it again on reconnecting.
    func publishOnce(_ message: Message) {
        var live = message
        live.isRetained = false
        bus.enqueue(live)
        if !topics.staysInside(message.topic) { commits.outbox.append(message) }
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
        publish(message)
        log.write(reason)
    }

    func keepSecret(_ topic: String) { bus.secretTopics.insert(topic) }

    func subscribe(_ filter: String, _ handler: @escaping Bus.Handler, ifUnreadable: ((Message) -> Void)? = nil) {
        bus.subscribe(filter) { message in
            do {
                try message.checkSize()
                try handler(message)
            } catch {
                ifUnreadable?(message)
                throw error
            }
        }.map(subscribeAtBroker)
    }

    func subscribeToCommands(
        _ filter: String, answeringAs entity: @escaping (String) -> EntityID, _ handler: @escaping (Message) -> Reply
    ) {
        bus.subscribe(filter) { [unowned self] message in
            // An empty payload is someone clearing the topic.
            guard !message.payload.isEmpty else { return }
            guard !message.isRetained else {
                commits.outbox.append(Message(message.topic, [], retained: true))
                let advice = "Send commands without the retain flag"
                answer(message, as: entity(message.topic), .refused("retained", "\(advice)."))
                throw Failure("it was retained, so it may be old. \(advice)")
            }
            try message.checkSize()
            answer(message, as: entity(message.topic), handler(message))
        }.map(subscribeAtBroker)
    }

    private func subscribeAtBroker(_ subscription: Bus.Subscription) {
        if !topics.isHubsOwn(subscription.filter) { uplink?.subscribe(subscription) }
    }

    private func answer(_ request: Message, as entity: EntityID, _ reply: Reply) {
        var answer = Message(topics.of(entity, "reply"), reply.json.text.utf8)
        answer.correlation = request.correlation
        publish(answer)
        switch request.replyRoute {
        case .handler(let handler): handler(reply)
        case .topic(let topic):
            // A stranger picks this topic, and must not get the hub to write to a device or to its own topics.
            guard Topics.isPublishable(topic), !topics.isHubsOwn(topic), !topics.isCommand(topic),
                !root.isClaimed(topic: topic),
                !bus.subscriptions.contains(where: { $0.filter != "#" && Topics.filter($0.filter, matches: topic) })
            else { return }
            answer = Message(topic, answer.payload)
            answer.correlation = request.correlation
            commits.outbox.append(answer)
        case nil: break
        }
    }
}

extension Message {
    fileprivate func checkSize() throws(Failure) {
        if payload.count > Limit.payloadBytes { throw Failure("it is over \(Limit.payloadBytes / 1024) KiB") }
    }
}
