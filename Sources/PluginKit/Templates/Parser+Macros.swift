import HubCore

/// The files that templates can import macros from. Each is parsed once.
public final class MacroFiles {
    fileprivate typealias File = (macros: [String: Macro], top: Statement)

    private let read: (_ name: String) throws -> String
    private var files: [String: Result<File, any Error>] = [:]
    private var depth = 0

    public init(read: @escaping (_ name: String) throws -> String) { self.read = read }

    fileprivate func file(_ name: String) throws -> File {
        if let known = files[name] { return try known.get() }
        guard depth < TemplateLimit.calls else {
            throw Failure("its imports go over \(TemplateLimit.calls) deep, or in a circle")
        }
        depth += 1
        defer { depth -= 1 }
        let result = Result {
            var parser = Parser(try Lexer.tokens(ofTemplate: try read(name)), macroFiles: self)
            let prelude = try parser.template()
            for macro in parser.macros.values where macro.prelude == nil { macro.prelude = prelude }
            return (parser.macros, prelude) as File
        }.mapError { Failure("in \(name.abridged(to: 60)), \($0)") as any Error }
        files[name] = result
        return try result.get()
    }
}

final class Macro {
    fileprivate var parameters: [(name: String, fallback: Expression?)] = []
    fileprivate var body: Statement = { _ in }
    /// The top level of the file that the macro was imported from, which sets the only other variables that the macro
    /// sees.
    fileprivate var prelude: Statement?

    func callAsFunction(_ positional: [Value], named: [(key: String, value: Value)], in rendering: Rendering) throws
        -> Value
    {
        guard positional.count <= parameters.count,
            named.allSatisfy({ key, _ in parameters.contains { $0.name == key } })
        else {
            throw Failure("a macro was given an argument that it does not take")
        }
        guard rendering.calls < TemplateLimit.calls else {
            throw Failure("macros call each other over \(TemplateLimit.calls) deep")
        }
        let outer = rendering.variables
        rendering.calls += 1
        defer { (rendering.variables, rendering.calls) = (outer, rendering.calls - 1) }
        try rendering.spend(4 + outer.count / 8 + parameters.count * (1 + named.count))
        if let prelude {
            rendering.variables = [:]
            _ = try rendering.capture(prelude)
        }
        for (index, (name, fallback)) in parameters.enumerated() {
            let given = positional.dropFirst(index).first ?? named.first { $0.key == name }?.value
            rendering.variables[name] = try given ?? fallback?(rendering) ?? .undefined(name)
        }
        return .string(try rendering.capture(body))
    }
}

// Macros are found by name as a template is parsed, so one must stand above its first use.
extension Parser {
    mutating func macro() throws -> Statement {
        let macro = Macro()
        macros[try name()] = macro
        try expect("(")
        macro.parameters = try list(until: ")") { [(try $0.name(), $0.take("=") ? try $0.expression() : nil)] }
        try expect("%}")
        let outerLoops = exchange(&loops, with: 0)
        macro.body = try block(until: ["endmacro"]).body
        loops = outerLoops
        try expect("%}")
        return { _ in }
    }

    /// Parses `from 'FILE' import NAME as OTHER, …`, or `import 'FILE' as NAME`.
    mutating func imports(areNamed: Bool) throws -> Statement {
        guard let file = try expression().constant?.string, let macroFiles else {
            throw Failure("only automations and templates of your own can import, and only a file's name")
        }
        let (offered, top) = try macroFiles.file(file)
        var variables: [(own: String, theirs: String)] = []
        if areNamed {
            try expect("import")
            repeat {
                let wanted = try name()
                let own = take("as") ? try name() : wanted
                if let macro = offered[wanted] { macros[own] = macro } else { variables.append((own, wanted)) }
            } while take(",")
        } else {
            try expect("as")
            let prefix = try name()
            // What the file has imported is not passed on, as in Jinja. It would multiply at each level.
            for (name, macro) in offered where !name.includes(".") { macros["\(prefix).\(name)"] = macro }
        }
        try expect("%}")
        return { [variables] rendering in
            guard !variables.isEmpty else { return }
            let outer = exchange(&rendering.variables, with: [:])
            _ = try rendering.capture(top)
            let set = exchange(&rendering.variables, with: outer)
            for (own, theirs) in variables { rendering.variables[own] = set[theirs] ?? .undefined(theirs) }
        }
    }
}
