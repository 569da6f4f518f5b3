import FoundationEssentials
import Glibc

/// A JSON value: the attributes of an entity, the details of an event, or a parsed payload.
public enum JSON: Equatable, Sendable {
    case null
    case bool(Bool)
    case number(Double)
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
        let number = if case .number(let number) = self { number } else { string.flatMap(Double.init) }
        return number?.isFinite == true ? number : nil
    }

    /// A string as it is, or a number or a flag as it is written. Nil for anything else.
    public var scalarText: String? { string ?? (bool != nil || number != nil ? text : nil) }

    /// The value on one line, with sorted keys, so that equal values give equal text.
    public var text: String { printed }

    /// A string, or `null`.
    public init(_ text: String?) { self = text.map(JSON.string) ?? .null }

    /// An object without one of its members.
    public func without(_ key: String) -> JSON {
        if case .object(let members) = self { .object(members.filter { $0.key != key }) } else { self }
    }

    package static func encode(_ value: some Encodable, pretty: Bool = false) -> String {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes, pretty ? .prettyPrinted : []]
        encoder.nonConformingFloatEncodingStrategy = .convertToString(
            positiveInfinity: "inf", negativeInfinity: "-inf", nan: "nan")
        encoder.dateEncodingStrategy = .secondsSince1970
        return (try? encoder.encode(value)).map { String(decoding: $0, as: UTF8.self) } ?? "null"
    }

    package static func decode<Value: Decodable>(_ bytes: some Sequence<UInt8>) throws -> Value {
        // A house's announcements are stored as texts, for which cJSON is ten times as fast. It would cut one at a NUL.
        if Value.self == String.self, case let all = Array(bytes),
            strstr(String(decoding: all, as: UTF8.self), "\\u0000") == nil,
            let text = try JSON(parsing: all).string as? Value
        {
            return text
        }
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
    public init(integerLiteral number: Int) { self = .number(Double(number)) }
    public init(arrayLiteral items: JSON...) { self = .array(items) }
    public init(dictionaryLiteral members: (String, JSON)...) { self = .object(Dictionary(members) { $1 }) }
}
