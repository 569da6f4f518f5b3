import Synchronization

/// The topics whose messages may have ``Limit/listBytes``. The thread that reads from the broker looks them up.
final class LargeTopics: Sendable {
    private let subscribers = Mutex([String: Int]())

    func contains(_ topic: String) -> Bool { subscribers.withLock { $0[topic] != nil } }

    func count(_ change: Int, on topic: String) {
        subscribers.withLock { $0[topic] = $0[topic, default: 0] + change == 0 ? nil : $0[topic, default: 0] + change }
    }
}
