// JSON from and to text. JSONDecoder can only find the type of a value by trying each, and JSONEncoder is as slow.
extension JSON {
    /// Throws for anything but one whole JSON value within the nesting limit.
    public init(parsing bytes: [UInt8]) throws(Failure) {
        self = try JSONReader.read(bytes, with: JSON.init(takenFrom:))
    }

    private init(takenFrom reader: inout JSONReader) throws(Failure) {
        switch try reader.next() {
        case .null: self = .null
        case .bool(let flag): self = .bool(flag)
        case .integer(let whole): self.init(whole)
        case .digits(let digits): self = .digits(digits)
        case .float(let number): self = .number(number)
        case .string(let text): self = .string(text)
        case .array:
            var items: [JSON] = []
            while try reader.hasItem() { items.append(try JSON(takenFrom: &reader)) }
            self = .array(items)
        case .object:
            var members: [String: JSON] = [:]
            while let key = try reader.nextKey() { members[key] = try JSON(takenFrom: &reader) }
            self = .object(members)
        }
    }

    /// The value on one line, with sorted keys, so that equal values give equal text.
    public var text: String {
        var bytes: [UInt8] = []
        bytes.reserveCapacity(64)
        write(to: &bytes)
        return String(decoding: bytes, as: UTF8.self)
    }

    /// Appends the value's ``text``.
    public func write(to bytes: inout [UInt8]) {
        switch self {
        case .null: bytes.append(text: "null")
        case .bool(let flag): bytes.append(text: flag ? "true" : "false")
        case .number(let number):
            bytes.append(text: Int(exactly: number)?.description ?? (number.isFinite ? number.description : "null"))
        case .digits(let digits): bytes.append(text: digits)
        case .string(let text): Self.write(text, to: &bytes)
        case .array(let items):
            bytes.append(UInt8(ascii: "["))
            for (index, item) in items.enumerated() {
                if index > 0 { bytes.append(UInt8(ascii: ",")) }
                item.write(to: &bytes)
            }
            bytes.append(UInt8(ascii: "]"))
        case .object(let members):
            bytes.append(UInt8(ascii: "{"))
            for (index, (key, member)) in members.sorted(by: { $0.key < $1.key }).enumerated() {
                if index > 0 { bytes.append(UInt8(ascii: ",")) }
                Self.write(key, to: &bytes)
                bytes.append(UInt8(ascii: ":"))
                member.write(to: &bytes)
            }
            bytes.append(UInt8(ascii: "}"))
        }
    }

    private static func write(_ text: String, to bytes: inout [UInt8]) {
        bytes.append(UInt8(ascii: "\""))
        defer { bytes.append(UInt8(ascii: "\"")) }
        let isPlain = text.withBytes {
            $0.allSatisfy { $0 >= 32 && $0 != UInt8(ascii: "\"") && $0 != UInt8(ascii: "\\") }
        }
        guard !isPlain else { return bytes.append(text: text) }
        for byte in text.utf8 {
            switch Unicode.Scalar(byte) {
            case "\"", "\\": bytes += [UInt8(ascii: "\\"), byte]
            case " "...: bytes.append(byte)
            case "\u{8}": bytes += "\\b".utf8
            case "\u{C}": bytes += "\\f".utf8
            case "\n": bytes += "\\n".utf8
            case "\r": bytes += "\\r".utf8
            case "\t": bytes += "\\t".utf8
            default: bytes += "\\u00\(byte >> 4)\(String(byte & 15, radix: 16))".utf8
            }
        }
    }
}
