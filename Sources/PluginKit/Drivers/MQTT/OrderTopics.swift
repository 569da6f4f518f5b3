import HubCore

/// The topics on which the hub's outputs give orders. A device may report on the same one, and the hub hears itself.
final class OrderTopics {
    private var topics: Set<String> = []

    static func shared(in hub: Context) -> OrderTopics { hub.services.shared("order topics") { _ in OrderTopics() } }

    func add(_ topic: String) { topics.insert(topic) }

    /// Whether the message is the hub's own order, which says nothing of the device.
    func isEcho(_ message: Message) -> Bool { message.origin != .broker && topics.contains(message.topic) }
}
