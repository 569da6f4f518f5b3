import FoundationEssentials

/// Runs the real plugins with a virtual clock, broker and disk, for `hubd replay` and for tests.
package final class VirtualHub: Uplink {
    private let setup: Setup
    private let clock: VirtualClock
    private var surroundings: Surroundings
    private let database: Database
    private let output: (Date, Message) -> Void
    private(set) var hub: Hub?
    /// The claims of the hub that ran last.
    private var claims: Claims?
    private var isBrokerUp = true
    /// Whether any client of the virtual broker subscribes to a topic.
    package var hasSubscriber: (_ topic: String) -> Bool = { _ in true }

    package var now: Date { clock.origin + clock.uptime.seconds }
    package var nextDue: Duration? { hub?.scheduler.nextDue }
    package var uptime: Duration { clock.uptime }

    /// Makes a hub with empty storage, not yet started. `output` gets what it sends to the broker.
    package init(
        _ setup: Setup, at start: Date, mirrorsSignals: Bool = true, isScenario: Bool = false,
        log: @escaping (Date, String) -> Void,
        output: @escaping (Date, Message) -> Void
    ) throws(Failure) {
        self.setup = setup
        self.output = output
        clock = VirtualClock(start: start)
        database = try .inMemory()
        var generator = SeededGenerator(seed: 1)
        surroundings = Surroundings(clock: clock, log: Log(clock: clock, sink: log)) { count in
            (0..<count).map { _ in .random(in: .min ... .max, using: &generator) }
        }
        surroundings.mirrorsSignals = mirrorsSignals
        surroundings.isScenario = isScenario
    }

    /// Starts the hub unless it is running, with a changed configuration if one is given.
    package func start(with changed: Setup? = nil) throws(Failure) {
        guard hub == nil else { return }
        hub = try (changed ?? setup).makeHub(database: database, surroundings: surroundings)
        claims = hub?.claims
        hub?.start()
        if isBrokerUp { hub?.brokerConnected(self) }
        advance(to: uptime)
    }

    /// Reloads the configuration as `hubd reload` does. Returns whether that was done in place.
    @discardableResult
    package func reload(_ changed: Setup) throws(Failure) -> Bool {
        if hub?.sections?.replace(with: changed.document) == true { return true }
        hub?.occasion = .reload
        stopCleanly()
        surroundings.isReload = true
        defer { surroundings.isReload = false }
        try start(with: changed)
        return false
    }

    /// Drops the hub without stopping it, so that only what was stored lasts.
    package func cutPower() { hub = nil }

    package func stopCleanly() {
        hub?.stop()
        hub = nil
    }

    package func setBroker(up: Bool) {
        guard up != isBrokerUp else { return }
        isBrokerUp = up
        if up { hub?.brokerConnected(self) } else { hub?.brokerDisconnected() }
    }

    /// Whether the private broker would still have a message that was retained on the topic, after its restart.
    package func privateBrokerKeeps(_ topic: String) -> Bool { claims?.mayOutliveBroker(topic) ?? false }

    package func setDisk(writable: Bool) throws(Failure) { try database.execute("PRAGMA query_only = \(!writable)") }

    package func receive(_ topic: String, _ payload: [UInt8], retained: Bool) {
        if isBrokerUp { hub?.receive(Message(topic, payload, retained: retained, origin: .broker)) }
    }

    /// Commands an entity as a plugin would or, in a scenario, as a person would. Returns nil while the hub is stopped.
    package func send(_ command: String, to entity: EntityID, by actor: String) -> Reply? {
        guard let hub else { return nil }
        var reply: Reply?
        var message = Message(hub.topics.of(entity, "set"), command.utf8, origin: .local(by: actor, via: ""))
        message.extras.isAttended = surroundings.isScenario
        message.extras.replyRoute = .handler { reply = $0 }
        hub.turn { hub.publish(message) }
        return reply
    }

    /// Runs a command of the command line. Returns nil while the hub is stopped.
    package func control(_ arguments: Arguments) -> Reply? {
        var reply: Reply?
        hub?.control(arguments) { reply = $0 }
        return reply
    }

    package func entity(named id: String) -> Entity? { EntityID(id).flatMap { hub?.registry[$0] } }

    /// Has an entity take a state, as if its device had said so. Returns what is wrong with that, if anything is.
    package func pretend(_ state: String, of id: String) -> String? {
        guard let hub, let entity = entity(named: id) else { return "the hub is stopped" }
        var problem: String?
        hub.turn {
            guard entity.onPretend != nil || !entity.takesCommands else {
                problem = "give it a command, or set its sensor"
                return
            }
            do { try entity.onPretend?(state) ?? { entity.state = state }() } catch { problem = "\(error)" }
        }
        return problem
    }

    package func undergo(_ event: TimelineLine.HubEvent) throws(Failure) {
        switch event {
        case .stop, .end: cutPower()
        case .start: try start()
        case .shutDown: stopCleanly()
        case .brokerDown, .brokerUp: setBroker(up: event == .brokerUp)
        }
    }

    /// Moves the clock forward to `uptime`, and fires each timer on the way at its own time.
    package func advance(to uptime: Duration) {
        while let scheduler = hub?.scheduler, let due = scheduler.nextDue, due <= uptime {
            clock.uptime = max(clock.uptime, due)
            scheduler.fireDue()
        }
        clock.uptime = max(clock.uptime, uptime)
    }

    /// Moves the clock forward and fires no timer, so that the next `advance` fires each overdue one once.
    package func skip(to uptime: Duration) { clock.uptime = max(clock.uptime, uptime) }

    /// Sets the wall clock, and leaves the monotonic one alone.
    package func stepClock(by step: Duration) {
        clock.origin += step.seconds
        // A clock that is set while the hub is off stands for a boot, and the next setting for the time server's answer.
        clock.isSynchronized = hub != nil
        if hub == nil { clock.bootedAt = uptime }
        hub?.turn {}
    }

    func subscribe(_ filter: Bus.Filter) {}

    func unsubscribe(_ filter: Bus.Filter) {}

    func send(_ messages: [Message]) {
        for message in messages {
            output(now, message)
            guard let confirm = message.extras.onConfirmation else { continue }
            let delivery: Delivery = hasSubscriber(message.topic) ? .passedOn : .unheard
            hub?.afterCommit { confirm(delivery) }
        }
    }
}
