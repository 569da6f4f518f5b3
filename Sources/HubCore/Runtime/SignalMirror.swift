import FoundationEssentials

/// Shows signals on the broker, as JSON.
final class SignalMirror {
    private static let quietTime = Duration.seconds(1)

    private unowned let runtime: Hub
    private let encoder = JSONEncoder()
    /// The last signal on each topic since the quiet time began.
    private var recent: [String: any Signal] = [:]
    private var quietUntil = Duration.zero

    init(_ runtime: Hub) {
        self.runtime = runtime
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        encoder.keyEncodingStrategy = .convertToSnakeCase
        encoder.dateEncodingStrategy = .custom { try $0.rfc3339.encode(to: $1) }
    }

    func show<Content: Signal>(_ signal: Content, about subject: String) {
        let topic = runtime.topics.signal(Content.kind, about: subject)
        let now = runtime.now.uptime
        if now >= quietUntil { (recent, quietUntil) = ([:], now + Self.quietTime) }
        if let earlier = recent.updateValue(signal, forKey: topic) as? Content, signal.repeats(earlier) { return }
        let shown = signal.forBroker
        guard Topics.isPublishable(topic), let payload = try? encoder.encode(shown) else {
            return runtime.log.dropped(topic, because: "the signal's subject is no topic, or its content is no JSON")
        }
        runtime.publish(Message(topic, payload))
    }
}
