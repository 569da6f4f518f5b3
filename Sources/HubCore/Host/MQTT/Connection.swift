import CMosquitto
import Glibc
import Synchronization

/// One connection to a broker: its subscriptions, and the messages that it has yet to confirm.
///
/// It is never reconnected, because it would then send what was published while it was down: a late pulse.
/// It passes from the thread that opens it to the loop, which shares it, under `lock`, with the threads that end pulses.
final class Connection: @unchecked Sendable {
    static let keepAlive = Duration.seconds(30)
    static let silence = Failure("it does not answer")

    /// How many subscriptions may await their answer. Each can bring a retained message, and Mosquitto drops what it
    /// has for a client beyond 1,000.
    private static let subscriptionsAtOnce = 100

    struct Subscription {
        let filter: String
        /// The MQTT 5 subscription identifier, or nil for a broker that may not support identifiers.
        let identifier: Int?
        let keepsRetainFlag: Bool
        /// Whether the subscription is at QoS 1, whose messages a broker keeps for a session that is away.
        var isConfirmed = true
    }

    enum Request {
        case subscribe(Subscription)
        case unsubscribe(String)
    }

    enum News {
        case message(Message, identifier: Int?)
        case confirmed(Message, Delivery)
        case subscriptionRefused(filter: String)
    }

    let socket: Int32
    let terms: BrokerStream.Terms

    private let stream: BrokerStream
    private let lock = Lock()
    private let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: BrokerStream.readBytes, alignment: 16)
    private let isBlocked = Atomic(false)
    private var reader: PacketReader
    private var writer: PacketWriter
    /// What has come and has not been taken yet. No thread that ends a pulse touches it.
    private var news: [News] = []
    private var taken = 0
    private var failure: Failure?
    private var awaitsPong = false
    private var lastID: UInt16 = 0
    private var filtersAwaited: [UInt16: String] = [:]
    /// The QoS 1 messages that the broker has not yet confirmed, by id.
    private var unconfirmed: [UInt16: Message] = [:]
    /// The QoS 1 messages that wait for the broker to confirm earlier ones.
    private var held: ArraySlice<Message> = []
    /// Changes of subscriptions that wait for the broker to answer earlier ones.
    private var requests: ArraySlice<Request> = []

    /// Whether the socket has left some bytes untaken.
    var wantsToWrite: Bool { isBlocked.load(ordering: .relaxed) }
    var awaitsConfirmation: Bool { !unconfirmed.isEmpty }
    var hasNews: Bool { !news.isEmpty }
    var newsCount: Int { news.count - taken }

    /// Blocks until the broker has accepted or refused.
    ///
    /// With `keepsSession` the broker keeps messages until the next connection. Such a connection speaks MQTT 3.1.1,
    /// which all brokers do.
    init(
        _ login: BrokerLogin, clientID: String?, will: Message?, largeTopics: LargeTopics = LargeTopics(),
        keepsSession: Bool = false
    ) throws(Failure) {
        stream = try BrokerStream(login, clientID: clientID, will: will, keepsSession: keepsSession)
        socket = stream.socket
        terms = stream.terms
        reader = PacketReader(isVersion5: !keepsSession, largeTopics: largeTopics)
        writer = PacketWriter(isVersion5: !keepsSession)
        try stream.firstBytes.withUnsafeBytes { bytes in Result { () throws(Failure) in try reader.take(bytes, hear) } }
            .get()
    }

    deinit { buffer.deallocate() }

    // MARK: Reading

    /// Reads once from the socket. What has come then waits for `nextNews`, and its answers wait for `flush`.
    func read() throws(Failure) {
        try lock.hold { () throws(Failure) in
            do throws(Failure) {
                try reader.take(UnsafeRawBufferPointer(rebasing: buffer[..<stream.read(into: buffer)]), hear)
            } catch { throw failure ?? error }
        }
    }

    func nextNews() -> News? {
        guard hasNews else { return nil }
        taken += 1
        defer {
            if taken == news.count {
                taken = 0
                news.removeAll(keepingCapacity: news.count <= 64)
            }
        }
        return news[taken - 1]
    }

    /// Blocks for a second at most, and returns what came. It serves the command line, which has no event loop.
    func wait() throws(Failure) -> [News] {
        if !hasNews { try exchangeData(within: 1000) }
        return Array(AnyIterator(nextNews))
    }

    private func hear(_ incoming: PacketReader.Incoming) {
        switch incoming {
        case .message(let message, let identifier): news.append(.message(message, identifier: identifier))
        case .confirmationDue(let id): writer.confirm(id)
        case .confirmed(let id, let reason):
            guard let message = unconfirmed.removeValue(forKey: id) else { return }
            let heard: Delivery = reason == Packet.noSubscribers ? .unheard : .passedOn
            news.append(.confirmed(message, reason >= Packet.firstFailure ? .refused : heard))
            held.popFirst().map(write)
            if held.isEmpty { held = [] }
        case .subscribed(let id, let reason):
            guard let filter = filtersAwaited.removeValue(forKey: id) else { return }
            if reason >= Packet.firstFailure { news.append(.subscriptionRefused(filter: filter)) }
            writeRequests()
        case .pong: awaitsPong = false
        case .goodbye(let reason):
            if reason >= Packet.firstFailure {
                failure = Failure(String(cString: mosquitto_reason_string(Int32(reason))))
            }
        }
    }

    // MARK: Writing

    /// Changes subscriptions, in order and without blocking.
    func request(_ new: Request...) { request(new) }

    /// Blocks until the broker has answered each subscription and sent its retained messages, which wait for `nextNews`.
    func subscribeAndWait(_ subscriptions: [Subscription]) throws(Failure) {
        request(subscriptions.map(Request.subscribe))
        try waitForAnswers { filtersAwaited.count + requests.count }
        // Retained messages follow their subscription's confirmation, and the answer to a ping follows them.
        awaitsPong = true
        ping()
        try waitForAnswers { awaitsPong ? 1 : 0 }
    }

    /// Sends a message at once, with any that are queued. A broken socket shows at the next `read`.
    func send(_ message: Message) {
        queue(message)
        flush()
    }

    /// Leaves a message for the next `flush`, unless it starts a pulse.
    func queue(_ message: Message) {
        lock.hold { write(message) }
        guard let backstop = message.extras.backstop else { return }
        flush()
        // With no thread to spare, the loop's own timer still ends the pulse.
        _ = OS.runOnThread { [self] in
            usleep(UInt32(backstop.delay / .microseconds(1)))
            guard backstop.isNeeded else { return }
            // The backstop goes at QoS 0, which is written at once, however many messages await confirmation.
            lock.hold { writer.publish(Message(backstop.topic, backstop.payload.utf8), id: nil, isRetained: false) }
            flush()
        }
    }

    func ping() {
        lock.hold { writer.ping() }
        flush()
    }

    func flush() {
        lock.hold {
            writer.drain { bytes in
                if let taken = try? stream.write(bytes) { return taken }
                // The socket now reads as closed, which ends the connection.
                shutdown(socket, Int32(SHUT_RDWR))
                return bytes.count
            }
            isBlocked.store(!writer.isEmpty, ordering: .relaxed)
        }
    }

    /// Waits a second at most for what has been sent, and says goodbye, so that the broker publishes no will.
    func close() {
        let deadline = ContinuousClock.now + .seconds(1)
        flush()
        while wantsToWrite || awaitsConfirmation, ContinuousClock.now < deadline {
            guard (try? exchangeData(within: 10)) != nil else { return }
        }
        lock.hold { writer.disconnect() }
        flush()
    }

    private func waitForAnswers(_ countOpen: () -> Int) throws(Failure) {
        var deadline = ContinuousClock.now + .seconds(10)
        while case let open = countOpen(), open > 0 {
            guard ContinuousClock.now < deadline else { throw Self.silence }
            try exchangeData(within: 1000)
            if countOpen() < open { deadline = .now + .seconds(10) }
        }
    }

    private func request(_ new: [Request]) {
        lock.hold {
            requests += new
            writeRequests()
        }
        flush()
    }

    private func writeRequests() {
        while filtersAwaited.count < Self.subscriptionsAtOnce, let request = requests.popFirst() {
            switch request {
            case .subscribe(let new) where Topics.isWellFormed(filter: new.filter):
                let id = newID()
                filtersAwaited[id] = new.filter
                writer.subscribe(new, id: id)
            case .subscribe(let new): news.append(.subscriptionRefused(filter: new.filter))
            case .unsubscribe(let filter):
                if Topics.isWellFormed(filter: filter) { writer.unsubscribe(filter, id: newID()) }
            }
        }
        if requests.isEmpty { requests = [] }
    }

    private func write(_ message: Message) {
        // A broker ends the connection over a message that breaks its terms.
        guard Topics.isWellFormed(topic: message.topic), PacketWriter.size(of: message) <= terms.mostPacketBytes,
            terms.confirms || !message.isConfirmed
        else { return news.append(.confirmed(message, .refused)) }
        var id: UInt16?
        if message.isConfirmed {
            // Half of the ids are left free, so that finding one takes no time.
            guard unconfirmed.count < min(terms.mostUnconfirmed, 32768) else { return held.append(message) }
            id = newID()
            unconfirmed[lastID] = message
        }
        writer.publish(message, id: id, isRetained: message.isRetained && terms.retains)
    }

    private func newID() -> UInt16 {
        repeat { lastID &+= 1 } while lastID == 0 || unconfirmed[lastID] != nil || filtersAwaited[lastID] != nil
        return lastID
    }

    private func exchangeData(within milliseconds: Int32) throws(Failure) {
        flush()
        var watched = pollfd(fd: socket, events: Int16(POLLIN | (wantsToWrite ? POLLOUT : 0)), revents: 0)
        if poll(&watched, 1, milliseconds) > 0 { try read() }
        flush()
    }
}
