import HubCore

/// One evaluation of a template.
final class Rendering {
    var variables: [String: Value]
    var namespaces: [[String: Value]] = []
    let world: World
    var encode: ((String, String) -> String)?
    /// The current depth of macros that call each other.
    var calls = 0
    var mostSteps = TemplateLimit.steps
    private(set) var output = ""
    private(set) var steps = 0

    init(variables: [String: Value], world: World) {
        self.variables = variables
        self.world = world
    }

    func write(_ text: String) throws {
        output += text
        if output.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
    }

    func capture(_ body: Statement) throws -> String {
        let outer = (exchange(&output, with: ""), exchange(&encode, with: nil))
        defer { (output, encode) = outer }
        try body(self)
        try spend(1 + output.utf8.count / 16)
        return output
    }

    func spend(_ count: Int = 1) throws {
        steps += count
        if steps > mostSteps { throw Failure("it takes over \(mostSteps) steps") }
    }

    /// How `{{ name }}` prints a number that was read from a text such as `+15555550100` or `1.50`.
    func spelling(of name: String, whoseValueIs value: Value) -> String? {
        guard value.number != nil, let text = variables[Template.spelling(of: name)]?.string else { return nil }
        // The template may have set the variable since.
        return Value(reading: text).number == value.number ? text : nil
    }

    /// Looks up an entity, and charges for its attributes, which are converted each time.
    func state(of id: String) throws -> EntityState? {
        try world.requireShown(id, where: \.holdsSecret)
        let entity = world.state(of: id)
        try admit(entity?.attributes ?? .null)
        return entity
    }

    /// An extra charge for work that goes through a text letter by letter.
    func spendByLetter(on value: Value) throws { try spend((value.string?.utf8.count ?? 0) / 4) }

    /// Like `admit`, for a value that is used over and over. A number or a short text is free.
    @discardableResult
    func admitIfLarge(_ value: Value) throws -> Value {
        value.list != nil || value.pairs != nil || value.string?.utf8.count ?? 0 > 64 ? try admit(value) : value
    }

    /// Charges for a value by its size, so that none can grow without bound.
    @discardableResult
    func admit(_ value: Value, depth: Int = 0) throws -> Value {
        guard depth <= TemplateLimit.nesting else { throw TemplateLimit.tooDeep }
        try spend()
        switch value {
        case .string(let text):
            if text.utf8.count > TemplateLimit.textBytes { throw TemplateLimit.tooLong }
            try spend(text.utf8.count / 16)
        case .list(let items), .tuple(let items): for item in items { try admit(item, depth: depth + 1) }
        case .dictionary(let pairs):
            for pair in pairs {
                try admit(pair.key, depth: depth + 1)
                try admit(pair.value, depth: depth + 1)
            }
        // A time costs more, since printing one is slow.
        case .time: try spend(8)
        default: break
        }
        return value
    }
}
