import HubCore

enum Token: Equatable {
    case text(String)
    case name(String)
    case literal(Value)
    /// An operator, a bracket, or one of `{{`, `}}`, `{%` and `%}`.
    case sign(String)
    case end
}

/// Cuts a template into tokens.
struct Lexer {
    private static let signs = ["**", "//", "==", "!=", "<=", ">="] + "+-*/%~<>=()[]{}.,:|".map(String.init)
    private static let unclosedQuote = Failure("a quote is not closed")

    private var rest: ArraySlice<UInt8>
    private var tokens: [Token] = []

    static func tokens(ofTemplate source: String) throws -> [Token] {
        var lexer = Lexer(rest: Array(source.utf8)[...])
        do { try lexer.template() } catch let failure as Failure
            where failure == unclosedQuote && CurlyQuotes.occur(in: source)
        {
            throw Template.curlyQuote
        }
        return lexer.tokens
    }

    static func tokens(ofExpression source: String) throws -> [Token] {
        var lexer = Lexer(rest: Array(source.utf8)[...])
        try lexer.code(until: nil)
        return lexer.tokens
    }

    private mutating func template() throws {
        while !rest.isEmpty {
            let start = rest.indices.dropLast().first {
                rest[$0] == UInt8(ascii: "{") && "{%#".utf8.contains(rest[$0 + 1])
            }
            var text = rest[..<(start ?? rest.endIndex)]
            rest = rest[text.endIndex...]
            let opener = ["{{", "{%", "{#"].first { take($0) }
            if take("-") {
                while text.last?.isSpace == true { text.removeLast() }
            } else {
                _ = opener == "{%" && take("+")
            }
            if !text.isEmpty { tokens.append(.text(String(decoding: text, as: UTF8.self))) }
            if opener == "{#" {
                guard let end = rest.firstRange(of: "#}".utf8) else { throw Failure("a comment has no #}") }
                let trims = rest[..<end.lowerBound].last == UInt8(ascii: "-")
                rest = rest[end.upperBound...].drop { trims && $0.isSpace }
            } else if let opener {
                tokens.append(.sign(opener))
                try code(until: opener == "{{" ? "}}" : "%}")
            }
        }
    }

    private mutating func code(until closer: String?) throws {
        var braces = 0
        while true {
            rest = rest.drop(while: \.isSpace)
            if let closer, braces <= 0 {
                let trims = take("-" + closer)
                if trims { rest = rest.drop(while: \.isSpace) }
                if trims || take(closer) { return tokens.append(.sign(closer)) }
            }
            guard let byte = rest.first else {
                if let closer { throw Failure("\(closer) is missing") }
                return
            }
            if byte.isDigit {
                tokens.append(.literal(try number()))
            } else if byte.isWordy {
                let name = take(while: \.isWordy)
                guard name.utf8.count <= TemplateLimit.nameBytes else {
                    throw Failure("a name is over \(TemplateLimit.nameBytes) characters")
                }
                tokens.append(.name(name))
            } else if "'\"".utf8.contains(byte) {
                tokens.append(.literal(.string(try string())))
            } else if let sign = Self.signs.first(where: { take($0) }) {
                braces += sign == "{" ? 1 : sign == "}" ? -1 : 0
                tokens.append(.sign(sign))
            } else {
                let stray = String(String(decoding: rest.prefix(4), as: UTF8.self).prefix(1))
                throw CurlyQuotes.occur(in: stray) ? Template.curlyQuote : Failure("\(stray) has no meaning here")
            }
        }
    }

    private mutating func number() throws -> Value {
        let bases = ["0x": 16, "0o": 8, "0b": 2]
        if let base = bases.first(where: { take($0.key) })?.value {
            guard let number = Int(take(while: \.isWordy), radix: base) else { throw Failure("a number is malformed") }
            return .int(number)
        }
        var text = take { $0.isDigit || $0 == UInt8(ascii: "_") }
        // In `list.0.1` neither dot is a decimal point.
        for mark in tokens.last == .sign(".") ? [] : [".", "e+", "e-", "e", "E+", "E-", "E"]
        where rest.dropFirst(mark.count).first?.isDigit == true && take(mark) {
            text += mark + take(while: \.isDigit)
        }
        text.removeAll { $0 == "_" }
        if let whole = Int(text) { return .int(whole) }
        guard let number = Double(text), !text.utf8.allSatisfy(\.isDigit) else {
            throw Failure("the number \(text.abridged(to: 30)) is too large")
        }
        return .float(number)
    }

    private mutating func string() throws -> String {
        let quote = rest.removeFirst()
        let start = take { $0 != quote && $0 != UInt8(ascii: "\\") }
        if rest.first == quote {
            rest.removeFirst()
            return start
        }
        var units = Array(start.utf16)
        while true {
            units += take { $0 != quote && $0 != UInt8(ascii: "\\") }.utf16
            if rest.popFirst() == quote { return String(decoding: units, as: UTF16.self) }
            guard let letter = rest.first.map(Unicode.Scalar.init) else { throw Self.unclosedQuote }
            let digits = ["x": 2, "u": 4, "U": 8][letter] ?? 0
            let code = UInt32(String(decoding: rest.dropFirst().prefix(digits), as: UTF8.self), radix: 16)
            let plain: [Unicode.Scalar: String] = [
                "n": "\n", "t": "\t", "r": "\r", "b": "\u{8}", "f": "\u{C}", "\\": "\\", "'": "'", "\"": "\"", "\n": "",
                "/": "\\/",
            ]
            if let code {
                units += Unicode.Scalar(code).map { Array($0.utf16) } ?? [UInt16(truncatingIfNeeded: code)]
            } else {
                units += (plain[letter] ?? "\\").utf16
            }
            rest = rest.dropFirst(code != nil ? digits + 1 : plain[letter] != nil ? 1 : 0)
        }
    }

    private mutating func take(_ text: String) -> Bool {
        guard rest.starts(with: text.utf8) else { return false }
        rest = rest.dropFirst(text.utf8.count)
        return true
    }

    private mutating func take(while isWanted: (UInt8) -> Bool) -> String {
        let taken = rest.prefix(while: isWanted)
        rest = rest.dropFirst(taken.count)
        return String(decoding: taken, as: UTF8.self)
    }
}

extension UInt8 {
    fileprivate var isSpace: Bool { self == 32 || (9...13).contains(self) }
    fileprivate var isWordy: Bool { isDigit || self == UInt8(ascii: "_") || (97...122).contains(self | 32) }
}
