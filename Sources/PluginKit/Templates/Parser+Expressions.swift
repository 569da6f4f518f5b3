import HubCore

struct Expression {
    /// The expression's value, if it is made of literals alone.
    var constant: Value?
    /// The names after `states`, if the expression is like `states.light.porch`.
    var statesPath: [String]?
    /// The variable's name, if the expression is a variable and nothing more.
    var variable: String?
    /// Whether the expression ends in the filter `urlencode`.
    var isEncoded = false
    private var height = 0
    private let evaluate: (Rendering) throws -> Value

    init(_ value: Value) { (constant, evaluate) = (value, { _ in value }) }

    init(using parts: [Expression], _ evaluate: @escaping (Rendering) throws -> Value) throws {
        self.evaluate = evaluate
        height = (parts.map(\.height).max() ?? 0) + 1
        if height > TemplateLimit.chain { throw Failure("it has over \(TemplateLimit.chain) operations in a row") }
    }

    /// A list or dictionary of the parts.
    init(collecting parts: [Expression], _ make: @escaping ([Value]) -> Value) throws {
        try self.init(using: parts) { rendering in
            let values = try parts.map { try $0(rendering) }
            try rendering.admit(.list(values))
            return make(values)
        }
        let constants = parts.compactMap(\.constant)
        if constants.count == parts.count { constant = make(constants) }
    }

    func callAsFunction(_ rendering: Rendering) throws -> Value {
        try rendering.spend()
        return try evaluate(rendering)
    }
}

// One function for each level of Jinja's precedence, from the loosest.
extension Parser {
    private static let arithmeticLevels = [["+", "-"], ["~"], ["*", "/", "//", "%"], ["**"]]

    /// The value of a text that holds literals alone.
    static func literal(_ text: String) -> Value? {
        guard let tokens = try? Lexer.tokens(ofExpression: text),
            !tokens.contains(where: ["true", "false", "none"].map(Token.name).contains)
        else { return nil }
        var parser = Parser(tokens)
        let value = try? parser.expressions().constant
        return parser.peek() == .end ? value : nil
    }

    /// One expression, or several as a tuple.
    mutating func expressions() throws -> Expression {
        var parts = [try expression()]
        guard isAt(",") else { return parts[0] }
        while take(","), ![")", "}}", "%}"].contains(where: isAt) { parts.append(try expression()) }
        return try Expression(collecting: parts, Value.tuple)
    }

    mutating func expression() throws -> Expression {
        try nested { parser in
            var result = try parser.disjunction()
            while parser.take("if") {
                let value = result
                let test = try parser.disjunction()
                let other = parser.take("else") ? try parser.expression() : Expression(.undefined("else"))
                result = try Expression(using: [value, test, other]) { try test($0).isTrue ? value($0) : other($0) }
            }
            return result
        }
    }

    mutating func disjunction() throws -> Expression { try logic("or") }

    private mutating func logic(_ word: String) throws -> Expression {
        func operand(_ parser: inout Parser) throws -> Expression {
            try word == "or" ? parser.logic("and") : parser.negation()
        }
        var result = try operand(&self)
        while take(word) {
            let left = result
            let right = try operand(&self)
            result = try Expression(using: [left, right]) {
                let value = try left($0)
                return value.isTrue == (word == "or") ? value : try right($0)
            }
        }
        return result
    }

    private mutating func negation() throws -> Expression {
        try take("not") ? nested { try $0.negation() }.negated() : comparison()
    }

    private mutating func comparison() throws -> Expression {
        let first = try arithmetic(level: 0)
        var links: [(test: Function, isNegated: Bool, operand: Expression)] = []
        while true {
            let isNegated = peek(1) == .name("in") && take("not")
            guard let sign = ["==", "!=", "<", "<=", ">", ">=", "in"].first(where: { take($0) }) else { break }
            links.append((try Library.test.named(sign), isNegated, try arithmetic(level: 0)))
        }
        guard !links.isEmpty else { return first }
        return try Expression(using: [first] + links.map(\.operand)) { rendering in
            var left = try first(rendering)
            for link in links {
                let right = try link.operand(rendering)
                if try link.test([left, right], in: rendering).isTrue == link.isNegated { return .bool(false) }
                left = right
            }
            return .bool(true)
        }
    }

    private mutating func arithmetic(level: Int) throws -> Expression {
        guard level < Self.arithmeticLevels.count else { return try filtered(signed()) }
        var result = try arithmetic(level: level + 1)
        while let sign = Self.arithmeticLevels[level].first(where: { take($0) }) {
            let left = result
            let right = try arithmetic(level: level + 1)
            result = try Expression(using: [left, right]) { rendering in
                let a = try left(rendering)
                let b = try right(rendering)
                // Only a format can make a small result of large operands.
                if sign == "%" {
                    try rendering.spendByLetter(on: a)
                    try rendering.admitIfLarge(b)
                }
                return try rendering.admit(a.applying(sign, to: b))
            }
        }
        return result
    }

    private mutating func signed() throws -> Expression {
        guard let factor = take("-") ? -1 : take("+") ? 1 : nil else { return try suffixed(primary()) }
        let operand = try nested { try $0.signed() }
        func apply(_ value: Value) throws -> Value {
            guard value.string == nil, value.list == nil else { throw value.misfit("is no number") }
            return try value.applying("*", to: .int(factor))
        }
        if let constant = operand.constant, constant.number != nil { return Expression(try apply(constant)) }
        return try Expression(using: [operand]) { try apply(operand($0)) }
    }

    private mutating func filtered(_ subject: Expression) throws -> Expression {
        var result = subject
        while true {
            if take("|") {
                let filter = try name()
                result = try call(Library.filter, filter, on: result)
                result.isEncoded = filter == "urlencode"
            } else if take("is") {
                let isNegated = take("not")
                let test = try name()
                let hasBareArgument =
                    switch peek() {
                    case .name(let word): !["else", "or", "and", "if", "is"].contains(word)
                    case .literal, .sign("["), .sign("{"): true
                    default: false
                    }
                result = try call(Library.test, test, on: result, bare: hasBareArgument ? suffixed(primary()) : nil)
                if isNegated { result = try result.negated() }
            } else {
                return result
            }
        }
    }

    private mutating func suffixed(_ subject: Expression) throws -> Expression {
        var result = subject
        while true {
            if take(".") {
                if case .literal(let index) = peek(), take() != .end {
                    result = try member(Expression(index), of: result)
                } else {
                    let name = try name()
                    if let macro = result.variable.flatMap({ macros["\($0).\(name)"] }) {
                        result = try call(macro)
                    } else {
                        result =
                            try isAt("(")
                            ? call(Library.method, name, on: result) : member(Expression(.string(name)), of: result)
                    }
                }
            } else if take("[") {
                result = try subscripted(result)
            } else {
                return result
            }
        }
    }

    private mutating func subscripted(_ subject: Expression) throws -> Expression {
        var bounds: [Expression] = []
        repeat { bounds.append(isAt(":") || isAt("]") ? Expression(.null) : try expression()) } while take(":")
        try expect("]")
        guard bounds.count > 1 else { return try member(bounds[0], of: subject) }
        return try Expression(using: [subject] + bounds) { rendering in
            try rendering.slice(subject(rendering), bounds.map { try $0(rendering) })
        }
    }

    private mutating func member(_ key: Expression, of subject: Expression) throws -> Expression {
        let name = key.constant?.string
        if let name, Library.missingMembers.contains(name) { throw Failure("the attribute \(name) is not supported") }
        var result = try Expression(using: [subject, key]) { try $0.member(key($0), of: subject($0)) }
        if let name, let path = subject.statesPath.map({ $0 + name.pieces(between: ".") }) {
            if path.count == 2 { entities.append(path.joined(separator: ".")) } else { result.statesPath = path }
        }
        return result
    }

    private mutating func primary() throws -> Expression {
        if case .literal(var value) = peek(), take() != .end {
            while let first = value.string, case .literal(.string(let more)) = peek(), take() != .end {
                value = .string(first + more)
            }
            return Expression(value)
        }
        if take("(") {
            if take(")") { return Expression(.tuple([])) }
            let inner = try expressions()
            try expect(")")
            return inner
        }
        if take("[") { return try Expression(collecting: list(until: "]") { [try $0.expression()] }, Value.list) }
        if take("{") {
            let parts = try list(until: "}") { parser in
                let key = try parser.expression()
                try parser.expect(":")
                return [key, try parser.expression()]
            }
            return try Expression(collecting: parts) { values in
                Value(
                    pairs: stride(from: 0, to: values.count, by: 2).map {
                        .init(key: values[$0], value: values[$0 + 1])
                    })
            }
        }
        guard case .name = peek() else { throw unexpected(wanting: "a value") }
        let name = try name()
        if let keyword = Library.keyword(name) { return Expression(keyword) }
        if isAt("("), let macro = macros[name] { return try call(macro) }
        if isAt("(") { return try call(Library.function, name, on: nil) }
        var variable = try Expression(using: []) { $0.variables[name] ?? Library.global(name) }
        variable.variable = name
        variable.statesPath = name == "states" ? [] : nil
        return variable
    }

    mutating func list<Item>(until closer: String, _ read: (inout Parser) throws -> [Item]) throws -> [Item] {
        var items: [Item] = []
        while !take(closer) {
            items += try read(&self)
            if !isAt(closer), !take(",") { throw unexpected(wanting: closer) }
        }
        return items
    }

    private mutating func call(_ library: Library, _ name: String, on subject: Expression?, bare: Expression? = nil)
        throws -> Expression
    {
        let function = try library.named(name)
        let arguments = try [subject, bare].compactMap { $0.map { Argument(value: $0) } } + self.arguments()
        try function.check(
            arguments.filter { !$0.isSpread }.map { ($0.name, $0.value.constant) },
            as: "the \(library.rawValue) \(name)")
        if function.parameters.first == "entity_id", let id = arguments.first?.value.constant?.string {
            entities.append(id)
        }
        return try Expression(using: arguments.map(\.value)) { rendering in
            let (positional, named) = try Argument.evaluate(arguments, in: rendering)
            return try function(positional, named: named, in: rendering)
        }
    }

    private mutating func call(_ macro: Macro) throws -> Expression {
        let arguments = try arguments()
        return try Expression(using: arguments.map(\.value)) { rendering in
            let (positional, named) = try Argument.evaluate(arguments, in: rendering)
            return try macro(positional, named: named, in: rendering)
        }
    }

    private mutating func arguments() throws -> [Argument] {
        guard take("(") else { return [] }
        return try list(until: ")") { parser in
            if parser.take("**") { return [Argument(name: "", isSpread: true, value: try parser.expression())] }
            if parser.take("*") { return [Argument(isSpread: true, value: try parser.expression())] }
            let name = parser.peek(1) == .sign("=") ? try parser.name() : nil
            if name != nil { try parser.expect("=") }
            return [Argument(name: name, value: try parser.expression())]
        }
    }
}

private struct Argument {
    var name: String?
    /// Whether the argument is `*list` or, if `name` is set, `**dictionary`.
    var isSpread = false
    let value: Expression

    static func evaluate(_ arguments: [Argument], in rendering: Rendering) throws -> (
        positional: [Value], named: [(key: String, value: Value)]
    ) {
        var positional = [Value]()
        var named = [(key: String, value: Value)]()
        for argument in arguments {
            let value = try argument.value(rendering)
            switch (argument.name, argument.isSpread) {
            case (nil, false): positional.append(value)
            case (nil, true): positional += try rendering.items(of: value)
            case (let name?, false): named.append((name, value))
            case (_, true):
                guard let pairs = try rendering.admit(value).pairs else { throw value.misfit("is no dictionary") }
                named += pairs.map { ($0.key.text, $0.value) }
            }
        }
        return (positional, named)
    }
}

extension Expression {
    fileprivate func negated() throws -> Expression { try Expression(using: [self]) { .bool(try !self($0).isTrue) } }
}
