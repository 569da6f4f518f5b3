import CMosquitto
import Glibc

/// One connection to a broker, on a libmosquitto handle of its own.
///
/// A handle is never reconnected, because it would then send what was published while it was down: a late pulse.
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
        case message(Message, identifiers: [Int])
        case confirmed(Message, Delivery)
        case subscriptionRefused(filter: String)
    }

    fileprivate let listTopics: Set<String>
    fileprivate let section: String
    fileprivate var news: [News] = []
    fileprivate var verdict: Int32?
    fileprivate var lastError: String?
    fileprivate var filtersAwaited: [Int32: String] = [:]
    /// The QoS 1 messages that the broker has not yet confirmed, by id.
    fileprivate var unconfirmed: [Int32: Message] = [:]
    /// Changes of subscriptions that wait for the broker to answer earlier ones.
    private var requests: ArraySlice<Request> = []
    private var handle: OpaquePointer?
    private let lock = Lock()

    var socket: Int32 { lock.hold { mosquitto_socket(handle) } }
    var wantsToWrite: Bool { lock.hold { mosquitto_want_write(handle) } }
    var awaitsConfirmation: Bool { lock.hold { !unconfirmed.isEmpty } }

    private static let library = mosquitto_lib_init()

    /// Blocks until the broker has accepted or refused. It connects by name, so that TLS can check that name.
    ///
    /// With `keepsSession` the broker keeps messages until the next connection. Such a connection speaks MQTT 3.1.1,
    /// which all brokers do.
    init(
        _ login: BrokerLogin, clientID: String?, will: Message?, listTopics: Set<String> = [],
        keepsSession: Bool = false
    ) throws(Failure) {
        self.listTopics = listTopics
        section = login.section
        _ = Self.library
        handle = mosquitto_new(clientID, !keepsSession, Unmanaged.passUnretained(self).toOpaque())
        guard handle != nil else { throw Failure(OS.lastError) }
        mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION, keepsSession ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5)
        mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1)
        // The broker drops messages at QoS 1 once it has 1,000 more than this for the hub.
        mosquitto_int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, 10_000)
        mosquitto_connect_callback_set(handle, onConnect)
        mosquitto_disconnect_callback_set(handle, onDisconnect)
        mosquitto_message_v5_callback_set(handle, onMessage)
        mosquitto_publish_v5_callback_set(handle, onPublish)
        mosquitto_subscribe_callback_set(handle, onSubscribe)
        if let will { mosquitto_will_set(handle, will.topic, Int32(will.payload.count), will.payload, 1, true) }
        if let username = login.username {
            try check(mosquitto_username_pw_set(handle, username, login.password))
        }
        if login.address.usesTLS {
            let systemFolder = login.caFile == nil ? "/etc/ssl/certs" : nil
            try check(mosquitto_tls_set(handle, login.caFile, systemFolder, nil, nil, nil))
        }

        // Only the log tells why TLS failed. It is switched off again, since it formats a line for each packet.
        mosquitto_log_callback_set(handle, onLog)
        defer { mosquitto_log_callback_set(handle, nil) }
        let address = login.address
        try check(mosquitto_connect(handle, address.host, Int32(address.port), Int32(Self.keepAlive.seconds)))
        try wait(while: verdict == nil)
    }

    deinit { mosquitto_destroy(handle) }

    /// Reads and writes what the socket allows, and returns what came, in order.
    func exchangeData(reading: Bool) throws(Failure) -> [News] {
        defer { sendRequests() }
        return try lock.hold { () throws(Failure) in
            // libmosquitto stops reading at an EAGAIN left over from an earlier call, and would leave TLS data behind.
            errno = 0
            if reading { try check(mosquitto_loop_read(handle, 1)) }
            if mosquitto_want_write(handle) { try check(mosquitto_loop_write(handle, 1)) }
            guard mosquitto_socket(handle) >= 0 else { throw Failure(lastError ?? "it closed the connection") }
            return exchange(&news, with: [])
        }
    }

    func takeNews() -> [News] { lock.hold { exchange(&news, with: []) } }

    /// Blocks for a second at most, and returns what came. It serves the command line, which has no event loop.
    func wait() throws(Failure) -> [News] {
        try check(mosquitto_loop(handle, 1000, 1))
        return exchange(&news, with: [])
    }

    /// Pings if it is time to, and throws if the last ping went unanswered.
    func keepAlive() throws(Failure) {
        try lock.hold { () throws(Failure) in try check(mosquitto_loop_misc(handle)) }
        guard socket >= 0 else { throw Self.silence }
    }

    func subscribe(_ subscription: Subscription) {
        var properties: OpaquePointer?
        defer { mosquitto_property_free_all(&properties) }
        if let identifier = subscription.identifier {
            mosquitto_property_add_varint(&properties, MQTT_PROP_SUBSCRIPTION_IDENTIFIER.id, UInt32(identifier))
        }
        let options =
            MQTT_SUB_OPT_NO_LOCAL.rawValue
            | (subscription.keepsRetainFlag ? MQTT_SUB_OPT_RETAIN_AS_PUBLISHED.rawValue : 0)
        var id: Int32 = 0
        lock.hold {
            mosquitto_subscribe_v5(
                handle, &id, subscription.filter, subscription.isConfirmed ? 1 : 0, Int32(options), properties)
            filtersAwaited[id] = subscription.filter
        }
    }

    /// Changes a subscription from the loop, in order and without blocking.
    func request(_ request: Request) {
        requests.append(request)
        sendRequests()
    }

    private func sendRequests() {
        while !requests.isEmpty, lock.hold({ filtersAwaited.count }) < Self.subscriptionsAtOnce {
            switch requests.removeFirst() {
            case .subscribe(let new): subscribe(new)
            case .unsubscribe(let filter): lock.hold { _ = mosquitto_unsubscribe(handle, nil, filter) }
            }
            if requests.isEmpty { requests = [] }
        }
    }

    /// Blocks until the broker has answered each subscription. Messages that come meanwhile wait for `takeNews`.
    func subscribeAndWait(_ subscriptions: [Subscription]) throws(Failure) {
        for subscription in subscriptions {
            try wait(while: filtersAwaited.count >= Self.subscriptionsAtOnce)
            subscribe(subscription)
        }
        try wait(while: !filtersAwaited.isEmpty)
    }

    /// Returns whether the socket has taken all pending data. A broken socket shows at the next `exchangeData`.
    @discardableResult
    func send(_ message: Message) -> Bool {
        var properties: OpaquePointer?
        defer { mosquitto_property_free_all(&properties) }
        if let data = message.correlation {
            mosquitto_property_add_binary(&properties, MQTT_PROP_CORRELATION_DATA.id, data, UInt16(data.count))
        }
        var id: Int32 = 0
        let isSent = lock.hold {
            let code = mosquitto_publish_v5(
                handle, &id, message.topic, Int32(message.payload.count), message.payload,
                message.isConfirmed ? 1 : 0, message.isRetained, properties)
            if code == MOSQ_ERR_SUCCESS.rawValue, message.isConfirmed { unconfirmed[id] = message }
            return !mosquitto_want_write(handle)
        }
        guard let backstop = message.backstop else { return isSent }
        // With no thread to spare, the loop's own timer still ends the pulse.
        _ = OS.runOnThread { [self] in
            usleep(UInt32(backstop.delay / .microseconds(1)))
            // The backstop goes at QoS 0, which libmosquitto writes at once, however many messages await confirmation.
            if backstop.isNeeded { send(Message(backstop.topic, backstop.payload.utf8)) }
        }
        return isSent
    }

    /// While gathering is on, the kernel sends only full packets.
    func gather(_ isOn: Bool) { setOption(socket, Int32(IPPROTO_TCP), TCP_CORK, to: isOn ? 1 : 0) }

    /// Waits a second at most for what has been sent, and says goodbye, so that the broker publishes no will.
    func close() {
        let deadline = ContinuousClock.now + .seconds(1)
        while wantsToWrite || awaitsConfirmation, ContinuousClock.now < deadline {
            guard lock.hold({ mosquitto_loop(handle, 10, 1) }) == MOSQ_ERR_SUCCESS.rawValue else { return }
        }
        lock.hold { _ = mosquitto_disconnect(handle) }
    }

    private func wait(while isWaiting: @autoclosure () -> Bool) throws(Failure) {
        let deadline = ContinuousClock.now + .seconds(10)
        while isWaiting() {
            guard ContinuousClock.now < deadline else { throw Self.silence }
            try check(mosquitto_loop(handle, 1000, 1))
        }
    }

    private func check(_ code: Int32) throws(Failure) {
        guard code != MOSQ_ERR_SUCCESS.rawValue || (verdict ?? 0) != 0 else { return }
        let cause = String(cString: mosquitto_strerror(code))
        switch verdict ?? 0 {
        case 0: throw Failure(lastError ?? String(cause.prefix { $0 != "." }))
        case Int32(MQTT_RC_NOT_AUTHORIZED.rawValue), Int32(MQTT_RC_BAD_USERNAME_OR_PASSWORD.rawValue),
            Int32(CONNACK_REFUSED_NOT_AUTHORIZED.rawValue), Int32(CONNACK_REFUSED_BAD_USERNAME_PASSWORD.rawValue):
            throw Failure("it refuses the login. Check \(section).username and \(section).password")
        case let reason:
            let words = reason < firstFailure ? mosquitto_connack_string(reason) : mosquitto_reason_string(reason)
            throw Failure("it refuses the connection: \(words.map { String(cString: $0) } ?? "")")
        }
    }
}

extension mqtt5_property {
    fileprivate var id: Int32 { Int32(rawValue) }
}

// MARK: Callbacks. They only take notes, so that the hub never runs inside libmosquitto.

private typealias Owner = UnsafeMutableRawPointer?

private func connection(_ owner: Owner) -> Connection? { owner.map { Unmanaged.fromOpaque($0).takeUnretainedValue() } }

/// MQTT 5 reason codes from this one up are failures.
private let firstFailure: Int32 = 0x80

private func onConnect(_: OpaquePointer?, owner: Owner, reason: Int32) { connection(owner)?.verdict = reason }

private func onDisconnect(_: OpaquePointer?, owner: Owner, reason: Int32) {
    if reason >= firstFailure { connection(owner)?.lastError = String(cString: mosquitto_reason_string(reason)) }
}

private func onLog(_: OpaquePointer?, owner: Owner, level: Int32, line: UnsafePointer<CChar>?) {
    guard level == MOSQ_LOG_ERR, let line, let connection = connection(owner), connection.lastError == nil else {
        return
    }
    connection.lastError =
        "TLS failed; check the host name and \(connection.section).ca_file (\(String(cString: line)))"
}

private func onPublish(_: OpaquePointer?, owner: Owner, id: Int32, reason: Int32, _: OpaquePointer?) {
    guard let connection = connection(owner), let message = connection.unconfirmed.removeValue(forKey: id) else {
        return
    }
    let isUnheard = reason == MQTT_RC_NO_MATCHING_SUBSCRIBERS.rawValue
    connection.news.append(.confirmed(message, reason >= firstFailure ? .refused : isUnheard ? .unheard : .passedOn))
}

private func onSubscribe(_: OpaquePointer?, owner: Owner, id: Int32, count: Int32, granted: UnsafePointer<Int32>?) {
    guard let connection = connection(owner), let filter = connection.filtersAwaited.removeValue(forKey: id) else {
        return
    }
    if count > 0, let granted, granted.pointee >= firstFailure {
        connection.news.append(.subscriptionRefused(filter: filter))
    }
}

private func onMessage(
    _: OpaquePointer?, owner: Owner, packet: UnsafePointer<mosquitto_message>?, properties: OpaquePointer?
) {
    guard let packet = packet?.pointee, let name = packet.topic else { return }
    let topic = String(cString: name)
    let isList = packet.payloadlen > Limit.payloadBytes && connection(owner)?.listTopics.contains(topic) == true
    let mostBytes = isList ? Limit.listBytes : Limit.payloadBytes
    // One byte past the limit is enough for the hub to refuse it.
    let payload = UnsafeRawBufferPointer(
        start: packet.payload, count: min(Int(packet.payloadlen), mostBytes + 1))
    var message = Message(topic, payload, retained: packet.retain, origin: .broker)

    var responseTopic: UnsafeMutablePointer<CChar>?
    mosquitto_property_read_string(properties, MQTT_PROP_RESPONSE_TOPIC.id, &responseTopic, false)
    message.replyRoute = responseTopic.map { .topic(String(cString: $0)) }
    free(responseTopic)

    var (correlation, length): (UnsafeMutableRawPointer?, UInt16) = (nil, 0)
    mosquitto_property_read_binary(properties, MQTT_PROP_CORRELATION_DATA.id, &correlation, &length, false)
    message.correlation = correlation.map { Array(UnsafeRawBufferPointer(start: $0, count: Int(length))) }
    free(correlation)

    var identifiers = [Int]()
    var identifier = UInt32(0)
    var rest = properties
    while let found = mosquitto_property_read_varint(
        rest, MQTT_PROP_SUBSCRIPTION_IDENTIFIER.id, &identifier, !identifiers.isEmpty)
    {
        identifiers.append(Int(identifier))
        rest = found
    }
    connection(owner)?.news.append(.message(message, identifiers: identifiers))
}
