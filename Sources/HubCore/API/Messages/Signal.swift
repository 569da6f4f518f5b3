/// A typed message between plugins.
///
///     struct Leak: Signal {
///         static let kind = "leak"
///         static let help = "Water is on the floor. The subject is the room."
///         let isWet: Bool
///     }
///     hub.signals.emit(Leak(isWet: true), about: "cellar")
///     hub.signals.on(Leak.self, about: "+") { leak in … }
///
/// Plugins get the value itself. The broker sees `{"is_wet":true}` on `hub/signals/leak/cellar`, but what arrives from
/// there is never believed. List `SignalKind(Leak.self)` in ``Plugin/extensions``, for automations and the reference.
public protocol Signal: Codable {
    /// The signal's name, which must be one level of a topic.
    static var kind: String { get }
    /// What the signal means, what its subject is, and what the broker sees of it.
    static var help: String { get }
    /// What the broker and automations see: all of it, unless it holds a secret or tells where someone is.
    var forBroker: any Encodable { get }
    /// Whether this signal adds little to `earlier`. The broker sees such repeats about once a second.
    func repeats(_ earlier: Self) -> Bool
}

extension Signal {
    public var forBroker: any Encodable { self }
    public func repeats(_ earlier: Self) -> Bool { false }
}

/// Makes a ``Signal`` known to automations and the reference.
public struct SignalKind: Extension {
    /// Its ``Signal/kind``.
    public let name: String
    let help: String

    public init(_ type: any Signal.Type) { (name, help) = (type.kind, type.help) }
}

/// Sends and hears ``Signal``s.
public struct SignalBus {
    let hub: Context

    /// Sends a signal. `subject` is one or more levels of a topic. Signals are not retained, so repeat what matters at
    /// the start.
    public func emit<Content: Signal>(_ signal: Content, about subject: String) {
        var message = Message("\(Topics.local)\(Content.kind)/\(subject)", [], origin: .local(by: hub.owner))
        message.extras.value = signal
        hub.runtime.bus.enqueue(message)
        if hub.runtime.surroundings.mirrorsSignals { hub.runtime.mirror.show(signal, about: subject) }
    }

    /// Calls `handler` with each signal of this type whose subject matches an MQTT filter.
    @discardableResult
    public func on<Content: Signal>(_ type: Content.Type, about filter: String, _ handler: @escaping (Content) -> Void)
        -> Subscription
    {
        on(type, about: filter) { signal, _ in handler(signal) }
    }

    /// Calls `handler` with each matching signal and its subject.
    @discardableResult
    public func on<Content: Signal>(
        _: Content.Type, about filter: String, _ handler: @escaping (Content, _ subject: Substring) -> Void
    ) -> Subscription {
        let root = "\(Topics.local)\(Content.kind)/"
        return hub.broker.subscribe(root + filter) { message in
            guard let signal = message.extras.value as? Content else { return }
            handler(signal, Substring(message.topic.utf8.dropFirst(root.utf8.count)))
        }
    }
}
