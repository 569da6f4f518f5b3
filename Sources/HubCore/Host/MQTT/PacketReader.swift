/// Takes a broker's packets out of the bytes as they come.
struct PacketReader {
    enum Incoming {
        /// A message, once for each of the hub's subscriptions that it names.
        case message(Message, identifier: Int?)
        /// The broker wants to hear that the message with this id has come.
        case confirmationDue(UInt16)
        case confirmed(UInt16, reason: UInt8)
        case subscribed(UInt16, reason: UInt8)
        case pong
        case goodbye(reason: UInt8)
    }

    /// How much of a packet is looked at: the largest payload that the hub takes, after the longest topic and
    /// properties that any client needs. The rest is passed over as it comes, so that no packet can fill the memory.
    private static let mostBytes = Limit.listBytes + 256 * 1024
    fileprivate static let malformed = Failure("it sent a malformed packet")

    private let isVersion5: Bool
    /// The topics whose payloads may have ``Limit/listBytes``.
    private let largeTopics: LargeTopics
    /// The start of a packet that has not come whole.
    private var partial: [UInt8] = []
    private var toSkip = 0

    init(isVersion5: Bool, largeTopics: LargeTopics) {
        self.isVersion5 = isVersion5
        self.largeTopics = largeTopics
    }

    mutating func take(_ bytes: UnsafeRawBufferPointer, _ hear: (Incoming) -> Void) throws(Failure) {
        let skipped = min(toSkip, bytes.count)
        toSkip -= skipped
        var rest = Cursor(bytes: bytes, position: skipped)
        guard !partial.isEmpty else {
            try readPackets(&rest, hear)
            if rest.left > 0 { partial = Array(rest.remainder) }
            return
        }
        var joined = exchange(&partial, with: [])
        joined += rest.remainder
        let used = try joined.withUnsafeBytes { bytes in
            var all = Cursor(bytes: bytes)
            return Result { () throws(Failure) in try readPackets(&all, hear) }.map { all.position }
        }.get()
        partial = used == 0 ? joined : Array(joined[used...])
    }

    /// Leaves the cursor at the start of the first packet that is not whole.
    private mutating func readPackets(_ cursor: inout Cursor, _ hear: (Incoming) -> Void) throws(Failure) {
        while cursor.left >= 2 {
            var ahead = cursor
            let first = try ahead.byte()
            guard let length = try ahead.lengthIfWhole(), ahead.left >= min(length, Self.mostBytes) else { return }
            var body = try ahead.part(min(length, ahead.left))
            toSkip = length - body.left
            cursor = ahead
            switch first & 0xF0 {
            case Packet.publish: try readMessage(&body, flags: first, isCut: toSkip > 0, hear)
            case Packet.publishAck: hear(.confirmed(try body.number(), reason: body.left > 0 ? try body.byte() : 0))
            case Packet.subscribeAck:
                let id = try body.number()
                if isVersion5 { _ = try body.part(body.length()) }
                hear(.subscribed(id, reason: try body.byte()))
            case Packet.disconnect: hear(.goodbye(reason: body.left > 0 ? try body.byte() : 0))
            case Packet.pingResponse: hear(.pong)
            // The answer to an unsubscription says nothing but that the broker is there.
            default: break
            }
        }
    }

    private func readMessage(_ body: inout Cursor, flags: UInt8, isCut: Bool, _ hear: (Incoming) -> Void)
        throws(Failure)
    {
        let topic = try body.text()
        // The hub subscribes at QoS 1 at most.
        guard flags & 4 == 0 else { throw Self.malformed }
        if flags & 2 != 0 { hear(.confirmationDue(try body.number())) }
        let propertyBytes = isVersion5 ? try body.length() : 0
        // Any client can send megabytes of properties, and that must not cost the hub its connection.
        if isCut, body.left - propertyBytes <= Limit.listBytes { return }
        var properties = try body.part(propertyBytes)
        let isList = body.left > Limit.payloadBytes && largeTopics.contains(topic)
        // One byte past the limit is enough for the hub to refuse it.
        let payload = try body.part(min(body.left, (isList ? Limit.listBytes : Limit.payloadBytes) + 1))
        var message = Message(topic, Array(payload.bytes), retained: flags & 1 != 0, origin: .broker)
        var identifier: Int?
        var others: [Int] = []
        while properties.left > 0 {
            switch try properties.byte() {
            case Packet.Property.subscription:
                if let earlier = exchange(&identifier, with: try properties.length()) { others.append(earlier) }
            case Packet.Property.responseTopic: message.extras.replyRoute = .topic(try properties.text())
            case Packet.Property.correlation: message.extras.correlation = Array(try properties.data())
            case Packet.Property.payloadFormat: _ = try properties.byte()
            case Packet.Property.expiry: _ = try properties.part(4)
            case Packet.Property.contentType: _ = try properties.data()
            case Packet.Property.user: _ = (try properties.data(), try properties.data())
            default: throw Self.malformed
            }
        }
        for other in others { hear(.message(message, identifier: other)) }
        hear(.message(message, identifier: identifier))
    }
}

/// A place in some bytes, which throws where it would go past their end.
private struct Cursor {
    let bytes: UnsafeRawBufferPointer
    var position = 0

    var left: Int { bytes.count - position }
    var remainder: UnsafeRawBufferPointer { UnsafeRawBufferPointer(rebasing: bytes[position...]) }

    mutating func part(_ count: Int) throws(Failure) -> Cursor {
        guard count <= left else { throw PacketReader.malformed }
        position += count
        return Cursor(bytes: UnsafeRawBufferPointer(rebasing: bytes[position - count..<position]))
    }

    mutating func byte() throws(Failure) -> UInt8 { try part(1).bytes[0] }

    mutating func number() throws(Failure) -> UInt16 { UInt16(try byte()) << 8 | UInt16(try byte()) }

    mutating func data() throws(Failure) -> UnsafeRawBufferPointer { try part(Int(number())).bytes }

    mutating func text() throws(Failure) -> String { String(decoding: try data(), as: UTF8.self) }

    mutating func length() throws(Failure) -> Int {
        guard let length = try lengthIfWhole() else { throw PacketReader.malformed }
        return length
    }

    /// Reads a number of up to four bytes, with seven bits in each.
    mutating func lengthIfWhole() throws(Failure) -> Int? {
        var length = 0
        for index in 0..<4 {
            guard left > 0 else { return nil }
            let byte = try byte()
            length |= Int(byte & 127) << (7 * index)
            if byte < 128 { return length }
        }
        throw PacketReader.malformed
    }
}
