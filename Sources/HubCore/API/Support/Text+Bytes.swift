import CLinux
import Glibc

// Work on a text's bytes. The standard library's way, letter by letter, costs ten to a hundred times as much.
extension String {
    /// Whether the text holds `part`, byte for byte.
    public func includes(_ part: String) -> Bool {
        withBytes { whole in
            part.withBytes { part in
                guard let start = whole.baseAddress, let sought = part.baseAddress else { return part.isEmpty }
                return memmem(start, whole.count, sought, part.count) != nil
            }
        }
    }

    /// Whether the text is digits with at most a minus sign and a point between them, and is a finite number.
    public var isPlainNumber: Bool { withBytes(\.isPlainNumber) }

    /// The parts between the commas, without their surrounding white space.
    public var commaSeparated: [String] { includes(",") ? split(separator: ",").map(\.trimmed) : [trimmed] }

    var isPrintableASCII: Bool { withBytes { $0.allSatisfy { (32..<127).contains($0) } } }

    init(utf8 bytes: Slice<UnsafeBufferPointer<UInt8>>) {
        self.init(decoding: UnsafeBufferPointer(rebasing: bytes), as: UTF8.self)
    }

    /// Joins texts with one allocation.
    init(joining parts: String...) {
        var count = 0
        for part in parts { count += part.utf8.count }
        self.init(unsafeUninitializedCapacity: count) { buffer in
            guard var end = buffer.baseAddress else { return 0 }
            for part in parts {
                part.withBytes { bytes in
                    if let start = bytes.baseAddress { end.initialize(from: start, count: bytes.count) }
                }
                end += part.utf8.count
            }
            return count
        }
    }

    @inline(__always)
    func withBytes<Outcome>(_ work: (UnsafeBufferPointer<UInt8>) -> Outcome) -> Outcome {
        var text = self
        return text.withUTF8(work)
    }

    /// Whether the text starts with these very bytes.
    public func begins(with prefix: String) -> Bool { holds(prefix, at: 0) }

    func ends(with suffix: String) -> Bool { holds(suffix, at: utf8.count - suffix.utf8.count) }

    private func holds(_ part: String, at offset: Int) -> Bool {
        guard offset >= 0, offset + part.utf8.count <= utf8.count else { return false }
        return withBytes { whole in
            part.withBytes { part in part.indices.allSatisfy { whole[offset + $0] == part[$0] } }
        }
    }
}

extension UnsafeBufferPointer<UInt8> {
    var isPlainNumber: Bool {
        var digitsInRow = 0
        var hasPoint = false
        for byte in dropFirst(first == UInt8(ascii: "-") ? 1 : 0) {
            if (48...57).contains(byte) {
                digitsInRow += 1
            } else if byte == UInt8(ascii: "."), digitsInRow > 0, !hasPoint {
                hasPoint = true
                digitsInRow = 0
            } else {
                return false
            }
        }
        return digitsInRow > 0 && count < 300
    }
}

extension [UInt8] {
    /// Appends the text's UTF-8.
    public mutating func append(text: String) { text.withBytes { append(contentsOf: $0) } }
}
