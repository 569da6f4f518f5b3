/// The parts of MQTT that drivers need.
///
///     hub.broker.subscribe("cellar/temperature", for: sensor) { message in
///         sensor.state = try message.json()["value"].text
///     } ifUnreadable: { _ in
///         sensor.state = "unknown"
///     }
public struct Broker {
    unowned let runtime: Hub
    let owner: String
    let lifetime: Lifetime?

    /// Where clients find the broker, as far as the hub can tell.
    public var address: NetworkAddress {
        var address = runtime.settings.mqtt.login.address.asSeenByClients
        address.usesTLS = runtime.settings.privateBroker?.usesTLS ?? address.usesTLS
        return address
    }

    /// Whether the hub runs the broker itself.
    public var isPrivate: Bool { runtime.settings.privateBroker != nil }

    /// Whether the hub is still working through what the broker had retained, or through a whole gateway's return.
    public var isCatchingUp: Bool { runtime.uplink?.isCatchingUp == true }

    /// The outside broker to which the private one is bridged, if it is.
    public var bridge: NetworkAddress? { runtime.settings.privateBroker?.bridge?.login.address }

    /// Subscribes until the result is cancelled or `entity` is removed.
    ///
    /// A message that is too large or makes `handler` throw is logged, and goes to `ifUnreadable`. If the hub already
    /// has this very filter, `handler` first gets the last message on it, marked as retained, unless
    /// `startingWithLast` is false.
    @discardableResult
    public func subscribe(
        _ filter: String, for entity: Entity? = nil, startingWithLast: Bool = true,
        _ handler: @escaping (Message) throws -> Void,
        ifUnreadable: ((Message) -> Void)? = nil
    ) -> Subscription {
        let subscription = runtime.subscribe(
            filter, startingWithLast: startingWithLast, handler, ifUnreadable: ifUnreadable)
        entity?.onRemove(subscription.cancel)
        lifetime?.onEnd(subscription.cancel)
        return subscription
    }

    /// Gives `handler` what a new subscription to the filter would get at once, for a subscriber that serves many.
    public func replay(
        _ filter: String, startingWithLast: Bool, to handler: @escaping (Message) throws -> Void
    ) {
        runtime.bus.replay(filter, startingWithLast: startingWithLast, to: Subscription(handler))
    }

    /// Subscribes to one topic whose messages may have ``Limit/listBytes``, such as a gateway's list or a picture.
    ///
    /// Parse such a message off the loop.
    @discardableResult
    public func subscribeToList(_ topic: String, _ handler: @escaping (Message) throws -> Void) -> Subscription {
        runtime.claims.largeTopics.count(1, on: topic)
        let subscription = runtime.subscribe(topic, upTo: Limit.listBytes, handler)
        subscription.onCancel = { [topics = runtime.claims.largeTopics, leaveBus = subscription.onCancel] in
            topics.count(-1, on: topic)
            leaveBus()
        }
        lifetime?.onEnd(subscription.cancel)
        return subscription
    }

    /// Takes commands that hold a secret, and answers them on the entity's `reply` topic.
    ///
    /// No wide filter overhears them, floods do not hold them up, and a retained one is refused and cleared.
    public func takeSecretCommands(on topic: String, for entity: Entity, _ handler: @escaping (Message) -> Reply) {
        runtime.claims.secretTopics.insert(topic)
        runtime.claims.prioritize(topic: topic)
        let subscription = runtime.subscribeToCommands(topic, answeringAs: { [id = entity.id] _ in id }, handler)
        lifetime?.onEnd(subscription.cancel)
    }

    /// Publishes at QoS 1, and tells `then` whether the broker took it. One that does not answer soon counts as gone.
    public func publishConfirmed(_ topic: String, _ payload: String, then: ((_ wasAccepted: Bool) -> Void)? = nil) {
        publishOrder(topic, payload) { then?($0 != .refused) }
    }

    /// Like `publishConfirmed`, for a sender that must know whether anyone listens.
    public func publishOrder(_ topic: String, _ payload: String, then: @escaping (Delivery) -> Void) {
        var message = Message(topic, payload.utf8, origin: .local(by: owner))
        message.isConfirmed = true
        message.extras.onConfirmation = then
        runtime.publish(message)
    }

    /// Publishes the message that starts a pulse, at QoS 0 so that no broker keeps it for a device that is away.
    public func publishPulse(_ topic: String, _ payload: String, backstop: Backstop?) {
        var message = Message(topic, payload.utf8, origin: .local(by: owner))
        message.extras.backstop = backstop
        runtime.publish(message)
    }

    /// Publishes for someone else. The hub keeps no copy, so even a retained one is not said again on reconnecting.
    ///
    /// With `then` the message goes at QoS 1, and `then` learns what became of it.
    public func forward(
        _ topic: String, _ payload: String, retain: Bool = false, confirmed: Bool = false, from origin: Origin,
        then: ((Delivery) -> Void)? = nil
    ) {
        var message = Message(topic, payload.utf8, retained: retain, origin: origin)
        message.isConfirmed = confirmed || then != nil
        if let then { message.extras.onConfirmation = then }
        runtime.publishOnce(message)
    }

    /// Like `forward`, for a message that a stranger has worded. No plugin hears it, so it cannot pass for a device's report.
    public func forwardUnheard(
        _ topic: String, _ payload: String, retain: Bool, confirmed: Bool, then: ((Delivery) -> Void)? = nil
    ) {
        guard !runtime.claims.staysInside(topic) else { return }
        var message = Message(topic, payload.utf8, retained: retain, origin: .local(by: owner))
        message.isConfirmed = confirmed || then != nil
        if let then { message.extras.onConfirmation = then }
        runtime.sendToBroker(message)
    }
}

/// One handler's interest in a filter.
public final class Subscription {
    /// The handler, or nil once the subscription is cancelled.
    var handler: ((Message) throws -> Void)?
    var onCancel: () -> Void = {}

    init(_ handler: @escaping (Message) throws -> Void) { self.handler = handler }

    /// Ends the subscription. The handler gets nothing more, not even the messages that are already waiting for it.
    public func cancel() {
        handler = nil
        exchange(&onCancel, with: {})()
    }
}
