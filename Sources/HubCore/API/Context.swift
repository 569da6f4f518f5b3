/// All that a plugin can reach. The everyday calls are here, and the rest is in a few small objects:
///
///     let lamp = hub.declare(.light)
///     hub.signals.on(FenceReport.self, about: "home/+") { report in
///         if report.isInside { hub.send("ON", to: lamp.id, by: "porch") }
///     }
///
/// Every handler runs on the hub's one loop, so none may block. What a handler publishes is delivered after it
/// returns, and what it stores is on disk before any of its messages leaves the hub.
public final class Context {
    unowned let runtime: Hub
    let config: Config
    /// The prefix of the keys of the plugin's stored values, such as `garage.main`.
    let owner: String
    /// What to undo when a reload closes this context. Nil if no reload can close it.
    let lifetime: Lifetime?

    init(runtime: Hub, config: Config, owner: String? = nil, lifetime: Lifetime? = nil) {
        self.lifetime = lifetime
        self.owner = owner ?? config.path
        self.runtime = runtime
        self.config = config
    }

    // MARK: The parts

    /// Finds entities, and adds them while the hub runs.
    public var entities: Entities { Entities(runtime: runtime) }
    /// Carries out commands, and offers actions.
    public var commands: Commands { Commands(runtime: runtime, lifetime: lifetime) }
    /// Typed messages between plugins.
    public var signals: SignalBus { SignalBus(hub: self) }
    /// Typed values that one plugin provides and another needs.
    public var services: ServiceDirectory { ServiceDirectory(runtime: runtime) }
    /// MQTT, beyond ``subscribe(_:_:)`` and ``publish(_:_:retain:)``.
    public var broker: Broker { Broker(runtime: runtime, owner: owner, lifetime: lifetime) }
    /// The names of the hub's own topics.
    public var topics: Topics { runtime.topics }
    /// Keeps others away from the topics of a device.
    public var claims: Claims { runtime.claims }
    /// Who may use which topics at the broker.
    public var accounts: BrokerAccounts { BrokerAccounts(runtime: runtime) }
    /// Tables, and the key for secrets.
    public var storage: Storage { Storage(runtime: runtime, owner: owner) }
    /// What has happened in the house.
    public var journal: Journal { Journal(hub: self) }
    /// Rows of `hubd status`, checks of `hubd doctor`, and the hub's health.
    public var status: Status { Status(runtime: runtime, owner: owner) }
    /// Answers the plugin's own commands of the command line.
    public var commandLine: Controls { Controls(runtime: runtime) }
    /// Whether the wall clock can be trusted.
    public var clock: WallClock { WallClock(runtime: runtime, lifetime: lifetime) }
    /// Reloads, reboots and crashes.
    public var lifecycle: Lifecycle { Lifecycle(runtime: runtime, section: config.path, lifetime: lifetime) }
    /// The part of the configuration that the page can change.
    public var edits: Edits { Edits(runtime: runtime) }
    /// Work that would hold up the loop if it were done in one go.
    public var longWork: LongWork { runtime.longWork }
    /// Descriptors and threads. Nil unless ``isLive``.
    public var io: HostIO? { runtime.surroundings.loop.map { HostIO(runtime: runtime, loop: $0, owner: owner) } }

    // MARK: Entities

    /// Adds an entity to the hub, named like the plugin's instance unless `name` is given.
    ///
    /// With a `uniqueID` it keeps its history and all else that hangs on it when its name changes.
    public func declare(_ domain: EntityID.Domain, _ name: String? = nil, uniqueID: String? = nil) -> Entity {
        let id = EntityID(domain, name ?? config.name)
        config.claim("the entity id \(id)")
        if lifetime != nil, runtime.isRunning, runtime.registry.isTaken(id) {
            config.fault(nil, "another plugin has added \(id)", fix: "Choose another name")
        }
        let entity = runtime.registry.add(id, uniqueID: uniqueID ?? id.description, owner: owner)
        lifetime?.entities.append(entity)
        return entity
    }

    /// Calls `handler` with an entity's state, at the start and on each change. One that has gone is `unavailable`.
    public func watch(_ entity: EntityID, _ handler: @escaping (_ state: String) -> Void) {
        subscribe(topics.of(entity, "state")) { handler($0.payload.isEmpty ? "unavailable" : $0.text) }
    }

    /// Commands an entity with a word such as `CLOSE`, on behalf of `actor`.
    public func send(
        _ command: String, to entity: EntityID, by actor: String, reason: String? = nil,
        then handler: @escaping (Reply) -> Void = { _ in }
    ) {
        let origin = Origin.local(by: actor, via: String(owner.prefix { $0 != "." }), reason: reason)
        var message = Message(topics.of(entity, "set"), command.utf8, origin: origin)
        (message.extras.caller, message.extras.replyRoute) = (runtime.caller, .handler(handler))
        runtime.publish(message)
    }

    /// Commands an entity once the messages that are waiting have been handled. The reply also goes to the broker.
    public func send(_ command: Command, to entity: EntityID, then handler: @escaping (Reply) -> Void = { _ in }) {
        var message = Message(topics.of(entity, "set"), command.name.utf8, origin: command.origin)
        (message.extras.value, message.extras.caller, message.extras.replyRoute) = (
            command, runtime.caller, .handler(handler)
        )
        runtime.publish(message)
    }

    // MARK: Messages

    /// Calls `handler` for each message that matches an MQTT filter. If it throws, the message is logged as dropped.
    public func subscribe(_ filter: String, _ handler: @escaping (Message) throws -> Void) {
        broker.subscribe(filter, handler)
    }

    /// Sends a message to other plugins and the broker. While the broker is away only retained ones are kept for it.
    public func publish(_ topic: String, _ payload: String, retain: Bool = false) {
        runtime.publish(Message(topic, payload.utf8, retained: retain, origin: .local(by: owner)))
    }

    /// Whether the hub is connected to the broker. While it is not, messages reach only the other plugins.
    public var isBrokerConnected: Bool { runtime.uplink != nil }

    /// Calls `handler` each time the broker comes or goes.
    public func onBrokerChange(_ handler: @escaping () -> Void) { runtime.hooks.brokerChange.append(handler) }

    // MARK: The event in hand

    /// What led to the work in hand. Whatever the handler publishes or commands from now on inherits it.
    public var cause: Cause {
        get { runtime.bus.cause }
        set { runtime.bus.cause = newValue }
    }

    /// A number that differs for each message, timer or request from outside, and stays the same through all that
    /// follows from that event.
    public var eventNumber: Int { runtime.turns }

    /// Runs `action` after the messages that are already waiting. `subject` names it in the log if it is part of a loop.
    public func later(about subject: String, _ action: @escaping () -> Void) {
        runtime.bus.enqueue(about: subject, action)
    }

    /// Runs `action` when this event's changes are on disk and its messages sent.
    /// Switch real things here, if ``isLive``.
    public func afterCommit(_ action: @escaping () -> Void) { runtime.afterCommit(action) }

    // MARK: Time, storage and life

    /// The time. Use no other clock, so that tests can run in virtual time.
    public var now: Moment { runtime.now }

    /// Makes a timer that is not yet running.
    public func timer() -> HubTimer {
        let timer = HubTimer(runtime.scheduler, owner: owner)
        lifetime?.onEnd(timer.cancel)
        return timer
    }

    /// Returns random bytes. They are fit for keys in a live hub, and the same on each run in virtual time.
    public func randomBytes(_ count: Int) -> [UInt8] { runtime.surroundings.randomBytes(count) }

    /// A value that survives restarts. `name` is private to this instance of the plugin.
    public func stored<Value>(_ name: String, default initial: Value) -> Stored<Value> {
        Stored(key: "\(owner).\(name)", initial: initial, store: runtime.store)
    }

    /// Writes a sentence to the log.
    public func log(_ sentence: String) { runtime.log.write(sentence) }

    /// Logs a sentence once a minute at most, so that outside input cannot flood the log.
    public func complain(_ sentence: String) { runtime.log.complain(entities.concealingSecrets(in: sentence)) }

    /// False in a replay, a scenario, a test and `hubd doctor`, where a plugin must touch no device and no network.
    public var isLive: Bool { runtime.surroundings.loop != nil }

    /// True under `hubd test`, whose story has no devices that could answer. A driver then takes their answers as given.
    public var isScenario: Bool { runtime.surroundings.isScenario }

    /// Calls `handler` once every plugin is made, and also under `hubd check`. Look up services and entities here.
    public func onceAllDeclared(_ handler: @escaping () -> Void) { runtime.hooks.declared.append(handler) }

    /// Calls `handler` once every plugin is made. If it throws, that is logged and the other plugins carry on.
    public func onStart(_ handler: @escaping () throws -> Void) {
        runtime.hooks.start.append((owner, handler))
        // A part of a plugin may be held by this handler alone.
        if let lifetime {
            lifetime.onEnd { _ = handler }
        } else if !runtime.isRunning {
            runtime.hooks.kept.append(handler)
        }
    }

    /// Calls `handler` when a reload replaces or removes this instance of a ``ReplaceablePlugin``.
    public func onClose(_ handler: @escaping () -> Void) { lifetime?.onEnd(handler) }

    /// Calls `handler` on a clean stop, while messages can still be sent.
    public func onStop(_ handler: @escaping () -> Void) { runtime.hooks.stop.append(handler) }
}
