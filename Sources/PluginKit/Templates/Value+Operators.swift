import Glibc
import HubCore

// Comparison and arithmetic.
extension Value {
    private static let overflow = Failure("a whole number is too large")

    public func equals(_ other: Value) -> Bool {
        switch (self, other) {
        case (.undefined, .undefined): true
        case (.list(let a), .list(let b)), (.tuple(let a), .tuple(let b)): a.elementsEqual(b) { $0.equals($1) }
        case (.dictionary(let a), .dictionary(let b)): a.count == b.count && Self.all(a, areAmong: b)
        case (.time(let a), .time(let b)): (try? a.microseconds(since: b)) == 0
        case (.float, _), (_, .float), (.bool, _), (_, .bool): number != nil && number == other.number
        default: self == other
        }
    }

    func isLess(than other: Value) throws -> Bool {
        if let a = int, let b = other.int { return a < b }
        if let a = number, let b = other.number { return a < b }
        switch (self, other) {
        case (.string(let a), .string(let b)): return a.utf8.lexicographicallyPrecedes(b.utf8)
        case (.list(let a), .list(let b)), (.tuple(let a), .tuple(let b)):
            return try zip(a, b).first { !$0.equals($1) }.map { try $0.isLess(than: $1) } ?? (a.count < b.count)
        case (.time(let a), .time(let b)): return try a.microseconds(since: b) < 0
        case (.span(let a), .span(let b)): return a < b
        default: throw mismatch("<", other)
        }
    }

    func contains(_ item: Value, in rendering: Rendering) throws -> Bool {
        guard let text = string else {
            return try rendering.items(of: self).contains { try $0.equals(rendering.admitIfLarge(item)) }
        }
        guard let part = item.string else { throw item.misfit("is no text") }
        try rendering.admit(self)
        return part.isEmpty || text.pieces(between: part, most: 1).count > 1
    }

    func applying(_ sign: String, to other: Value) throws -> Value {
        if sign == "~" { return .string(text + other.text) }
        if let a = int, let b = other.int, sign != "/", sign != "**" || b >= 0 {
            return .int(try Self.whole(a, sign, b))
        }
        if let a = number, let b = other.number { return .float(try Self.real(a, sign, b)) }
        switch (self, sign, other) {
        case (.string(let a), "+", .string(let b)): return .string(a + b)
        case (.list(let a), "+", .list(let b)): return .list(a + b)
        case (.tuple(let a), "+", .tuple(let b)): return .tuple(a + b)
        case (.string(let format), "%", .tuple(let values)): return .string(try percentFormatted(format, values))
        case (.string(let format), "%", _): return .string(try percentFormatted(format, [other]))
        case (.string(let text), "*", .int(let count)):
            return .string(String(repeating: text, count: try Self.repeats(count, of: text.utf8.count)))
        case (.list(let items), "*", .int(let count)):
            return .list(Array(repeatElement(items, count: try Self.repeats(count, of: items.count)).joined()))
        case (.int, "*", .string), (.int, "*", .list), (.int, "*", .span), (.float, "*", .span), (.span, "+", .time):
            return try other.applying(sign, to: self)
        case (.time(let time), "+", .span(let length)): return .time(try time.adding(length))
        case (.time(let time), "-", .span(let length)): return .time(try time.adding(-length))
        case (.time(let a), "-", .time(let b)): return .span(microseconds: try a.microseconds(since: b))
        case (.span(let a), "+", .span(let b)), (.span(let a), "-", .span(let b)), (.span(let a), "%", .span(let b)):
            return try Value(microseconds: Double(Self.whole(a, sign, b)))
        case (.span(let a), "/", .span(let b)), (.span(let a), "//", .span(let b)):
            return try Value.int(a).applying(sign, to: .int(b))
        case (.span(let length), "*", _), (.span(let length), "/", _):
            guard let factor = other.number else { throw mismatch(sign, other) }
            return try Value(microseconds: Self.real(Double(length), sign, factor))
        default: throw mismatch(sign, other)
        }
    }

    init(microseconds: Double) throws {
        guard abs(microseconds) < 1e18 else { throw Failure("a length of time is too large") }
        self = .span(microseconds: Int(microseconds.rounded(.toNearestOrEven)))
    }

    init(truncating number: Double) throws {
        guard let whole = Int(exactly: number.rounded(.towardZero)) else { throw Self.overflow }
        self = .int(whole)
    }

    private static func all(_ pairs: [Pair], areAmong others: [Pair]) -> Bool {
        let values = Dictionary(others.map { ($0.key.identity, $0.value) }) { $1 }
        return pairs.allSatisfy { values[$0.key.identity]?.equals($0.value) == true }
    }

    private func mismatch(_ sign: String, _ other: Value) -> Failure {
        (other.isUndefined ? other : self).misfit(
            "\(sign) \(other.written.abridged(to: 60)) mixes types that do not fit")
    }

    private static func repeats(_ count: Int, of size: Int) throws -> Int {
        guard count <= TemplateLimit.textBytes / max(1, size) else { throw TemplateLimit.tooLong }
        return size == 0 ? 0 : max(0, count)
    }

    private static func whole(_ a: Int, _ sign: String, _ b: Int) throws -> Int {
        let result: (partialValue: Int, overflow: Bool)
        switch sign {
        case "+": result = a.addingReportingOverflow(b)
        case "-": result = a.subtractingReportingOverflow(b)
        case "*": result = a.multipliedReportingOverflow(by: b)
        case "**":
            let count = a.magnitude > 1 ? min(b, 64) : min(b, 2 + b % 2)
            return try repeatElement(a, count: count).reduce(1) { try whole($0, "*", $1) }
        default:
            guard b != 0 else { throw Failure("it divides by zero") }
            guard a != .min else { throw overflow }
            let (quotient, remainder) = a.flooredDivision(by: b)
            return sign == "%" ? remainder : quotient
        }
        guard !result.overflow else { throw overflow }
        return result.partialValue
    }

    private static func real(_ a: Double, _ sign: String, _ b: Double) throws -> Double {
        switch sign {
        case "+": return a + b
        case "-": return a - b
        case "*": return a * b
        case "**" where a != 0 || b >= 0: return pow(a, b)
        default:
            guard b != 0, sign != "**" else { throw Failure("it divides by zero") }
            if sign == "/" { return a / b }
            let rest = fmod(a, b)
            let remainder = rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest
            return sign == "%" ? remainder : ((a - remainder) / b).rounded()
        }
    }
}
