import HubCore

/// Reads JSON as Python does: members stay in their order, and 21.0 stays a float. cJSON can do only the first.
struct PayloadReader {
    private var rest: ArraySlice<UInt8>

    static func read(_ bytes: [UInt8]) -> Value? {
        var reader = PayloadReader(rest: bytes[...])
        let value = reader.value(depth: 0)
        return reader.next == nil ? value : nil
    }

    /// The next byte that is no white space.
    private var next: Unicode.Scalar? {
        mutating get {
            rest = rest.drop { $0 <= UInt8(ascii: " ") }
            return rest.first.map(Unicode.Scalar.init)
        }
    }

    private mutating func value(depth: Int) -> Value? {
        guard depth <= TemplateLimit.nesting else { return nil }
        switch next {
        case "\"": return string().map(Value.string)
        case "[": return items(until: "]") { $0.value(depth: depth + 1) }.map(Value.list)
        case "{":
            return items(until: "}") { reader -> Value.Pair? in
                guard reader.next == "\"", let key = reader.string(), reader.take(":") else { return nil }
                return reader.value(depth: depth + 1).map { Value.Pair(key: .string(key), value: $0) }
            }.map(Value.init(pairs:))
        default: return word()
        }
    }

    private mutating func items<Item>(until closer: Unicode.Scalar, _ item: (inout PayloadReader) -> Item?) -> [Item]? {
        rest.removeFirst()
        var items: [Item] = []
        while !take(closer) {
            guard items.isEmpty || take(","), let next = item(&self) else { return nil }
            items.append(next)
        }
        return items
    }

    private mutating func string() -> String? {
        var (end, hasEscapes) = (rest.startIndex + 1, false)
        while end < rest.endIndex, rest[end] != UInt8(ascii: "\"") {
            hasEscapes = hasEscapes || rest[end] == UInt8(ascii: "\\")
            end += rest[end] == UInt8(ascii: "\\") ? 2 : 1
        }
        guard end < rest.endIndex else { return nil }
        let quoted = exchange(&rest, with: rest[(end + 1)...])[...end]
        guard hasEscapes else { return String(decoding: quoted.dropFirst().dropLast(), as: UTF8.self) }
        return (try? JSON(parsing: Array(quoted)))?.string
    }

    private mutating func word() -> Value? {
        let bytes = rest.prefix { $0 > UInt8(ascii: " ") && !",]}".utf8.contains($0) }
        rest = rest.dropFirst(bytes.count)
        switch String(decoding: bytes, as: UTF8.self) {
        case "true": return .bool(true)
        case "false": return .bool(false)
        case "null": return .null
        case let text:
            guard bytes.first != UInt8(ascii: "+"), bytes.allSatisfy({ $0.isDigit || "+-.eE".utf8.contains($0) }) else {
                return nil
            }
            return Int(text).map(Value.int) ?? Double(text).map(Value.float)
        }
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        guard next == mark else { return false }
        rest.removeFirst()
        return true
    }
}
