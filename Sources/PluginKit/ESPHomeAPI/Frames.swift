import HubCore
import Sealing

/// Turns the bytes of one connection into messages, and back: plain, or encrypted with Noise.
public struct Frames {
    public enum Event: Equatable {
        /// An encrypted device says who it is, before it has proved anything.
        case greeting(name: String, mac: String)
        case handshakeDone
        case message(id: Int, body: [UInt8])
    }

    /// The sending half. Once the handshake is done any thread may use it, but only one at a time.
    public final class Writer: @unchecked Sendable {
        fileprivate var isPlain = true
        fileprivate var cipher: NoiseCipher?

        /// Returns the frame for a message. It is empty until the handshake is done, and for a message that is too long.
        public func frame(_ schema: Schema, _ values: [String: JSON] = [:]) -> [UInt8] {
            let body = schema.pack(values)
            guard body.count <= mostBytes - 20 else { return [] }
            if isPlain { return [0] + varint(body.count) + varint(schema.id) + body }
            return (cipher?.seal(twoBytes(schema.id) + twoBytes(body.count) + body)).map(noiseFrame) ?? []
        }
    }

    private enum Stage {
        case plain
        case awaitingGreeting(NoiseHandshake)
        case awaitingAnswer(NoiseHandshake)
        case encrypted(NoiseCipher)
    }

    static let needsKey = Failure("it needs a key. Add the one under `api: encryption:` in its YAML, as `key`")
    static let wrongKey = Failure("its key is another. Copy the one under `api: encryption:` in its YAML")
    static let hasNoKey = Failure("it has no key, so nothing would be encrypted. Give it one, or remove `key`")
    private static let stranger = Failure("what answers there is no ESPHome device. Check the host and the port")
    private static let garbled = Failure("it sent a message that cannot be read")
    private static let mostBytes = 65535

    /// What the client must send first.
    public let opening: [UInt8]
    public let writer = Writer()
    private var stage = Stage.plain
    private var unread: ArraySlice<UInt8> = []

    public init() { opening = [] }

    /// `key` is the device's, and `secret` is random. Both have 32 bytes.
    public init(key: [UInt8], secret: [UInt8]) {
        let handshake = NoiseHandshake(key: key, prologue: Array("NoiseAPIInit\0\0".utf8), secret: secret)
        stage = .awaitingGreeting(handshake)
        opening = Self.noiseFrame([]) + Self.noiseFrame([0] + handshake.firstMessage)
        writer.isPlain = false
    }

    public mutating func receive(_ bytes: [UInt8]) {
        unread = unread.isEmpty ? bytes[...] : (Array(unread) + bytes)[...]
    }

    /// Returns the next event, or nil until more bytes have come.
    public mutating func next() throws(Failure) -> Event? {
        guard let first = unread.first else { return nil }
        if case .plain = stage {
            guard first == 0 else { throw first == 1 ? Self.needsKey : Self.stranger }
            return try nextPlain()
        }
        guard first == 1 else {
            if case .awaitingGreeting = stage { throw first == 0 ? Self.hasNoKey : Self.stranger }
            throw Self.garbled
        }
        guard unread.count >= 3, case let length = Self.number(in: unread.dropFirst()), unread.count >= 3 + length
        else { return nil }
        let body = Array(unread.dropFirst(3).prefix(length))
        unread = unread.dropFirst(3 + length)
        return try take(noise: body)
    }

    private mutating func nextPlain() throws(Failure) -> Event? {
        var rest = unread.dropFirst()
        guard let length = try Self.takeVarint(from: &rest), let id = try Self.takeVarint(from: &rest),
            rest.count >= length
        else { return nil }
        unread = rest.dropFirst(length)
        return .message(id: id, body: Array(rest.prefix(length)))
    }

    private mutating func take(noise body: [UInt8]) throws(Failure) -> Event {
        switch stage {
        case .awaitingGreeting(let handshake):
            guard body.first == 1 else { throw Self.stranger }
            stage = .awaitingAnswer(handshake)
            let words = body.dropFirst().split(separator: 0, omittingEmptySubsequences: false).map {
                String(decoding: $0, as: UTF8.self)
            }
            return .greeting(name: words[0], mac: words.count > 1 ? words[1] : "")
        case .awaitingAnswer(let handshake):
            guard body.first == 0 else {
                let reason = String(decoding: body.dropFirst(), as: UTF8.self)
                throw reason == "Handshake MAC failure"
                    ? Self.wrongKey : Failure("it refused the handshake: \(reason.abridged(to: 100).printable)")
            }
            guard let (sending, receiving) = handshake.finish(with: Array(body.dropFirst())) else {
                throw Self.wrongKey
            }
            (writer.cipher, stage) = (sending, .encrypted(receiving))
            return .handshakeDone
        case .encrypted(var receiving):
            guard let message = receiving.open(body), message.count >= 4 else { throw Self.garbled }
            stage = .encrypted(receiving)
            return .message(id: Self.number(in: message[...]), body: Array(message.dropFirst(4)))
        case .plain: throw Self.garbled
        }
    }

    private static func noiseFrame(_ body: [UInt8]) -> [UInt8] { [1] + twoBytes(body.count) + body }
    private static func twoBytes(_ number: Int) -> [UInt8] { [UInt8(number >> 8), UInt8(number & 255)] }
    private static func number(in bytes: ArraySlice<UInt8>) -> Int { bytes.prefix(2).reduce(0) { $0 << 8 | Int($1) } }

    private static func varint(_ number: Int) -> [UInt8] {
        number < 128 ? [UInt8(number)] : [UInt8(number & 127 | 128)] + varint(number >> 7)
    }

    private static func takeVarint(from bytes: inout ArraySlice<UInt8>) throws(Failure) -> Int? {
        var number = 0
        for shift in [0, 7, 14] {
            guard let byte = bytes.popFirst() else { return nil }
            number |= Int(byte & 127) << shift
            if byte < 128, number <= mostBytes { return number }
        }
        throw Failure("it sent a message of over 64 KiB")
    }
}
