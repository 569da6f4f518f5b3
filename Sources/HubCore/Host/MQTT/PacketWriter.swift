/// Puts packets one after another, so that all of them go in one write.
struct PacketWriter {
    let isVersion5: Bool
    private var bytes: [UInt8] = []
    /// How many of `bytes` have been written.
    private var written = 0

    init(isVersion5: Bool) { self.isVersion5 = isVersion5 }

    var isEmpty: Bool { bytes.isEmpty }

    /// The most bytes that a message's packet can have.
    static func size(of message: Message) -> Int {
        message.topic.utf8.count + message.payload.count + (message.extras.correlation?.count ?? 0) + 15
    }

    /// With an `id` the message goes at QoS 1.
    mutating func publish(_ message: Message, id: UInt16?, isRetained: Bool) {
        let correlation = isVersion5 ? message.extras.correlation : nil
        let properties = correlation.map { 3 + $0.count } ?? 0
        begin(
            Packet.publish | (id == nil ? 0 : 2) | (isRetained ? 1 : 0),
            length: 2 + message.topic.utf8.count + (id == nil ? 0 : 2) + length(ofProperties: properties)
                + message.payload.count)
        add(message.topic)
        if let id { add(id) }
        if isVersion5 { add(length: properties) }
        if let correlation {
            bytes.append(Packet.Property.correlation)
            add(UInt16(correlation.count))
            bytes += correlation
        }
        bytes += message.payload
    }

    mutating func subscribe(_ subscription: Connection.Subscription, id: UInt16) {
        let (noLocal, retainAsPublished): (UInt8, UInt8) = (4, 8)
        let identifier = isVersion5 ? subscription.identifier : nil
        let properties = identifier.map { 1 + Self.size(ofLength: $0) } ?? 0
        begin(Packet.subscribe | 2, length: 5 + length(ofProperties: properties) + subscription.filter.utf8.count)
        add(id)
        if isVersion5 { add(length: properties) }
        if let identifier {
            bytes.append(Packet.Property.subscription)
            add(length: identifier)
        }
        add(subscription.filter)
        let options = isVersion5 ? noLocal | (subscription.keepsRetainFlag ? retainAsPublished : 0) : 0
        bytes.append(options | (subscription.isConfirmed ? 1 : 0))
    }

    mutating func unsubscribe(_ filter: String, id: UInt16) {
        begin(Packet.unsubscribe | 2, length: 4 + length(ofProperties: 0) + filter.utf8.count)
        add(id)
        if isVersion5 { add(length: 0) }
        add(filter)
    }

    mutating func confirm(_ id: UInt16) {
        begin(Packet.publishAck, length: 2)
        add(id)
    }

    mutating func ping() { begin(Packet.ping, length: 0) }

    mutating func disconnect() { begin(Packet.disconnect, length: 0) }

    /// Offers the waiting bytes to `write`, which returns how many it took, until it takes none.
    mutating func drain(into write: (UnsafeRawBufferPointer) -> Int) {
        while written < bytes.count {
            let taken = bytes.withUnsafeBytes { write(UnsafeRawBufferPointer(rebasing: $0[written...])) }
            written += taken
            guard taken == 0 else { continue }
            if written > bytes.count / 2 { bytes.removeFirst(exchange(&written, with: 0)) }
            return
        }
        written = 0
        bytes.removeAll(keepingCapacity: bytes.capacity <= BrokerStream.readBytes)
    }

    private mutating func begin(_ kind: UInt8, length: Int) {
        bytes.append(kind)
        add(length: length)
    }

    private mutating func add(length: Int) {
        var rest = length
        while rest >= 128 {
            bytes.append(UInt8(rest & 127 | 128))
            rest >>= 7
        }
        bytes.append(UInt8(rest))
    }

    private mutating func add(_ number: UInt16) {
        bytes.append(UInt8(number >> 8))
        bytes.append(UInt8(number & 255))
    }

    private mutating func add(_ text: String) {
        add(UInt16(text.utf8.count))
        bytes.append(text: text)
    }

    private func length(ofProperties count: Int) -> Int { isVersion5 ? Self.size(ofLength: count) + count : 0 }

    private static func size(ofLength length: Int) -> Int { length < 128 ? 1 : 1 + size(ofLength: length >> 7) }
}
