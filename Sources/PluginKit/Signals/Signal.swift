import HubCore

/// A typed message between the built-in plugins. It never leaves the hub, and the broker cannot forge it.
///
/// It rides the bus as a value, because encoding and decoding it would cost more than all the rules together.
package protocol Signal {
    static var topic: String { get }
}

extension Context {
    package func emit<Content: Signal>(_ signal: Content, about subject: String) {
        publishLocally("\(Content.topic)/\(subject)", value: signal)
    }

    /// `subject` is an MQTT filter. Signals are not retained: their senders repeat what matters at the start.
    package func on<Content: Signal>(_: Content.Type, about subject: String, _ handler: @escaping (Content) -> Void) {
        subscribe("\(Topics.local)\(Content.topic)/\(subject)") { ($0.value as? Content).map(handler) }
    }
}
