import HubCore

typealias Statement = (Rendering) throws -> Void

/// Turns tokens into closures. This part reads the statements.
struct Parser {
    var entities: [String] = []
    var macros: [String: Macro] = [:]
    let macroFiles: MacroFiles?
    private var tokens: ArraySlice<Token>
    private var depth = 0
    var loops = 0

    private enum Jump: Error { case `continue`, `break` }

    init(_ tokens: [Token], macroFiles: MacroFiles? = nil) {
        self.tokens = tokens[...]
        self.macroFiles = macroFiles
    }

    mutating func template() throws -> Statement { try block(until: []).body }

    /// Reads up to one of the tags in `enders`, and says which it was.
    mutating func block(until enders: [String]) throws -> (body: Statement, ender: String) {
        var statements = [Statement]()
        var ender = ""
        while ender.isEmpty {
            switch take() {
            case .text(let text): statements.append { try $0.write(text) }
            case .sign("{{"):
                let value = try expressions()
                try expect("}}")
                statements.append { rendering in
                    let result = try rendering.admit(value(rendering))
                    let spelling = value.variable.flatMap { rendering.spelling(of: $0, whoseValueIs: result) }
                    let text = spelling ?? result.text
                    let encode = value.isEncoded ? nil : rendering.encode
                    if encode != nil { try rendering.spend(rendering.output.utf8.count / 16) }
                    try rendering.write(encode?(text, rendering.output) ?? text)
                }
            case .sign("{%"):
                let tag = try name()
                if enders.contains(tag) { ender = tag } else { statements.append(try nested { try $0.statement(tag) }) }
            default:
                if let last = enders.last { throw Failure("{% \(last) %} is missing") }
                ender = "the end"
            }
        }
        return ({ rendering in for statement in statements { try statement(rendering) } }, ender)
    }

    private mutating func statement(_ tag: String) throws -> Statement {
        switch tag {
        case "if": return try choice()
        case "for": return try loop()
        case "set": return try assignment()
        case "macro": return try macro()
        case "from", "import": return try imports(areNamed: tag == "from")
        case "continue", "break":
            guard loops > 0 else { throw Failure("{% \(tag) %} is outside a loop") }
            try expect("%}")
            return { _ in throw tag == "break" ? Jump.break : .continue }
        case "elif", "else", "endif", "endfor", "endset", "endmacro": throw Failure("{% \(tag) %} is out of place")
        default: throw Failure("the statement \(tag) is not supported")
        }
    }

    private mutating func choice() throws -> Statement {
        var branches = [(test: Expression, body: Statement)]()
        var ender = "elif"
        while ender != "endif" {
            let test = ender == "elif" ? try expressions() : Expression(.bool(true))
            try expect("%}")
            let branch = try block(until: ender == "elif" ? ["elif", "else", "endif"] : ["endif"])
            branches.append((test, branch.body))
            ender = branch.ender
        }
        try expect("%}")
        return { rendering in try branches.first { try $0.test(rendering).isTrue }?.body(rendering) }
    }

    private mutating func loop() throws -> Statement {
        let bind = try targets()
        try expect("in")
        let source = try disjunction()
        let filter = take("if") ? try expression() : nil
        try expect("%}")
        loops += 1
        let (body, ender) = try block(until: ["else", "endfor"])
        loops -= 1
        if ender == "else" { try expect("%}") }
        let otherwise = ender == "else" ? try block(until: ["endfor"]).body : nil
        try expect("%}")
        return { rendering in
            let outer = rendering.variables
            defer { rendering.variables = outer }
            try rendering.spend(outer.count / 8)
            let items = try rendering.items(of: source(rendering)).filter { item in
                try bind(item, rendering)
                return try filter?(rendering).isTrue ?? true
            }
            for (index, item) in items.enumerated() {
                // Each turn copies the variables.
                try rendering.spend(4 + outer.count / 8)
                rendering.variables = outer
                try bind(item, rendering)
                let left = items.count - index
                rendering.variables["loop"] = [
                    "index": .int(index + 1), "index0": .int(index), "first": .bool(index == 0),
                    "last": .bool(left == 1),
                    "length": .int(items.count), "revindex": .int(left), "revindex0": .int(left - 1),
                    "previtem": index > 0 ? items[index - 1] : .undefined("previtem"),
                    "nextitem": left > 1 ? items[index + 1] : .undefined("nextitem"),
                ]
                do { try body(rendering) } catch let jump as Jump { if jump == .break { break } }
            }
            if items.isEmpty { try otherwise?(rendering) }
        }
    }

    private mutating func assignment() throws -> Statement {
        let bind = try targets()
        guard take("=") else {
            try expect("%}")
            let body = try block(until: ["endset"]).body
            try expect("%}")
            return { try bind(.string($0.capture(body)), $0) }
        }
        let value = try expressions()
        try expect("%}")
        return { try bind(value($0), $0) }
    }

    /// Parses what a `set` or a `for` assigns to: `name`, `a, b` or `namespace.name`.
    private mutating func targets() throws -> (Value, Rendering) throws -> Void {
        let isBracketed = take("(")
        var names = [try name()]
        if take(".") {
            let owner = names[0]
            let member = try name()
            return { value, rendering in
                guard case .namespace(let index)? = rendering.variables[owner] else {
                    throw Failure("\(owner) is no namespace")
                }
                rendering.namespaces[index][member] = value
            }
        }
        while take(",") { names.append(try name()) }
        if isBracketed { try expect(")") }
        return { value, rendering in
            let parts = names.count == 1 ? [value] : try rendering.items(of: value)
            guard parts.count == names.count else { throw value.misfit("does not have \(names.count) parts") }
            for (name, part) in zip(names, parts) { rendering.variables[name] = part }
        }
    }

    // MARK: Tokens

    func peek(_ distance: Int = 0) -> Token { tokens.dropFirst(distance).first ?? .end }

    mutating func take() -> Token { tokens.popFirst() ?? .end }

    func isAt(_ word: String) -> Bool { peek() == .sign(word) || peek() == .name(word) }

    mutating func take(_ word: String) -> Bool { isAt(word) && take() != .end }

    mutating func expect(_ word: String) throws {
        guard take(word) else { throw unexpected(wanting: word) }
    }

    mutating func name() throws -> String {
        guard case .name(let name) = peek() else { throw unexpected(wanting: "a name") }
        _ = take()
        return name
    }

    func unexpected(wanting wanted: String) -> Failure {
        let found =
            switch peek() {
            case .text(let word), .name(let word), .sign(let word): word
            case .literal(let value): value.written
            case .end: "the end"
            }
        return Failure("\(wanted) is expected before \(found.abridged(to: 30))")
    }

    mutating func nested<Result>(_ read: (inout Parser) throws -> Result) throws -> Result {
        depth += 1
        defer { depth -= 1 }
        guard depth <= TemplateLimit.nesting else { throw TemplateLimit.tooDeep }
        return try read(&self)
    }
}
