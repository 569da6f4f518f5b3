import FoundationEssentials

/// All that a plugin can reach: entities, messages, time and storage.
///
/// Every handler runs on the hub's one loop, so none may block. What a handler publishes is delivered after it
/// returns, and what it stores is on disk before any of its messages leaves the hub.
public final class Context {
    unowned let hub: Hub
    let config: Config
    /// The start of the keys of its stored values, such as `garage.main`.
    let owner: String

    init(hub: Hub, config: Config, owner: String? = nil) {
        self.owner = owner ?? config.path
        self.hub = hub
        self.config = config
    }

    // MARK: Entities

    /// Adds an entity to the hub, named like the plugin's instance unless `name` is given.
    public func declare(_ domain: EntityID.Domain, _ name: String? = nil) -> Entity {
        let entity = Entity(EntityID(domain, name ?? config.name), hub: hub)
        config.claim("the entity id \(entity.id)")
        hub.entities.add(entity)
        return entity
    }

    /// Calls `handler` with an entity's state, at the start and on each change.
    public func watch(_ entity: EntityID, _ handler: @escaping (_ state: String) -> Void) {
        subscribe(hub.topics.of(entity, "state")) { handler($0.text) }
    }

    /// Commands an entity on behalf of `actor`.
    public func send(
        _ command: String, to entity: EntityID, by actor: String, reason: String? = nil,
        then handler: @escaping (Reply) -> Void = { _ in }
    ) {
        let origin = Origin.local(by: actor, via: String(owner.prefix { $0 != "." }), reason: reason)
        var message = Message(hub.topics.of(entity, "set"), command.utf8, origin: origin)
        message.replyRoute = .handler(handler)
        hub.publish(message)
    }

    // MARK: Messages

    /// Calls `handler` for each message that matches an MQTT filter. If it throws, the message is logged as dropped.
    public func subscribe(_ filter: String, _ handler: @escaping (Message) throws -> Void) {
        hub.subscribe(filter, handler)
    }

    /// Sends a message to other plugins and the broker. While the broker is away only retained ones are kept for it.
    public func publish(_ topic: String, _ payload: String, retain: Bool = false) {
        hub.publish(Message(topic, payload.utf8, retained: retain, origin: .local(by: owner)))
    }

    /// While it is not, messages reach only the other plugins.
    public var isBrokerConnected: Bool { hub.uplink != nil }

    /// Calls `handler` each time the broker comes or goes.
    public func onBrokerChange(_ handler: @escaping () -> Void) { hub.hooks.brokerChange.append(handler) }

    // MARK: Time, storage and life

    /// The time. Use no other clock, so that tests can run in virtual time.
    public var now: Moment { hub.now }

    /// Makes a timer that is not yet running.
    public func timer() -> HubTimer { HubTimer(hub.scheduler) }

    /// A value that survives restarts. `name` is private to this instance of the plugin.
    public func stored<Value>(_ name: String, default initial: Value) -> Stored<Value> {
        Stored(key: "\(owner).\(name)", initial: initial, store: hub.store)
    }

    /// Writes a sentence to the log.
    public func log(_ sentence: String) { hub.log.write(sentence) }

    /// False in a replay, a scenario, a test and `hubd doctor`, where a plugin must touch no device and no network.
    public var isLive: Bool { hub.surroundings.loop != nil }

    /// Calls `handler` once every plugin is made. If it throws, that is logged and the other plugins carry on.
    public func onStart(_ handler: @escaping () throws -> Void) { hub.hooks.start.append((owner, handler)) }

    /// Calls `handler` on a clean stop, while messages can still be sent.
    public func onStop(_ handler: @escaping () -> Void) { hub.hooks.stop.append(handler) }

    /// Runs `action` when this event's changes are on disk and its messages sent.
    /// Switch real things here, if ``isLive``.
    public func afterCommit(_ action: @escaping () -> Void) { hub.afterCommit(action) }
}
