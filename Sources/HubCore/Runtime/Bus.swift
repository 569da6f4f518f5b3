/// Hands messages to the subscribers inside the hub, one after another, never from within a handler.
final class Bus {
    typealias Handler = (Message) throws -> Void

    /// One filter, as the broker knows it, and all who listen to it.
    final class Filter {
        let text: String
        /// The MQTT 5 subscription identifier, which tells the copies from overlapping filters apart.
        let identifier: Int
        fileprivate var subscriptions: [Subscription] = []
        /// How many of `subscriptions` are cancelled. They are swept out in bulk, since thousands may share a filter.
        fileprivate var cancelled = 0
        /// The last message from the broker.
        fileprivate var latest: (topic: String, payload: [UInt8])?
        /// A hash of the filter's last level or, if that is a wildcard, of the levels before the first wildcard. It is
        /// nil for a filter with no wildcard.
        fileprivate let stem: UInt64?

        fileprivate init(_ text: String, identifier: Int) {
            self.text = text
            self.identifier = identifier
            stem = text.utf8.firstIndex(where: "+#".utf8.contains).map {
                text.ends(with: "+") || text.ends(with: "#")
                    ? text.utf8[..<$0].dropLast().stableHash : Bus.hashOfLastLevel(text)
            }
        }
    }

    private struct Entry {
        let job: Job
        let cause: Cause

        init(_ job: Job, _ cause: Cause) {
            self.job = job
            self.cause = cause
        }
    }

    private enum Job {
        case deliver(Message, Subscription)
        case tell(Entity.Change, of: Entity)
        case run(() -> Void)
    }

    /// Gives the retained messages of the entities that a filter matches. The bus keeps no copy of those.
    var entityMessages: (_ filter: String) -> [Message] = { _ in [] }
    /// A number that changes whenever a topic that nobody listened to may have got a listener.
    private(set) var lastIdentifier = 0
    /// What plugins have retained, by topic.
    private var kept: [String: Message] = [:]
    /// The cause of the handler that is running. Whatever the handler publishes inherits this cause.
    var cause = Cause()
    /// Called when a filter gets its first subscription, and when it loses its last.
    var onFilterChange: (Filter, _ isWanted: Bool) -> Void = { _, _ in }
    private var byText: [String: Filter] = [:]
    private var byIdentifier: [Int: Filter] = [:]
    /// The filters with a wildcard, by their stem, so that a message is not tried against each of them.
    private var wildcards: [UInt64: [Filter]] = [:]
    private var queue: [Entry] = []
    private let claims: Claims
    private let log: Log

    /// All filters, oldest first.
    var filters: [Filter] { byIdentifier.values.sorted(by: \.identifier) }

    init(claims: Claims, log: Log) {
        self.claims = claims
        self.log = log
    }

    @discardableResult
    func subscribe(_ text: String, startingWithLast: Bool = true, _ handler: @escaping Handler) -> Subscription {
        let subscription = Subscription(handler)
        let known = byText[text]
        let filter = known ?? add(text)
        filter.subscriptions.append(subscription)
        subscription.onCancel = { [weak self, weak filter] in if let filter { self?.noteCancellation(in: filter) } }
        replay(text, startingWithLast: startingWithLast, to: subscription)
        if known == nil { onFilterChange(filter, true) }
        return subscription
    }

    /// Queues what a new subscriber to the filter learns at once.
    func replay(_ filter: String, startingWithLast: Bool, to subscription: Subscription) {
        for message in retained(matching: filter) { queue.append(Entry(.deliver(message, subscription), cause)) }
        // The broker sends what it has retained only to a new filter.
        guard startingWithLast, let (topic, payload) = byText[filter]?.latest else { return }
        let last = Message(topic, payload, retained: true, origin: .broker)
        queue.append(Entry(.deliver(last, subscription), Cause(isOldNews: true)))
    }

    /// Returns what plugins and entities have retained on the topics that pass `isWanted`, sorted by topic.
    func retained(where isWanted: (_ topic: String) -> Bool) -> [Message] {
        (kept.values + entityMessages("#")).filter { isWanted($0.topic) }.sorted { $0.topic < $1.topic }
    }

    var keptTopics: some Sequence<String> { kept.keys }

    /// Returns the message that a plugin has retained on the topic, if there is one.
    func kept(on topic: String) -> [Message] { kept[topic].map { [$0] } ?? [] }

    private func retained(matching filter: String) -> [Message] {
        guard filter.hasWildcard else { return kept(on: filter) + entityMessages(filter) }
        return (kept.values.filter { Topics.filter(filter, matches: $0.topic) } + entityMessages(filter)).sorted {
            $0.topic < $1.topic
        }
    }

    /// Returns whether anyone listens to the topic through a filter other than `#`.
    func isWatched(_ topic: String) -> Bool {
        byText[topic] != nil
            || wildcards.values.joined().contains { $0.text != "#" && Topics.filter($0.text, matches: topic) }
    }

    /// Forgets each filter's last message, which may be out of date once the broker has been away.
    func forgetLatest() { for filter in byText.values { filter.latest = nil } }

    private func add(_ text: String) -> Filter {
        lastIdentifier += 1
        let filter = Filter(text, identifier: lastIdentifier)
        (byText[text], byIdentifier[lastIdentifier]) = (filter, filter)
        if let stem = filter.stem { wildcards[stem, default: []].append(filter) }
        return filter
    }

    private func noteCancellation(in filter: Filter) {
        filter.cancelled += 1
        guard filter.cancelled * 2 >= filter.subscriptions.count else { return }
        filter.subscriptions.removeAll { $0.handler == nil }
        filter.cancelled = 0
        guard filter.subscriptions.isEmpty else { return }
        byText[filter.text] = nil
        byIdentifier[filter.identifier] = nil
        if let stem = filter.stem { wildcards[stem]?.removeAll { $0 === filter } }
        onFilterChange(filter, false)
    }

    /// Queues a plugin's message. As with a broker, those who already listen do not see it as retained.
    func publish(_ message: Message) {
        if message.isRetained {
            let copy = Message(message.topic, message.payload, retained: true, origin: .local(by: message.origin.actor))
            kept[message.topic] = message.payload.isEmpty ? nil : copy
        }
        enqueueAsLive(message)
    }

    /// Queues a message without its retain flag, and returns whether any filter matches it.
    @discardableResult
    func enqueueAsLive(_ message: Message) -> Bool {
        var live = message
        live.isRetained = false
        return enqueue(live)
    }

    /// Queues a message for the filter that it names, or without `identifier` for all that match. Returns whether there
    /// is such a filter.
    @discardableResult
    func enqueue(_ message: Message, identifier: Int? = nil) -> Bool {
        var isMatched = false
        func enqueue(for filter: Filter) {
            isMatched = true
            self.enqueue(message, for: filter)
        }
        if let identifier {
            byIdentifier[identifier].map(enqueue(for:))
            return isMatched
        }
        byText[message.topic].map(enqueue(for:))
        func enqueueForWildcards(after levels: UInt64) {
            for wildcard in wildcards[levels] ?? [] where Topics.filter(wildcard.text, matches: message.topic) {
                enqueue(for: wildcard)
            }
        }
        var hash = UInt64.emptyHash
        enqueueForWildcards(after: hash)
        for byte in message.topic.utf8 {
            if byte == UInt8(ascii: "/"), hash != .emptyHash { enqueueForWildcards(after: hash) }
            hash.mix(byte)
        }
        enqueueForWildcards(after: hash)
        enqueueForWildcards(after: Self.hashOfLastLevel(message.topic))
        return isMatched
    }

    /// The hash is inverted, so that it never equals the hash of the same word at the start of a topic.
    private static func hashOfLastLevel(_ topic: String) -> UInt64 {
        var hash = UInt64.emptyHash
        for byte in topic.utf8.reversed() {
            if byte == UInt8(ascii: "/") { break }
            hash.mix(byte)
        }
        return ~hash
    }

    /// Runs `action` in its turn among the messages. `subject` names it if it is dropped.
    func enqueue(about subject: @autoclosure () -> String, _ action: @escaping () -> Void) {
        if hasRoom(for: subject()) { queue.append(Entry(.run(action), cause)) }
    }

    /// Tells an entity's observers of a change, in its turn among the messages. Returns false if it is dropped.
    func enqueue(_ change: Entity.Change, of entity: Entity) -> Bool {
        guard hasRoom(for: entity.id.description) else { return false }
        queue.append(Entry(.tell(change, of: entity), cause))
        return true
    }

    func drain() {
        guard !queue.isEmpty else { return }
        var next = 0
        let outer = cause
        while next < queue.count {
            let entry = queue[next]
            next += 1
            cause = entry.cause
            cause.depth += 1
            switch entry.job {
            case .deliver(let message, let subscription):
                do { try subscription.handler?(message) } catch { log.dropped(message.topic, because: "\(error)") }
            case .tell(let change, let entity): entity.changes.tell(change, of: entity)
            case .run(let action): action()
            }
        }
        queue.removeAll(keepingCapacity: queue.count < 256)
        cause = outer
    }

    private func enqueue(_ message: Message, for filter: Filter) {
        if claims.isSecret(message.topic) {
            // A wide filter must not overhear a secret.
            guard filter.stem == nil else { return }
        } else if message.isFromBroker {
            // A large payload is not kept: a gateway's list can have megabytes, and all who want it have subscribed
            // from the start.
            filter.latest = message.payload.count > Limit.payloadBytes + 1 ? nil : (message.topic, message.payload)
        }
        guard hasRoom(for: message.topic) else { return }
        for subscription in filter.subscriptions { queue.append(Entry(.deliver(message, subscription), cause)) }
    }

    private func hasRoom(for topic: @autoclosure () -> String) -> Bool {
        if cause.depth < Limit.cascadeDepth, queue.count < Limit.cascadeSize { return true }
        log.dropped(topic(), because: "plugins keep answering each other in a loop")
        return false
    }
}
