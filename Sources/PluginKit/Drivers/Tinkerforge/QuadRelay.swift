import HubCore
import Sealing

/// Tinkerforge's TCP protocol for one channel of an Industrial Quad Relay Bricklet: bytes in, bytes out.
struct QuadRelay {
    enum Model: UInt16 {
        case first = 225
        case second = 2102
    }

    private enum Function {
        static let nonce: UInt8 = 1, authenticate: UInt8 = 2, monoflop: UInt8 = 3, probe: UInt8 = 128
        static let enumerated: UInt8 = 253, enumerate: UInt8 = 254, identity: UInt8 = 255
    }

    private static let daemon: UInt32 = 1
    private static let headerLength = 8

    private let uid: UInt32
    private let channel: UInt8
    private let secret: String?
    private let clientNonce: [UInt8]
    private var sequence: UInt8 = 0
    private var received: [UInt8] = []
    private var awaited: [(uid: UInt32, function: UInt8, sequence: UInt8)] = []
    private var relaysSeen: Set<String> = []
    /// The relay's model, known once the device has shown itself to be a relay. Until then nothing is switched.
    private(set) var model: Model?
    var outgoing: [UInt8] = []

    var isWaiting: Bool { !awaited.isEmpty }

    init(uid: UInt32, channel: UInt8, secret: String?, clientNonce: [UInt8]) {
        self.uid = uid
        self.channel = channel
        self.secret = secret
        self.clientNonce = clientNonce
        if secret == nil { introduce() } else { send(Function.nonce, to: Self.daemon) }
    }

    // The two models share function numbers but not their payloads.

    mutating func set(on: Bool) {
        if model == .first { send(9, to: uid, mask + (on ? mask : [0, 0])) }
        if model == .second { send(5, to: uid, [channel, on ? 1 : 0]) }
    }

    /// Starts a pulse, which the bricklet itself ends.
    mutating func pulse(for length: Duration) {
        guard let model else { return }
        let time = Self.bytes(UInt32((length / .milliseconds(1)).rounded()))
        send(Function.monoflop, to: uid, (model == .first ? mask + mask : [channel, 1]) + time)
    }

    mutating func askIdentity() { send(Function.identity, to: uid) }

    /// Sends a probe, which is never answered but makes TCP notice a dead line.
    mutating func sendProbe() { send(Function.probe, to: 0) }

    mutating func take(_ bytes: [UInt8]) throws(Failure) {
        received += bytes
        while received.count >= Self.headerLength {
            let length = Int(received[4])
            guard (Self.headerLength...80).contains(length) else {
                throw Failure("what answers there is no Brick Daemon. Check the port")
            }
            guard received.count >= length else { return }
            let packet = Array(received.prefix(length))
            received.removeFirst(length)
            try take(packet: packet)
        }
    }

    /// Why the answer that is owed has not come, or the line was closed instead.
    func silence(wasClosed: Bool) -> Failure {
        if awaited.first?.uid == Self.daemon {
            return Failure(
                awaited[0].function == Function.authenticate
                    ? "the Brick Daemon refuses the secret"
                    : "no Brick Daemon there wants a secret. Remove it, or check the port")
        }
        if wasClosed { return Failure("the other end closed the connection") }
        guard model == nil else { return Failure("the bricklet stopped answering") }
        let hint =
            relaysSeen.isEmpty
            ? "Check uid, port and secret" : "Relays there: \(relaysSeen.sorted().joined(separator: ", "))"
        return Failure("no device there answers to that UID. \(hint)")
    }

    private var mask: [UInt8] { [1 << channel, 0] }

    private mutating func introduce() {
        send(Function.enumerate, to: 0)
        askIdentity()
    }

    private mutating func take(packet: [UInt8]) throws(Failure) {
        let sender = packet[..<4].reversed().reduce(0) { $0 << 8 | UInt32($1) }
        let function = packet[5]
        let payload = Array(packet[8...])
        let identifier = payload.count >= 25 ? UInt16(payload[23]) | UInt16(payload[24]) << 8 : 0
        if function == Function.enumerated, packet[6] >> 4 == 0, payload.count == 26 {
            // A bricklet that has restarted has its relays off, whatever it was told.
            if sender == uid, payload[25] != 0 { throw Failure("the bricklet was unplugged or has restarted") }
            if Model(rawValue: identifier) != nil, relaysSeen.count < 8 {
                relaysSeen.insert(String(decoding: payload.prefix(8).prefix { $0 != 0 }, as: UTF8.self))
            }
        }
        guard let index = awaited.firstIndex(where: { $0 == (sender, function, packet[6] >> 4) }) else { return }
        awaited.remove(at: index)
        guard packet[7] >> 6 == 0 else { throw Failure("it refuses function \(function) with error \(packet[7] >> 6)") }
        if sender == Self.daemon, let secret {
            guard function == Function.nonce else { return introduce() }
            send(Function.authenticate, to: Self.daemon, clientNonce + hmacSHA1(payload + clientNonce, key: secret))
        } else if function == Function.identity {
            model = Model(rawValue: identifier)
            if model == nil {
                throw Failure("that UID is a device of kind \(identifier), not an Industrial Quad Relay")
            }
        }
    }

    /// Queues a packet. Every packet but a broadcast asks for an answer.
    private mutating func send(_ function: UInt8, to uid: UInt32, _ payload: [UInt8] = []) {
        sequence = sequence % 15 + 1
        if uid != 0 { awaited.append((uid, function, sequence)) }
        outgoing +=
            Self.bytes(uid) + [
                UInt8(Self.headerLength + payload.count), function, sequence << 4 | (uid == 0 ? 0 : 8), 0,
            ] + payload
    }

    private static func bytes(_ number: UInt32) -> [UInt8] { withUnsafeBytes(of: number.littleEndian, Array.init) }

    /// Reads a UID in Base58, with lower case before upper. The long UIDs of old devices fold to 32 bits.
    static func uid(from text: String) -> UInt32? {
        let alphabet = Array("123456789abcdefghijkmnopqrstuvwxyzABCDEFGHJKLMNPQRSTUVWXYZ")
        let digits = text.compactMap(alphabet.firstIndex)
        guard digits.count == text.count, digits.count <= 11,
            let value = UInt64(exactly: digits.reduce(UInt128(0)) { $0 * 58 + UInt128($1) })
        else { return nil }
        let low = UInt32(truncatingIfNeeded: value)
        let high = UInt32(value >> 32)
        let folded =
            low & 0xFFF | (low & 0x0F00_0000) >> 12 | (high & 0x3F) << 16 | (high & 0xF0000) << 6 | (high & 0x3F00_0000)
            << 2
        let uid = high == 0 ? low : folded
        return uid > daemon ? uid : nil
    }
}
