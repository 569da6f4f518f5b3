import CMosquitto
import Glibc

/// The bytes to and from a broker that has accepted the hub's login.
///
/// libmosquitto finds the broker, sets up TLS and logs in. It takes no further part, since it makes three or four reads
/// for each packet that comes, and two writes for each that goes.
final class BrokerStream {
    /// What a broker of MQTT 5 says that it takes. The defaults are the protocol's.
    struct Terms {
        var mostUnconfirmed = 65535
        var mostPacketBytes = Int.max
        var confirms = true
        var retains = true
        var keepAlive = Connection.keepAlive
    }

    /// The size of a TLS record. A read with this much room leaves nothing behind that the loop would not wake for.
    static let readBytes = 16 * 1024

    fileprivate(set) var terms = Terms()
    /// What came in the same TLS record as the broker's acceptance.
    fileprivate(set) var firstBytes: [UInt8] = []
    private(set) var socket: Int32 = -1

    fileprivate let section: String
    fileprivate var verdict: Int32?
    fileprivate var tlsError: String?
    fileprivate var tls: UnsafeMutableRawPointer?
    private var handle: OpaquePointer?

    private static let library = mosquitto_lib_init()

    /// Blocks until the broker has accepted or refused. It connects by name, so that TLS can check that name.
    init(_ login: BrokerLogin, clientID: String?, will: Message?, keepsSession: Bool) throws(Failure) {
        section = login.section
        _ = Self.library
        handle = mosquitto_new(clientID, !keepsSession, Unmanaged.passUnretained(self).toOpaque())
        guard handle != nil else { throw Failure(OS.lastError) }
        mosquitto_int_option(handle, MOSQ_OPT_PROTOCOL_VERSION, keepsSession ? MQTT_PROTOCOL_V311 : MQTT_PROTOCOL_V5)
        // A broker of MQTT 3.1.1 cannot say how many it takes, and 20 is what Mosquitto's clients assume.
        if keepsSession { terms.mostUnconfirmed = 20 }
        mosquitto_int_option(handle, MOSQ_OPT_TCP_NODELAY, 1)
        // The broker drops messages at QoS 1 once it has 1,000 more than this for the hub.
        mosquitto_int_option(handle, MOSQ_OPT_RECEIVE_MAXIMUM, 10_000)
        mosquitto_connect_v5_callback_set(handle, onConnect)
        // Only the log tells why TLS failed.
        mosquitto_log_callback_set(handle, onLog)
        if let will { mosquitto_will_set(handle, will.topic, Int32(will.payload.count), will.payload, 1, true) }
        if let username = login.username {
            try check(mosquitto_username_pw_set(handle, username, login.password))
        }
        let address = login.address
        if address.usesTLS {
            let systemFolder = login.caFile == nil ? "/etc/ssl/certs" : nil
            try check(mosquitto_tls_set(handle, login.caFile, systemFolder, nil, nil, nil))
        }
        try check(mosquitto_connect(handle, address.host, Int32(address.port), Int32(Connection.keepAlive.seconds)))
        let deadline = ContinuousClock.now + .seconds(10)
        while verdict == nil {
            guard ContinuousClock.now < deadline else { throw Connection.silence }
            try check(mosquitto_loop(handle, 1000, 1))
        }
        socket = mosquitto_socket(handle)
    }

    deinit { mosquitto_destroy(handle) }

    /// Returns how many bytes came, which is 0 if none are waiting.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws(Failure) -> Int {
        guard let tls else { return try Self.count(Glibc.read(socket, buffer.baseAddress, buffer.count)) }
        return try Self.count(hubd_tls_read(tls, buffer.baseAddress, Int32(buffer.count)))
    }

    /// Returns how many of the bytes the socket has taken.
    func write(_ bytes: UnsafeRawBufferPointer) throws(Failure) -> Int {
        guard let tls else { return try Self.count(send(socket, bytes.baseAddress, bytes.count, Int32(MSG_NOSIGNAL))) }
        return try Self.count(hubd_tls_write(tls, bytes.baseAddress, Int32(clamping: bytes.count)))
    }

    private static func count(_ result: Int) throws(Failure) -> Int {
        if result > 0 { return result }
        guard result < 0 else { throw Failure("it closed the connection") }
        guard errno == EAGAIN || errno == EINTR else { throw Failure(OS.lastError) }
        return 0
    }

    private func check(_ code: Int32) throws(Failure) {
        guard code != MOSQ_ERR_SUCCESS.rawValue || (verdict ?? 0) != 0 else { return }
        let cause = String(cString: mosquitto_strerror(code))
        switch verdict ?? 0 {
        case 0: throw Failure(tlsError ?? String(cause.prefix { $0 != "." }))
        case Int32(MQTT_RC_NOT_AUTHORIZED.rawValue), Int32(MQTT_RC_BAD_USERNAME_OR_PASSWORD.rawValue),
            Int32(CONNACK_REFUSED_NOT_AUTHORIZED.rawValue), Int32(CONNACK_REFUSED_BAD_USERNAME_PASSWORD.rawValue):
            throw Failure("it refuses the login. Check \(section).username and \(section).password")
        case let reason:
            let words =
                reason < Packet.firstFailure ? mosquitto_connack_string(reason) : mosquitto_reason_string(reason)
            throw Failure("it refuses the connection: \(words.map { String(cString: $0) } ?? "")")
        }
    }
}

extension BrokerStream.Terms {
    fileprivate mutating func take(_ properties: OpaquePointer?) {
        func number<Number: FixedWidthInteger>(
            _ property: mqtt5_property,
            _ read: (OpaquePointer?, Int32, UnsafeMutablePointer<Number>?, Bool) -> OpaquePointer?
        ) -> Int? {
            var value: Number = 0
            return read(properties, Int32(property.rawValue), &value, false).map { _ in Int(value) }
        }
        mostUnconfirmed = number(MQTT_PROP_RECEIVE_MAXIMUM, mosquitto_property_read_int16) ?? mostUnconfirmed
        mostPacketBytes = number(MQTT_PROP_MAXIMUM_PACKET_SIZE, mosquitto_property_read_int32) ?? mostPacketBytes
        confirms = number(MQTT_PROP_MAXIMUM_QOS, mosquitto_property_read_byte) != 0
        retains = number(MQTT_PROP_RETAIN_AVAILABLE, mosquitto_property_read_byte) != 0
        if let seconds = number(MQTT_PROP_SERVER_KEEP_ALIVE, mosquitto_property_read_int16), seconds > 0 {
            keepAlive = min(keepAlive, .seconds(seconds))
        }
    }
}

private typealias Owner = UnsafeMutableRawPointer?

private func stream(_ owner: Owner) -> BrokerStream? { owner.map { Unmanaged.fromOpaque($0).takeUnretainedValue() } }

private func onConnect(handle: OpaquePointer?, owner: Owner, reason: Int32, _: Int32, properties: OpaquePointer?) {
    guard let stream = stream(owner) else { return }
    stream.verdict = reason
    stream.terms.take(properties)
    guard let tls = mosquitto_ssl_get(handle) else { return }
    stream.tls = tls
    hubd_tls_allow_partial_writes(tls)
    // libmosquitto would go on to read the rest of the record, in which a broker may have put what it kept for the hub.
    let pending = hubd_tls_pending(tls)
    guard pending > 0 else { return }
    stream.firstBytes = [UInt8](unsafeUninitializedCapacity: Int(pending)) { buffer, count in
        count = max(0, hubd_tls_read(tls, buffer.baseAddress, pending))
    }
}

private func onLog(_: OpaquePointer?, owner: Owner, level: Int32, line: UnsafePointer<CChar>?) {
    guard level == MOSQ_LOG_ERR, let line, let stream = stream(owner), stream.tlsError == nil else { return }
    stream.tlsError = "TLS failed; check the host name and \(stream.section).ca_file (\(String(cString: line)))"
}
