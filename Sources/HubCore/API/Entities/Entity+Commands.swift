/// What clients of the broker may do with an entity. It is a class so that it takes little room in entities without one.
final class BrokerLimit {
    let actions: Set<String>
    let refusal: Reply

    init(actions: Set<String>, refusal: Reply) {
        self.actions = actions
        self.refusal = refusal
    }
}

// Taking commands.
extension Entity {
    /// Takes the actions of its domain, from wherever they come. Each is allowed, and its data has been checked.
    ///
    /// With `only` it takes no others, whatever its traits.
    public func onAction(only names: Set<String>? = nil, _ handler: @escaping (Command) -> Reply) {
        self.handler = handler
        ownActions = names
        noteNewKind()
    }

    /// Lets clients of the broker, who could be anyone, have only these actions. For any other they get `refusal`.
    public func limitBroker(to actions: some Sequence<String>, otherwise refusal: Reply) {
        brokerLimit = BrokerLimit(actions: Set(actions), refusal: refusal)
    }

    /// Ends ``limitBroker(to:otherwise:)``.
    public func trustBroker() { brokerLimit = nil }

    /// Whether the entity's plugin takes any commands for it.
    public var takesCommands: Bool { handler != nil }

    /// The actions of its domain that the entity takes.
    public var actions: [Action] { takesCommands ? domain.actions.filter(takes) : [] }

    /// The entity's actions that a client of the broker, such as a dashboard, can use.
    public var actionsForBroker: [Action] {
        actions.filter { brokerLimit?.actions.contains($0.name) != false }
    }

    /// Whether the action, or without one any action, moves a door, lets someone in, or reaches a door in some other
    /// way. Locking is harmless.
    public func reachesDoor(by action: String? = nil) -> Bool {
        affectedDoor != nil || canLetIn && (id.domain == .cover || action.flatMap { domain[$0]?.letsIn } != false)
    }

    func takes(_ action: Action) -> Bool { has(action.trait) && ownActions?.contains(action.name) != false }

    func has(_ trait: String?) -> Bool { trait.map(traits.contains) != false }
}
