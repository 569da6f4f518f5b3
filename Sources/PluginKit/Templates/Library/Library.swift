import HubCore

/// A function, filter, test or method. The last three take their subject as the first argument.
struct Function: Sendable {
    /// The names of the parameters. A last `*` takes any further arguments.
    let parameters: [String]
    private let body: @Sendable (Call) throws -> Value
    /// Looks at the arguments that are literals, when the template is parsed.
    var checkConstants: @Sendable ([Value?]) throws -> Void = { _ in }
    /// Whether the function parses or builds a text letter by letter, and so is charged more than the size of its
    /// arguments.
    fileprivate var isSlow = false

    init(_ parameters: String, _ body: @escaping @Sendable (Call) throws -> Value) {
        self.parameters = parameters.split(separator: " ").map(String.init)
        self.body = body
    }

    func check(_ arguments: [(name: String?, constant: Value?)], as subject: String) throws {
        let positional = arguments.filter { $0.name == nil }
        try checkConstants(positional.map(\.constant))
        guard parameters.last != "*" else { return }
        if let name = arguments.compactMap(\.name).first(where: { !parameters.contains($0) }) {
            throw Failure("the argument \(name) of \(subject) is not supported")
        }
        if positional.count > parameters.count { throw Failure("so many arguments to \(subject) are not supported") }
    }

    func callAsFunction(_ positional: [Value], named: [(key: String, value: Value)] = [], in rendering: Rendering)
        throws
        -> Value
    {
        for argument in positional { try rendering.admit(argument) }
        for argument in named { try rendering.admit(argument.value) }
        if isSlow {
            try rendering.spend(10)
            for argument in positional + named.map(\.value) { try rendering.spendByLetter(on: argument) }
        }
        return try rendering.admit(body(Call(parameters, positional: positional, named: named, rendering: rendering)))
    }
}

/// The arguments of one call.
struct Call {
    fileprivate let parameters: [String]
    let positional: [Value]
    let named: [(key: String, value: Value)]
    let rendering: Rendering

    fileprivate init(
        _ parameters: [String], positional: [Value], named: [(key: String, value: Value)], rendering: Rendering
    ) {
        self.parameters = parameters
        self.positional = positional
        self.named = named
        self.rendering = rendering
    }

    /// The first argument.
    var value: Value { positional.first ?? parameters.first.flatMap { self[$0] } ?? .undefined("the first argument") }

    subscript(name: String) -> Value? {
        if let index = parameters.firstIndex(of: name), index < positional.count { return positional[index] }
        return named.first { $0.key == name }?.value
    }

    func required(_ name: String) throws -> Value {
        guard let value = self[name] else { throw Failure("the argument \(name) is missing") }
        return value
    }

    func string(_ name: String) throws -> String {
        guard let text = try required(name).string else { throw try required(name).misfit("is no text") }
        return text
    }

    func int(_ name: String) throws -> Int? {
        guard let value = self[name], value != .null else { return nil }
        guard let number = value.int else { throw value.misfit("is no whole number") }
        return number
    }

    func flag(_ name: String) -> Bool { self[name]?.isTrue ?? false }

    func items() throws -> [Value] { try rendering.items(of: value) }

    /// The result of a conversion or, where there is none, the argument `default`.
    func orDefault(_ result: Value?, _ problem: String) throws -> Value {
        guard let result = result ?? (value.isUndefined ? nil : self["default"]) else {
            throw value.misfit("\(problem), and there is no default")
        }
        return result
    }
}

/// The four places where a name can stand for a function.
enum Library: String {
    case function, filter, test, method

    /// Members of Home Assistant's objects that hubd's lack. They would otherwise be undefined without a word.
    static let missingMembers: Set = ["last_reported", "tzinfo", "fold"]

    private static let slow: Set = [
        "title", "capitalize", "slugify", "tojson", "from_json", "format", "strftime", "strptime", "timestamp_custom",
        "striptags", "urlencode", "as_datetime", "as_timestamp", "today_at",
    ]

    private static let shared = [times, ages, entityReaders, groupings, collections, mathematics].reduce(conversions) {
        $0.merging($1) { $1 }
    }
    private static let functions = shared.merging(makers) { $1 }
    private static let filters = [textFilters, markupFilters, listFilters, patternFilters].reduce(shared) {
        $0.merging($1) { $1 }
    }

    private static let allMethods = methods.merging(searchMethods) { $1 }

    func named(_ name: String) throws -> Function {
        let table =
            switch self {
            case .function: Self.functions
            case .filter: Self.filters
            case .test: Self.tests
            case .method: Self.allMethods
            }
        guard var function = table[name] else { throw Failure("the \(self) \(name.abridged(to: 40)) is not supported") }
        function.isSlow = Self.slow.contains(name)
        return function
    }

    static func keyword(_ name: String) -> Value? {
        switch name {
        case "true", "True": .bool(true)
        case "false", "False": .bool(false)
        case "none", "None": .null
        default: nil
        }
    }

    static func global(_ name: String) -> Value {
        switch name {
        case "states": .states(domain: nil)
        case "pi": .float(.pi)
        case "tau": .float(2 * .pi)
        case "e": .float(2.718281828459045)
        default: .undefined(name)
        }
    }
}
