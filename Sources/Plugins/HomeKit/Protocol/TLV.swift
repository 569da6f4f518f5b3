/// The format of pairing messages: items of a tag, a length and up to 255 bytes. A longer value takes several in a row.
struct TLV {
    enum Tag: UInt8 {
        case method = 0
        case identifier, salt, publicKey, proof, encryptedData, state, error
        case signature = 10
        case permissions
        case separator = 255
    }

    private(set) var items: [(tag: UInt8, value: [UInt8])] = []

    init(_ items: KeyValuePairs<Tag, [UInt8]>) { self.items = items.map { ($0.rawValue, $1) } }

    /// Returns nil if the bytes are cut off.
    init?(parsing bytes: [UInt8]) {
        var rest = bytes[...]
        var goesOn = false
        while let tag = rest.popFirst() {
            guard let length = rest.popFirst().map(Int.init), length <= rest.count else { return nil }
            if !goesOn || items.last?.tag != tag { items.append((tag, [])) }
            items[items.count - 1].value += rest.prefix(length)
            (rest, goesOn) = (rest.dropFirst(length), length == 255)
        }
    }

    subscript(tag: Tag) -> [UInt8]? { items.first { $0.tag == tag.rawValue }?.value }

    mutating func append(_ other: TLV) { items += other.items }

    var bytes: [UInt8] {
        items.flatMap { tag, value in
            stride(from: 0, to: max(1, value.count), by: 255).flatMap { start in
                let part = value[start...].prefix(255)
                return [tag, UInt8(part.count)] + part
            }
        }
    }
}
