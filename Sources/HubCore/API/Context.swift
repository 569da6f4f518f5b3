import FoundationEssentials

/// All that a plugin can reach: entities, messages, time and storage.
///
/// Every handler runs on the hub's one loop, so none may block. What a handler publishes is delivered after it
/// returns, and what it stores is on disk before any of its messages leaves the hub.
public final class Context {
    private unowned let hub: Hub
    private let config: Config

    init(hub: Hub, config: Config) {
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
        var message = Message(hub.topics.of(entity, "set"), command.utf8, origin: .local(by: actor, reason: reason))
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
        hub.publish(Message(topic, payload.utf8, retained: retain, origin: .local(by: config.path)))
    }

    public var isBrokerConnected: Bool { hub.uplink != nil }

    /// Calls `handler` each time the broker comes or goes.
    public func onBrokerChange(_ handler: @escaping () -> Void) { hub.hooks.brokerChange.append(handler) }

    // MARK: Time, storage and life

    public var now: Moment { hub.now }

    /// Makes a timer that is not yet running.
    public func timer() -> Alarm { Alarm(hub.scheduler) }

    /// A value that survives restarts. `name` is private to this instance of the plugin.
    public func stored<Value>(_ name: String, default initial: Value) -> Stored<Value> {
        Stored(key: "\(config.path).\(name)", initial: initial, store: hub.store)
    }

    /// Writes a sentence to the log.
    public func log(_ sentence: String) { hub.log.write(sentence) }

    /// Calls `handler` once every plugin is made. If it throws, that is logged and the other plugins carry on.
    public func onStart(_ handler: @escaping () throws -> Void) { hub.hooks.start.append((config.path, handler)) }

    /// Calls `handler` on a clean stop, while messages can still be sent.
    public func onStop(_ handler: @escaping () -> Void) { hub.hooks.stop.append(handler) }

    /// Runs `action` when this event's changes are on disk and its messages sent. Switch real things here.
    public func afterCommit(_ action: @escaping () -> Void) { hub.afterCommit(action) }

    // MARK: For the built-in plugins

    /// Publishes at QoS 1. A broker that does not confirm it soon counts as gone.
    package func publishConfirmed(_ topic: String, _ payload: String, then: ((_ wasAccepted: Bool) -> Void)? = nil) {
        var message = Message(topic, payload.utf8, origin: .local(by: config.path))
        message.isConfirmed = true
        message.onConfirmation = then
        hub.publish(message)
    }

    package func publishLocally(_ topic: String, value: Any) {
        var message = Message(Topics.local + topic, [], origin: .local(by: config.path))
        message.value = value
        hub.publish(message)
    }

    /// Takes the messages on `PREFIX-pin/NAME`, and answers them on the entity's `reply`.
    package func onPinMessage(for entity: Entity, _ handler: @escaping (Message) -> Reply) {
        hub.subscribeToCommands(hub.topics.pin(entity.id.name), answeringAs: { [id = entity.id] _ in id }, handler)
    }

    /// Calls `handler` after the wall clock was set, so that stored and published dates can follow.
    package func onClockStep(_ handler: @escaping () -> Void) { hub.hooks.clockStep.append(handler) }

    /// Unpredictable in a live hub, and the same on each run in virtual time.
    package func randomBytes(_ count: Int) -> [UInt8] { hub.surroundings.randomBytes(count) }
}
