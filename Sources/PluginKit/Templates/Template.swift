import HubCore

/// A text in the subset of Jinja that docs/templates.md lists, parsed once.
///
///     let template = try Template("{{ value_json.temperature | round(1) }}")
///     sensor.state = try template.text(Value.variables(of: message, as: "value"), in: World(hub: hub))
public struct Template {
    public static let advice = "Keep to the Jinja that docs/templates.md lists"
    public static let curlyQuote = Failure("a curly quote stands where a straight one is needed")

    public let source: String
    /// The ids of the entities that the template names outright.
    public let entities: [String]
    public let payloadMember: PayloadMember?
    /// The most steps that one rendering may take.
    public var mostSteps = TemplateLimit.steps
    private let body: Statement

    /// Throws for a mistake, and for any feature outside the subset.
    public init(_ source: String, macros: MacroFiles? = nil) throws {
        guard source.utf8.count <= TemplateLimit.textBytes else { throw TemplateLimit.tooLong }
        let tokens = try Lexer.tokens(ofTemplate: source)
        var parser = Parser(tokens, macroFiles: macros)
        payloadMember = source.includes("value_json") ? PayloadMember(in: tokens) : nil
        self.source = source
        body = try parser.template()
        entities = parser.entities
    }

    /// Whether a text has any Jinja in it.
    public static func isOne(_ text: String) -> Bool {
        text.includes("{{") || text.includes("{%") || text.includes("{#")
    }

    /// The name under which the text of a variable is kept, where reading it as a number changes how it is written.
    /// No template can name it, because of the space.
    public static func spelling(of variable: String) -> String { "\(variable) as rendered" }

    /// The result without surrounding white space.
    ///
    /// `encode` gets the text of each `{{ }}` that does not end in `urlencode`, and all that stands before it.
    public func text(
        _ variables: [String: Value], in world: World, encode: ((_ text: String, _ before: String) -> String)? = nil
    ) throws -> String {
        let rendering = Rendering(variables: variables, world: world)
        rendering.encode = encode
        rendering.mostSteps = mostSteps
        defer { world.steps += rendering.steps }
        try body(rendering)
        return rendering.output.trimmed
    }

    /// The result as a number, list or other value where it reads as one, as in Home Assistant.
    public func value(_ variables: [String: Value], in world: World) throws -> Value {
        Value(reading: try text(variables, in: world))
    }
}

enum TemplateLimit {
    /// The most bytes in the source, the result and any text on the way.
    static let textBytes = Limit.payloadBytes
    /// The deepest nesting of brackets and blocks, and of the values that they build.
    static let nesting = 32
    /// The most operators and filters in a row. Each of them takes stack when it is evaluated.
    static let chain = 200
    /// The most bytes in a variable's name, which is hashed each time that it is used.
    static let nameBytes = 255
    /// The greatest depth of macros inside each other, and of files that import each other.
    static let calls = 8
    /// The most steps in one rendering, which come to about 20 ms of work.
    static let steps = 100_000

    static let tooLong = Failure("a text is over \(textBytes / 1024) KiB")
    static let tooDeep = Failure("it is nested over \(nesting) deep")
}

extension Format<Template?> {
    /// A template, which is parsed as it is read.
    public static var template: Format {
        Format(example: "\"{{ value_json.state }}\"", placeholder: nil) { text throws(BadValue) in
            do { return try Template(text) } catch { throw BadValue("cannot be used: \(error)", fix: Template.advice) }
        }.shown { JSON($0?.source) }
    }
}
