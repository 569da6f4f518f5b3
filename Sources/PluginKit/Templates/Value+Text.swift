import Glibc
import HubCore

// Values to and from text and JSON.
extension Value {
    /// The value as `{{ }}` prints it.
    public var text: String {
        switch self {
        case .undefined: ""
        case .string(let text): text
        case .time(let time): time.text(separator: " ")
        case .span(let length): Self.text(ofSpan: length)
        default: written
        }
    }

    /// The value as Python would write it in code.
    var written: String {
        func joined(_ items: [Value]) -> String { items.map(\.written).joined(separator: ", ") }
        return switch self {
        case .undefined: "Undefined"
        case .null: "None"
        case .bool(let flag): flag ? "True" : "False"
        case .int(let number): "\(number)"
        case .float(let number):  // Swift turns to exponents a little sooner than Python.
            number.isNaN ? "nan" : (9e15..<1e16).contains(abs(number)) ? printed("%.1f", number) : "\(number)"
        case .string(let text): Self.quoted(text)
        case .list(let items): "[\(joined(items))]"
        case .tuple(let items): "(\(joined(items))\(items.count == 1 ? "," : ""))"
        case .dictionary(let pairs):
            "{\(pairs.map { "\($0.key.written): \($0.value.written)" }.joined(separator: ", "))}"
        case .time, .span: text
        case .state(let entity): "<state \(entity.id)=\(entity.state)>"
        case .states: "<states>"
        case .namespace: "<namespace>"
        }
    }

    /// A number, flag, list or dictionary where the text is one as Python writes it, and otherwise the text.
    public init(reading text: String) {
        let digits = text.utf8.dropFirst(text.begins(with: "-") || text.begins(with: "+") ? 1 : 0)
        if digits.allSatisfy({ $0.isDigit || $0 == UInt8(ascii: ".") }) {
            let hasLeadingZero = digits.first == UInt8(ascii: "0") && digits.dropFirst().first?.isDigit == true
            let number = text.includes(".") ? Double(text).map(Value.float) : Int(text).map(Value.int)
            self = hasLeadingZero ? .string(text) : number ?? .string(text)
        } else if ["True", "False", "None"].contains(text)
            || text.utf8.first.map({ "[{(".utf8.contains($0) || $0.isDigit && text.contains(",") }) == true
        {
            self = Parser.literal(text).flatMap { $0.string == nil ? $0 : nil } ?? .string(text)
        } else {
            self = .string(text)
        }
    }

    /// Reads JSON. Unlike `JSON`, it keeps the order of members and tells 21.0 from 21, both of which a template can see.
    public init?(json bytes: [UInt8]) {
        guard let value = try? JSONReader.read(bytes, with: Value.init(takenFrom:)) else { return nil }
        self = value
    }

    private init(takenFrom reader: inout JSONReader) throws(Failure) {
        switch try reader.next() {
        case .null: self = .null
        case .bool(let flag): self = .bool(flag)
        case .integer(let whole): self = .int(whole)
        case .float(let number): self = .float(number)
        case .digits(let text), .string(let text): self = .string(text)
        case .array:
            var items: [Value] = []
            while try reader.hasItem() { items.append(try Value(takenFrom: &reader)) }
            self = .list(items)
        case .object:
            var pairs: [Pair] = []
            while let key = try reader.nextKey() {
                pairs.append(Pair(key: .string(key), value: try Value(takenFrom: &reader)))
            }
            self.init(pairs: pairs)
        }
    }

    /// A message's payload under `name`, and under `name_json` too if it is JSON. It is parsed once for all who ask.
    public static func variables(of message: Message, as name: String) -> [String: Value] {
        let (text, json) = message.read { (Value.string(message.text), Value(json: message.payload)) }
        var variables = [name: text]
        variables["\(name)_json"] = json
        return variables
    }

    public init(_ json: JSON) {
        self =
            switch json {
            case .null: .null
            case .bool(let flag): .bool(flag)
            case .number(let number): Int(exactly: number).map(Value.int) ?? .float(number)
            case .digits(let digits): Int(digits).map(Value.int) ?? .string(digits)
            case .string(let text): .string(text)
            case .array(let items): .list(items.map(Value.init))
            case .object(let members): Value(members: members.sorted(by: \.key).map { ($0.key, Value($0.value)) })
            }
    }

    /// Throws unless the value is small enough to keep, which a variable that is built from itself in a loop soon is
    /// not.
    public func checkSize(in world: World) throws {
        let rendering = Rendering(variables: [:], world: world)
        defer { world.steps += rendering.steps }
        try rendering.admit(self)
    }

    public var json: JSON {
        switch self {
        case .null, .undefined: .null
        case .bool(let flag): .bool(flag)
        case .int(let whole): JSON(whole)
        case .float(let number): .number(number)
        case .list(let items), .tuple(let items): .array(items.map(\.json))
        case .dictionary(let pairs): .object(Dictionary(pairs.map { ($0.key.text, $0.value.json) }) { $1 })
        case .time(let time): .string(time.text(separator: "T"))
        default: .string(text)
        }
    }

    public func jsonText(sortingKeys: Bool = false, gap: String = "") -> String {
        func inner(_ value: Value) -> String { value.jsonText(sortingKeys: sortingKeys, gap: gap) }
        if let list { return "[\(list.map(inner).joined(separator: ",\(gap)"))]" }
        if case .float(let number) = self, number.isFinite { return text }
        if case .int = self { return text }
        guard let pairs else { return json.text }
        let members = (sortingKeys ? pairs.sorted(by: \.key.text) : pairs).map {
            "\(JSON.string($0.key.text).text):\(gap)\(inner($0.value))"
        }
        return "{\(members.joined(separator: ",\(gap)"))}"
    }

    private static func quoted(_ text: String) -> String {
        let quote: Unicode.Scalar = text.contains("'") && !text.contains("\"") ? "\"" : "'"
        let escapes: [Unicode.Scalar: String] = [
            "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t", quote: "\\\(quote)",
        ]
        return "\(quote)\(text.unicodeScalars.map { escapes[$0] ?? String($0) }.joined())\(quote)"
    }

    private static func text(ofSpan length: Int) -> String {
        let (days, rest) = length.flooredDivision(by: Timestamp.day)
        let (seconds, fraction) = rest.flooredDivision(by: 1_000_000)
        return (days == 0 ? "" : "\(days) day\(abs(days) == 1 ? "" : "s"), ")
            + printed("%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60, seconds % 60)
            + (fraction == 0 ? "" : printed(".%06ld", fraction))
    }
}
