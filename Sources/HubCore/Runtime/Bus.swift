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

    /// Retained payloads, by topic. A `Message` would take six times the memory, and a house has thousands.
    private var kept: [String: (payload: [UInt8], sender: String)] = [:]
    /// The cause of the handler that is running. Whatever the handler publishes inherits this cause.
    var cause = Cause()
    /// Called when a filter gets its first subscription, and when it loses its last.
    var onFilterChange: (Filter, _ isWanted: Bool) -> Void = { _, _ in }
    private var byText: [String: Filter] = [:]
    private var byIdentifier: [Int: Filter] = [:]
    /// The filters with a wildcard, by their stem, so that a message is not tried against each of them.
    private var wildcards: [UInt64: [Filter]] = [:]
    private var lastIdentifier = 0
    private var queue: [(message: Message, subscription: Subscription, cause: Cause)] = []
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
        let stored =
            filter.stem == nil
            ? [retained(on: text)].compactMap(\.self) : retained { Topics.filter(text, matches: $0) }
        for message in stored { queue.append((message, subscription, cause)) }
        // The broker sends what it has retained only to a new filter.
        if startingWithLast, let (topic, payload) = filter.latest {
            queue.append(
                (Message(topic, payload, retained: true, origin: .broker), subscription, Cause(isOldNews: true)))
        }
        if known == nil { onFilterChange(filter, true) }
        return subscription
    }

    /// Returns what plugins have retained on the topics that pass `isWanted`, sorted by topic.
    func retained(where isWanted: (_ topic: String) -> Bool) -> [Message] {
        kept.keys.filter(isWanted).sorted().compactMap(retained(on:))
    }

    private func retained(on topic: String) -> Message? {
        kept[topic].map { Message(topic, $0.payload, retained: true, origin: .local(by: $0.sender)) }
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
            kept[message.topic] = message.payload.isEmpty ? nil : (message.payload, message.origin.actor)
        }
        var live = message
        live.isRetained = false
        enqueue(live)
    }

    /// Queues a message for the filters that it names, or without `identifiers` for all that match.
    func enqueue(_ message: Message, identifiers: [Int] = []) {
        var message = message
        guard identifiers.isEmpty else {
            for identifier in identifiers {
                if let filter = byIdentifier[identifier] { enqueue(&message, for: filter) }
            }
            return
        }
        if let exact = byText[message.topic] { enqueue(&message, for: exact) }
        func enqueueForWildcards(after levels: UInt64) {
            for wildcard in wildcards[levels] ?? [] where Topics.filter(wildcard.text, matches: message.topic) {
                enqueue(&message, for: wildcard)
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

    /// Runs `action` in its turn among the messages. `subject` names it if it is dropped, and the result is then false.
    @discardableResult
    func enqueue(about subject: String, _ action: @escaping () -> Void) -> Bool {
        guard hasRoom(for: subject) else { return false }
        queue.append((Message(subject, []), Subscription { _ in action() }, cause))
        return true
    }

    func drain() {
        var next = 0
        let outer = cause
        while next < queue.count {
            let (message, subscription, earlier) = queue[next]
            next += 1
            cause = earlier
            cause.depth += 1
            do { try subscription.handler?(message) } catch { log.dropped(message.topic, because: "\(error)") }
        }
        queue.removeAll(keepingCapacity: queue.count < 256)
        cause = outer
    }

    private func enqueue(_ message: inout Message, for filter: Filter) {
        if claims.isSecret(message.topic) {
            // A wide filter must not overhear a secret.
            guard filter.stem == nil else { return }
        } else if case .broker = message.origin {
            // A large payload is not kept: a gateway's list can have megabytes, and all who want it have subscribed
            // from the start.
            filter.latest = message.payload.count > Limit.payloadBytes + 1 ? nil : (message.topic, message.payload)
        }
        guard hasRoom(for: message.topic) else { return }
        if message.readings == nil, !message.payload.isEmpty { message.readings = Message.Readings() }
        for subscription in filter.subscriptions { queue.append((message, subscription, cause)) }
    }

    private func hasRoom(for topic: String) -> Bool {
        if cause.depth < Limit.cascadeDepth, queue.count < Limit.cascadeSize { return true }
        log.dropped(topic, because: "plugins keep answering each other in a loop")
        return false
    }
}
