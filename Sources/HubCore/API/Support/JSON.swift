import FoundationEssentials

/// A JSON value: the attributes of an entity, the details of an event, or a parsed payload.
public enum JSON: Equatable, Sendable {
    case null
    case bool(Bool)
    case number(Double)
    /// A whole number that a `Double` would round, such as a card's. `JSON(number)` picks the right case.
    case digits(String)
    case string(String)
    case array([JSON])
    case object([String: JSON])

    /// The member of an object, or `null` where there is none.
    public subscript(key: String) -> JSON {
        if case .object(let members) = self { members[key] ?? .null } else { .null }
    }

    public var string: String? { if case .string(let text) = self { text } else { nil } }
    public var bool: Bool? { if case .bool(let flag) = self { flag } else { nil } }
    public var object: [String: JSON]? { if case .object(let members) = self { members } else { nil } }
    public var array: [JSON]? { if case .array(let items) = self { items } else { nil } }

    /// A finite number, also one written as a string, as many devices do.
    public var number: Double? {
        let number: Double? =
            switch self {
            case .number(let number): number
            case .digits(let text), .string(let text): Double(text)
            default: nil
            }
        return number?.isFinite == true ? number : nil
    }

    /// A string as it is, or a number or a flag as it is written. Nil for anything else.
    public var scalarText: String? { string ?? (bool != nil || number != nil ? text : nil) }

    /// A whole number with all its digits.
    public init(_ whole: Int) { self = whole.magnitude <= 1 << 53 ? .number(Double(whole)) : .digits(String(whole)) }

    /// A string, or `null`.
    public init(_ text: String?) { self = text.map(JSON.string) ?? .null }

    /// An object without one of its members.
    public func without(_ key: String) -> JSON {
        if case .object(let members) = self { .object(members.filter { $0.key != key }) } else { self }
    }

    /// Writes a value as the hub stores it.
    public static func encode(_ value: some Encodable, pretty: Bool = false) -> String {
        if !pretty, let json = value as? JSON ?? (value as? String).map(JSON.string) { return json.text }
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes, pretty ? .prettyPrinted : []]
        encoder.nonConformingFloatEncodingStrategy = .convertToString(
            positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
        encoder.dateEncodingStrategy = .secondsSince1970
        return (try? encoder.encode(value)).map { String(decoding: $0, as: UTF8.self) } ?? "null"
    }

    /// Reads what ``encode(_:pretty:)`` has written.
    public static func decode<Value: Decodable>(_ bytes: some Sequence<UInt8>) throws -> Value {
        // Most stored values are texts, for which JSONDecoder takes ten times as long.
        if Value.self == String.self, let text = try JSON(parsing: Array(bytes)).string as? Value { return text }
        let decoder = JSONDecoder()
        decoder.nonConformingFloatDecodingStrategy = .convertFromString(
            positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
        decoder.dateDecodingStrategy = .secondsSince1970
        return try decoder.decode(Value.self, from: Data(bytes))
    }
}

extension JSON: Encodable {
    public func encode(to encoder: any Encoder) throws {
        var container = encoder.singleValueContainer()
        switch self {
        case .null: try container.encodeNil()
        case .bool(let flag): try container.encode(flag)
        case .number(let number): try container.encode(number.isFinite ? number : nil)
        case .digits(let digits): try container.encode(Decimal(string: digits))
        case .string(let text): try container.encode(text)
        case .array(let items): try container.encode(items)
        case .object(let members): try container.encode(members)
        }
    }
}

extension JSON: ExpressibleByStringInterpolation, ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral,
    ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    public init(stringLiteral text: String) { self = .string(text) }
    public init(booleanLiteral flag: Bool) { self = .bool(flag) }
    public init(integerLiteral number: Int) { self.init(number) }
    public init(arrayLiteral items: JSON...) { self = .array(items) }
    public init(dictionaryLiteral members: (String, JSON)...) { self = .object(Dictionary(members) { $1 }) }
}
