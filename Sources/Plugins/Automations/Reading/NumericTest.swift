import HubCore
import Templates

/// The `above` and `below` of a numeric trigger or condition.
struct NumericTest {
    private let limits: [(isAbove: Bool, bound: (World) -> Double?)]
    private let attribute: String?
    private let template: Dynamic?

    private let node: YAMLNode

    /// Whether the number is the entity's state itself.
    var isAboutState: Bool { attribute == nil && template == nil }

    /// What follows the entity in a sentence, such as ` is above 20`.
    var words: String {
        let bounds = ["above", "below"].compactMap { key in node.withoutSecrets[key]?.value.text.map { "\(key) \($0)" }
        }
        return "\(attribute.map { "'s \($0)" } ?? "") is \(bounds.joined(separator: " and "))"
    }

    init(_ config: Config, reader: Reader) {
        node = config.node
        attribute = reader.attribute(config)
        template = reader.dynamic(config, "value_template")
        limits = ["above", "below"].compactMap { key in
            guard let text = config.optional(key, .text) else { return nil }
            if let number = Double(text) { return (key == "above", { _ in number }) }
            if text.first?.isLetter == true, EntityID(text) != nil {
                reader.entity(text, config, key)
            } else {
                config.fault(key, "it is neither a number nor an entity", fix: "Write one, such as 20.5")
            }
            return (key == "above", { $0.state(of: text).flatMap { Double($0.state) } })
        }
        if limits.isEmpty { config.require("above", example: "20") }
    }

    /// Returns whether the value is within the limits, or nil if there is no number to judge.
    func holds(for state: EntityState, in scope: Scope) throws -> Bool? {
        let variables = scope.variables.merging(["state": .state(state)]) { $1 }
        let value =
            try template?.value(variables, in: scope.world) ?? attribute.map { state.attributes[$0] ?? .null }
            ?? .string(state.state)
        guard ![.null, "unknown", "unavailable"].contains(value) else { return nil }
        guard let number = value.asNumber else {
            throw Failure("\(state.id) is \(value.text.abridged(to: 60)), which is no number")
        }
        return limits.allSatisfy { isAbove, bound in
            bound(scope.world).map { isAbove ? number > $0 : number < $0 } ?? false
        }
    }
}
