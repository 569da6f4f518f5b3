import HubCore

/// A typed message between the built-in plugins. It never leaves the hub, and the broker cannot forge it.
package protocol Signal: Codable {}

extension Signal {
    fileprivate static func topic(about subject: String) -> String { "\(Topics.local)\(Self.self)/\(subject)" }
}

extension Context {
    package func emit<Content: Signal>(_ signal: Content, about subject: String) {
        publish(Content.topic(about: subject), JSON.encode(signal))
    }

    /// `subject` is an MQTT filter. Signals are not retained: their senders repeat what matters at the start.
    package func on<Content: Signal>(_: Content.Type, about subject: String, _ handler: @escaping (Content) -> Void) {
        subscribe(Content.topic(about: subject)) { handler(try JSON.decode($0.payload)) }
    }
}
