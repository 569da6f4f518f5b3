// What may be shown of an entity that holds a code or a password.
extension Entity {
    /// What stands for a secret state.
    public static let hiddenState = "(hidden)"

    /// One of its states, as pages, topics and traces may have it.
    public func shown(_ state: String) -> String {
        isSecret && !state.isEmpty && state != "unknown" && state != "unavailable" ? Self.hiddenState : state
    }

    /// Whether its state or one of its attributes is a secret.
    public var holdsSecret: Bool { isSecret || isSecretAttribute != nil && shown(attributes) != .object(attributes) }

    /// Whether an attribute is or holds a secret. Nil stands for the state.
    public func isSecret(attribute: String?) -> Bool {
        attribute.map { shown(attributes)[$0] != attributes[$0] ?? .null } ?? isSecret
    }

    /// Its attributes, without the secret ones.
    public func shown(_ attributes: [String: JSON]) -> JSON {
        isSecretAttribute.map(JSON.object(attributes).withoutMembers) ?? .object(attributes)
    }
}

extension Entities {
    /// A sentence without the secret states that it quotes, as the error of a template may.
    public func concealingSecrets(in sentence: String) -> String {
        // States of one or two characters stay. Hiding one would only garble the sentence, and so give it away.
        guard !runtime.registry.secret.isEmpty else { return sentence }
        return runtime.registry.secret.values.filter { sentence.includes($0.state) && $0.state.count > 2 }.reduce(
            sentence
        ) {
            $0.replacing($1.state, with: $1.shown($1.state))
        }
    }
}

extension JSON {
    fileprivate func withoutMembers(named isSecret: (String) -> Bool) -> JSON {
        switch self {
        case .object(let members):
            .object(members.filter { !isSecret($0.key) }.mapValues { $0.withoutMembers(named: isSecret) })
        case .array(let items): .array(items.map { $0.withoutMembers(named: isSecret) })
        default: self
        }
    }
}
