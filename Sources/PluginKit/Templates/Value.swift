import HubCore

/// What a template computes with. The types and their habits are Python's.
///
/// A waiting run stores its variables, so the names of the cases are part of the stored format.
public enum Value: Codable, Equatable {
    public struct Pair: Codable, Equatable {
        public let key: Value
        public let value: Value
    }

    /// An undefined value, which holds the name that was asked for.
    case undefined(String)
    case null
    case bool(Bool)
    case int(Int)
    case float(Double)
    case string(String)
    case list([Value])
    case tuple([Value])
    case dictionary([Pair])
    case time(Timestamp)
    case span(microseconds: Int)
    indirect case state(EntityState)
    /// The `states` object, or its part for one domain.
    case states(domain: String?)
    /// An index into the namespaces of one rendering.
    case namespace(Int)

    public init(members: [(key: String, value: Value)]) {
        self = .dictionary(members.map { Pair(key: .string($0.key), value: $0.value) })
    }

    /// Makes a dictionary. A key that is given twice keeps its first place and its last value.
    init(pairs: [Pair]) {
        // Most dictionaries have a few members with different names, which can be checked without a table.
        let isPlain =
            pairs.count <= 16
            && pairs.indices.allSatisfy { index in
                pairs[index].key.string.map { name in !pairs[..<index].contains { $0.key.string == name } } ?? false
            }
        if isPlain {
            self = .dictionary(pairs)
            return
        }
        var last = Dictionary(pairs.map { ($0.key.identity, $0) }) { $1 }
        self = .dictionary(pairs.compactMap { last.removeValue(forKey: $0.key.identity) })
    }

    /// A text that is the same for values that are equal, such as 1 and 1.0.
    var identity: String {
        string.map { "'" + $0 } ?? (int ?? number.flatMap { Int(exactly: $0) }).map(String.init) ?? written
    }

    public init(_ text: String?) { self = text.map(Value.string) ?? .null }

    public init(_ duration: Duration) { self = .span(microseconds: Int((duration.seconds * 1e6).rounded())) }

    /// Makes Home Assistant's `context`.
    public init(_ provenance: Provenance) {
        func text(_ id: Int) -> String { String(id, radix: 36, uppercase: true) }
        self = [
            "id": .string(text(provenance.id)),
            "parent_id": provenance.parentID == 0 ? .null : .string(text(provenance.parentID)),
            "user_id": Value(provenance.login?.name),
        ]
    }

    public var string: String? { if case .string(let text) = self { text } else { nil } }

    public var list: [Value]? {
        switch self {
        case .list(let items), .tuple(let items): items
        default: nil
        }
    }

    public var pairs: [Pair]? { if case .dictionary(let pairs) = self { pairs } else { nil } }

    public subscript(key: String) -> Value? { pairs?.first { $0.key.string == key }?.value }

    var int: Int? {
        switch self {
        case .int(let number): number
        case .bool(let flag): flag ? 1 : 0
        default: nil
        }
    }

    var number: Double? { if case .float(let number) = self { number } else { int.map(Double.init) } }

    /// The value as a number, if it is a number or a text that reads as one.
    public var asNumber: Double? {
        guard let text = string?.trimmed else { return number }
        if text.isPlainNumber { return Double(text) }
        return text.utf8.contains(where: "xX(\0".utf8.contains) ? nil : Double(text.filter { $0 != "_" })
    }

    var isUndefined: Bool { if case .undefined = self { true } else { false } }

    var isTrue: Bool {
        switch self {
        case .undefined, .null: false
        case .bool, .int, .float: number != 0
        case .string(let text): !text.isEmpty
        case .list(let items), .tuple(let items): !items.isEmpty
        case .dictionary(let pairs): !pairs.isEmpty
        case .span(let length): length != 0
        case .time, .state, .states, .namespace: true
        }
    }

    /// Home Assistant's reading of words such as `on` and `no`.
    public var asFlag: Bool? {
        guard let word = string?.trimmed.lowercased() else { return number.map { $0 != 0 } }
        if ["1", "true", "yes", "on", "enable"].contains(word) { return true }
        return ["0", "false", "no", "off", "disable"].contains(word) ? false : nil
    }

    /// The error for using this value where it does not fit.
    func misfit(_ use: String) -> Failure {
        if case .undefined(let name) = self { return Failure("'\(name.abridged(to: 60))' is undefined") }
        return Failure("\(written.abridged(to: 60)) \(use)")
    }
}

extension Value: ExpressibleByStringInterpolation, ExpressibleByDictionaryLiteral {
    public init(stringLiteral text: String) { self = .string(text) }
    public init(dictionaryLiteral members: (String, Value)...) { self.init(members: members.map { ($0, $1) }) }
}
