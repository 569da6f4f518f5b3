import FoundationEssentials

/// The retained messages in one of Mosquitto's `mosquitto.db` files, without its sessions and their queued messages.
///
/// The layout is version 6 of Mosquitto's `src/persist.h`, which 2.0 and 2.1 share: a header, and then chunks that each
/// start with their type and length. Those numbers are big-endian.
struct BrokerSnapshot {
    private enum Chunk: Int {
        case settings = 1
        case message = 2
        case retained = 4
    }

    private static let header = Data([0x00, 0xB5, 0x00] + "mosquitto db".utf8 + [0, 0, 0, 0, 0, 0, 0, 6])
    private static let chunkHeadBytes = 8
    private static let idBytes = 8
    /// In a message, this many bytes come before its client's id, its user's name, its topic and its payload.
    private static let messageHeadBytes = 32

    /// A file that Mosquitto can start from.
    private(set) var bytes = header
    /// A hash of the topics and payloads. Mosquitto numbers a repeated message anew, so the bytes would differ.
    private(set) var fingerprint: UInt64 = 0

    init(_ file: Data, keeping isKept: (_ topic: String) -> Bool) throws(Failure) {
        guard file.starts(with: Self.header) else { throw Failure("it is not in a format that the hub knows") }
        var messages: [Data: Data] = [:]
        var rest = file.dropFirst(Self.header.count)
        while !rest.isEmpty {
            let chunk = try rest.part(at: 0, Self.chunkHeadBytes + rest.number(at: 4, 4))
            rest = rest.dropFirst(chunk.count)
            switch Chunk(rawValue: try chunk.number(at: 0, 4)) {
            case .settings: bytes += chunk
            case .message: messages[try chunk.part(at: Self.chunkHeadBytes, Self.idBytes)] = chunk
            case .retained:
                guard let message = messages[try chunk.part(at: Self.chunkHeadBytes, Self.idBytes)] else { continue }
                let (topic, payload) = try Self.content(of: message.dropFirst(Self.chunkHeadBytes))
                guard isKept(String(decoding: topic, as: UTF8.self)) else { continue }
                bytes += message
                bytes += chunk
                fingerprint &+= topic.stableHash &* (payload.stableHash | 1) &+ payload.stableHash
            case nil: continue
            }
        }
    }

    private static func content(of message: Data) throws(Failure) -> (topic: Data, payload: Data) {
        let senderBytes = try message.number(at: 22, 2) + message.number(at: 24, 2)
        let topic = try message.part(at: messageHeadBytes + senderBytes, message.number(at: 26, 2))
        return (topic, try message.part(at: messageHeadBytes + senderBytes + topic.count, message.number(at: 16, 4)))
    }
}

extension Data {
    fileprivate func part(at offset: Int, _ length: Int) throws(Failure) -> Data {
        guard offset + length <= count else { throw Failure("it is cut short") }
        return dropFirst(offset).prefix(length)
    }

    fileprivate func number(at offset: Int, _ length: Int) throws(Failure) -> Int {
        try part(at: offset, length).reduce(0) { $0 << 8 | Int($1) }
    }
}
