import HubCore

/// The one member of a device's JSON that a template looks at, as in `{{ value_json.power | round }}`.
///
/// Such a template gives the same text for as long as that member's bytes stay the same.
public struct PayloadMember {
    public let name: String
    /// Whether the template does nothing but print the member.
    public let isOnlyPrinted: Bool

    /// Nil if the template looks at no member, at several, at the payload as a whole, or at its entity.
    init?(in tokens: [Token]) {
        var names: Set<String> = []
        var length = 0
        for case (let index, .name(let variable)) in tokens.enumerated()
        where index == 0 || tokens[index - 1] != .sign(".") {
            if ["value", "this", "entity_id", "name"].contains(variable) { return nil }
            guard variable == "value_json" else { continue }
            let next = (1...3).map { index + $0 < tokens.count ? tokens[index + $0] : .end }
            switch (next[0], next[1], next[2]) {
            case (.sign("."), .name(let name), let after) where after != .sign("("):
                names.insert(name)
                length = 5
            case (.sign("["), .literal(.string(let name)), .sign("]")):
                names.insert(name)
                length = 6
            default: return nil
            }
        }
        // The name is compared with a key's bytes, and a name with accents has several spellings.
        guard names.count == 1, let name = names.first, name.utf8.allSatisfy({ $0 < 128 }) else { return nil }
        self.name = name
        let meant = tokens.filter { $0 != .end && !$0.isSpace }
        isOnlyPrinted = meant.count == length && meant.first == .sign("{{") && meant.last == .sign("}}")
    }

    /// What printing a member gives, if that shows in its JSON without parsing: for flags, and most numbers and words.
    public static func printed(_ json: ArraySlice<UInt8>) -> String? {
        json.withUnsafeBufferPointer { bytes in
            guard let first = bytes.first, bytes.count <= 66 else { return nil }
            if first == UInt8(ascii: "t") { return "True" }
            if first == UInt8(ascii: "f") { return "False" }
            guard first == UInt8(ascii: "\"") else {
                return isShortest(bytes) ? String(decoding: bytes, as: UTF8.self) : nil
            }
            let content = UnsafeBufferPointer(rebasing: bytes[1..<bytes.count - 1])
            return content.contains(UInt8(ascii: "\\")) ? nil : String(decoding: content, as: UTF8.self).trimmed
        }
    }

    /// Whether a number is written as Python prints it. A `Double` keeps any fifteen digits.
    private static func isShortest(_ number: UnsafeBufferPointer<UInt8>) -> Bool {
        let (zero, dot) = (UInt8(ascii: "0"), UInt8(ascii: "."))
        let digits = UnsafeBufferPointer(rebasing: number.dropFirst(number[0] == UInt8(ascii: "-") ? 1 : 0))
        guard (1...15).contains(digits.count), digits.allSatisfy({ $0.isDigit || $0 == dot }) else { return false }
        guard let point = digits.firstIndex(of: dot) else { return digits[0] != zero || number.count == 1 }
        let decimals = digits.count - point - 1
        // Below 0.0001 Python turns to an exponent.
        let isTiny = digits[0] == zero && decimals > 4 && digits[2..<6].allSatisfy { $0 == zero }
        return point > 0 && (digits[0] != zero || point == 1) && !isTiny
            && (decimals == 1 || decimals > 1 && digits[digits.count - 1] != zero)
    }
}

extension Token {
    fileprivate var isSpace: Bool { if case .text(let text) = self { text.trimmed.isEmpty } else { false } }
}
