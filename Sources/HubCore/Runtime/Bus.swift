/// Hands messages to the subscribers inside the hub, one after another, never from within a handler.
final class Bus {
    typealias Handler = (Message) throws -> Void

    final class Subscription {
        let filter: String
        /// The MQTT 5 subscription identifier, which tells the copies from overlapping filters apart.
        let identifier: Int
        let takesCommands: Bool
        var handlers: [Handler] = []

        init(filter: String, identifier: Int, takesCommands: Bool) {
            self.filter = filter
            self.identifier = identifier
            self.takesCommands = takesCommands
        }
    }

    private(set) var subscriptions: [Subscription] = []
    private(set) var retained: [String: Message] = [:]
    /// Topics beside `PREFIX-pin/` that carry PINs.
    var secretTopics: Set<String> = []
    /// Of the handler that is running. What it publishes inherits it.
    var cause = Cause()
    private var byFilter: [String: Subscription] = [:]
    /// By a hash of the levels before the first wildcard, so that a message is not tried against each of them.
    private var wildcards: [UInt64: [Subscription]] = [:]
    private var queue: [(message: Message, handler: Handler, cause: Cause)] = []
    private let topics: Topics
    private let log: Log

    init(topics: Topics, log: Log) {
        self.topics = topics
        self.log = log
    }

    /// Returns the subscription if its filter is new.
    func subscribe(_ filter: String, _ handler: @escaping Handler) -> Subscription? {
        for message in retained.values.filter({ Topics.filter(filter, matches: $0.topic) }).sorted(by: \.topic) {
            queue.append((message, handler, cause))
        }
        if let known = byFilter[filter] {
            known.handlers.append(handler)
            return nil
        }
        let subscription = Subscription(
            filter: filter, identifier: subscriptions.count + 1,
            takesCommands: topics.isCommand(filter) || secretTopics.contains(filter))
        subscription.handlers = [handler]
        subscriptions.append(subscription)
        byFilter[filter] = subscription
        if let first = filter.utf8.firstIndex(where: "+#".utf8.contains) {
            wildcards[filter.utf8[..<first].dropLast().stableHash, default: []].append(subscription)
        }
        return subscription
    }

    /// Queues a plugin's message. As with a broker, those who already listen do not see it as retained.
    func publish(_ message: Message) {
        if message.isRetained { retained[message.topic] = message.payload.isEmpty ? nil : message }
        var live = message
        live.isRetained = false
        enqueue(live)
    }

    /// Queues a message for the subscriptions that it names, or without `identifiers` for all that match.
    func enqueue(_ message: Message, identifiers: [Int] = []) {
        guard identifiers.isEmpty else {
            for identifier in identifiers where subscriptions.indices.contains(identifier - 1) {
                enqueue(message, for: subscriptions[identifier - 1])
            }
            return
        }
        if let exact = byFilter[message.topic] { enqueue(message, for: exact) }
        func enqueueForWildcards(after levels: UInt64) {
            for wildcard in wildcards[levels] ?? [] where Topics.filter(wildcard.filter, matches: message.topic) {
                enqueue(message, for: wildcard)
            }
        }
        var hash = UInt64.emptyHash
        enqueueForWildcards(after: hash)
        for byte in message.topic.utf8 {
            if byte == UInt8(ascii: "/"), hash != .emptyHash { enqueueForWildcards(after: hash) }
            hash.mix(byte)
        }
        enqueueForWildcards(after: hash)
    }

    /// Runs `action` in its turn among the messages. `subject` names it if it is dropped.
    func enqueue(about subject: String, _ action: @escaping () -> Void) {
        if hasRoom(for: subject) { queue.append((Message(subject, []), { _ in action() }, cause)) }
    }

    func drain() {
        var next = 0
        let outer = cause
        while next < queue.count {
            let (message, handler, earlier) = queue[next]
            next += 1
            cause = earlier
            cause.depth += 1
            do { try handler(message) } catch { log.dropped(message.topic, because: "\(error)") }
        }
        queue.removeAll(keepingCapacity: true)
        cause = outer
    }

    private func enqueue(_ message: Message, for subscription: Subscription) {
        // A wide filter must not overhear a PIN.
        guard subscription.takesCommands || !topics.isPin(message.topic) && !secretTopics.contains(message.topic) else {
            return
        }
        guard hasRoom(for: message.topic) else { return }
        for handler in subscription.handlers { queue.append((message, handler, cause)) }
    }

    private func hasRoom(for topic: String) -> Bool {
        if cause.depth < Limit.cascadeDepth, queue.count < Limit.cascadeSize { return true }
        log.dropped(topic, because: "plugins keep answering each other in a loop")
        return false
    }
}
