/// Reads JSON a value at a time, for a caller that builds its own kind of value from it.
///
/// Members come in their order, whole numbers keep their digits, and 21.0 stays apart from 21. Templates can see all
/// three, and no JSON library in Debian keeps them all.
public struct JSONReader {
    /// A value, or the start of one that holds others.
    public enum Token {
        case null
        case bool(Bool)
        case integer(Int)
        /// A whole number that is too long for an `Int`.
        case digits(String)
        case float(Double)
        case string(String)
        /// Call ``JSONReader/hasItem()`` before each of its items.
        case array
        /// Call ``JSONReader/nextKey()`` before each of its values.
        case object
    }

    private static let invalid = Failure("it is not valid JSON")

    private let bytes: [UInt8]
    private var position: Int
    private var depth = 0
    /// Whether nothing has been read of the innermost array or object, in which case no comma comes next.
    private var isAtStart = false

    /// Hands the reader to `build`, and throws unless that has read the whole text.
    public static func read<Value>(_ bytes: [UInt8], with build: (inout JSONReader) throws(Failure) -> Value)
        throws(Failure) -> Value
    {
        var reader = JSONReader(bytes)
        let value = try build(&reader)
        guard reader.skipSpace() == nil else { throw invalid }
        return value
    }

    /// Tells where each member of an object has its key, without the quotes, and its value. It builds neither.
    ///
    /// Returns false for anything but a valid object, and also if a key holds an escape.
    public static func scanObject(_ bytes: [UInt8], _ found: (_ key: Range<Int>, _ value: Range<Int>) -> Void) -> Bool {
        var reader = JSONReader(bytes)
        guard reader.skipSpace() == "{", (try? reader.next()) != nil else { return false }
        do {
            while try reader.goesOn(until: "}") {
                guard let key = reader.plainString(), reader.take(":"), reader.skipSpace() != nil else { return false }
                let start = reader.position
                try reader.skipValue()
                found(key, start..<reader.position)
            }
        } catch { return false }
        return reader.skipSpace() == nil
    }

    private init(_ bytes: [UInt8]) {
        self.bytes = bytes
        position = bytes.count >= 3 && (bytes[0], bytes[1], bytes[2]) == (0xEF, 0xBB, 0xBF) ? 3 : 0
    }

    private mutating func skipValue() throws(Failure) {
        if depth <= Limit.nesting {
            guard plainString() == nil else { return }
            let start = position
            _ = skipNumber()
            if bytes.withUnsafeBufferPointer({ UnsafeBufferPointer(rebasing: $0[start..<position]).isPlainNumber }) {
                return
            }
            position = start
        }
        switch try next() {
        case .array: while try hasItem() { try skipValue() }
        case .object: while try nextKey() != nil { try skipValue() }
        default: break
        }
    }

    /// Takes a string that has no escape, if one comes next, and returns where its content lies.
    private mutating func plainString() -> Range<Int>? {
        guard skipSpace() == "\"" else { return nil }
        let end = endOfRun(from: position + 1)
        guard end < bytes.count, bytes[end] == UInt8(ascii: "\"") else { return nil }
        return exchange(&position, with: end + 1) + 1..<end
    }

    private func text(in range: Range<Int>) -> String { bytes.withUnsafeBufferPointer { String(utf8: $0[range]) } }

    public mutating func next() throws(Failure) -> Token {
        guard depth <= Limit.nesting else { throw Failure("it is nested more than \(Limit.nesting) deep") }
        switch skipSpace() {
        case "\"": return .string(try string())
        case let bracket? where bracket == "[" || bracket == "{":
            position += 1
            depth += 1
            isAtStart = true
            return bracket == "[" ? .array : .object
        case "t": return try word("true", .bool(true))
        case "f": return try word("false", .bool(false))
        case "n": return try word("null", .null)
        default: return try number()
        }
    }

    /// Returns whether the array has another item.
    public mutating func hasItem() throws(Failure) -> Bool { try goesOn(until: "]") }

    /// Returns the object's next key, or nil at the end of the object.
    public mutating func nextKey() throws(Failure) -> String? {
        guard try goesOn(until: "}") else { return nil }
        guard skipSpace() == "\"" else { throw Self.invalid }
        let key = try string()
        guard take(":") else { throw Self.invalid }
        return key
    }

    private mutating func goesOn(until closer: Unicode.Scalar) throws(Failure) -> Bool {
        defer { isAtStart = false }
        if take(closer) {
            depth -= 1
            return false
        }
        guard isAtStart || take(",") else { throw Self.invalid }
        return true
    }

    /// Returns the byte after the space. Control characters count as space, since some devices end a text with a zero.
    private mutating func skipSpace() -> Unicode.Scalar? {
        while position < bytes.count, bytes[position] <= UInt8(ascii: " ") { position += 1 }
        return position < bytes.count ? Unicode.Scalar(bytes[position]) : nil
    }

    private mutating func take(_ mark: Unicode.Scalar) -> Bool {
        guard skipSpace() == mark else { return false }
        position += 1
        return true
    }

    private mutating func word(_ word: StaticString, _ token: Token) throws(Failure) -> Token {
        for index in 0..<word.utf8CodeUnitCount {
            guard position < bytes.count, bytes[position] == word.utf8Start[index] else { throw Self.invalid }
            position += 1
        }
        return token
    }

    /// Goes past all that could be part of a number, and returns whether that is a whole one.
    private mutating func skipNumber() -> Bool {
        let start = position
        var isWhole = true
        scan: while position < bytes.count {
            switch Unicode.Scalar(bytes[position]) {
            case "0"..."9": break
            case "-" where position == start: break
            case ".", "e", "E", "-", "+":
                guard position > start else { break scan }
                isWhole = false
            default: break scan
            }
            position += 1
        }
        return isWhole
    }

    private mutating func number() throws(Failure) -> Token {
        let start = position
        let isWhole = skipNumber()
        let text = text(in: start..<position)
        if isWhole, let whole = Int(text) { return .integer(whole) }
        guard let number = Double(text) else { throw Self.invalid }
        return isWhole ? .digits(text) : .float(number)
    }

    private mutating func string() throws(Failure) -> String {
        if let content = plainString() { return text(in: content) }
        position += 1
        var unescaped: [UInt8] = []
        while true {
            let end = endOfRun(from: position)
            guard end < bytes.count else { throw Self.invalid }
            bytes.withUnsafeBufferPointer { unescaped += UnsafeBufferPointer(rebasing: $0[position..<end]) }
            position = end + 1
            if bytes[end] == UInt8(ascii: "\"") { return String(decoding: unescaped, as: UTF8.self) }
            UTF8.encode(try escape()) { unescaped.append($0) }
        }
    }

    /// The place of the next quote or backslash, or else the end.
    private func endOfRun(from start: Int) -> Int {
        bytes.withUnsafeBufferPointer { bytes in
            var end = start
            while end < bytes.count, bytes[end] != UInt8(ascii: "\""), bytes[end] != UInt8(ascii: "\\") { end += 1 }
            return end
        }
    }

    private mutating func escape() throws(Failure) -> Unicode.Scalar {
        guard position < bytes.count else { throw Self.invalid }
        position += 1
        switch Unicode.Scalar(bytes[position - 1]) {
        case let plain where plain == "\"" || plain == "\\" || plain == "/": return plain
        case "b": return "\u{8}"
        case "f": return "\u{C}"
        case "n": return "\n"
        case "r": return "\r"
        case "t": return "\t"
        case "u":
            var code = try codeUnit()
            if UTF16.isLeadSurrogate(UInt16(code)) {
                _ = try word("\\u", .null)
                let trail = try codeUnit()
                guard UTF16.isTrailSurrogate(UInt16(trail)) else { throw Self.invalid }
                code = 0x10000 + (code & 0x3FF) << 10 + trail & 0x3FF
            }
            guard let scalar = Unicode.Scalar(code) else { throw Self.invalid }
            return scalar
        default: throw Self.invalid
        }
    }

    private mutating func codeUnit() throws(Failure) -> UInt32 {
        let digits = bytes[position...].prefix(4)
        position += digits.count
        // The first digit is checked because `UInt32` would also take a sign.
        guard digits.count == 4, digits.first ?? 0 >= UInt8(ascii: "0"),
            let code = UInt32(String(decoding: digits, as: UTF8.self), radix: 16)
        else { throw Self.invalid }
        return code
    }
}
