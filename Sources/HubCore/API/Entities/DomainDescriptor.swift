/// All that the hub knows of one kind of entity. Commands, automations, the page and the reference read it.
///
///     static var extensions: [any Extension] {
///         [DomainDescriptor(EntityID.Domain(word: "feeder"), "A pet feeder.", states: ["idle", "feeding"], actions: [
///             Action("feed", "Gives a meal.", word: "FEED", fields: [.integer("grams", 5...200).bare])
///         ])]
///     }
///
/// An entity of that domain then takes `feeder.feed` from automations, `hubd call` and the API, and `FEED 30` on MQTT.
public final class DomainDescriptor: Extension {
    public let name: EntityID.Domain
    /// One sentence, for the reference.
    public let summary: String
    /// Its states besides `unknown` and `unavailable`. Empty if a state may be any word or number.
    public let states: [String]
    /// The states in which nothing is going on, such as `off` or `docked`. Empty for a measurement or a text.
    public let restStates: [String]
    /// What a group of its entities is while one of them is active, and while none is.
    public let groupStates: (active: String, rest: String)
    /// Whether a scene sends its settings also if they seem to be so already.
    public let isAlwaysSetByScenes: Bool
    /// What only some of its entities can do, each with its meaning.
    public let traits: KeyValuePairs<String, String>
    public let actions: [Action]
    /// The states in which an entrance lets people in. The journal tells of each change to one of them.
    let openStates: Set<String>
    /// The action for which a value alone stands on a `set` topic, as 40 does for a light.
    let valueAction: String?
    /// The type of the journal's event when a doubtful cause has kept one of its entities shut.
    let problemEvent: String

    /// If `restStates` is nil, the rest states are `idle` and the rest state of a group, as far as `states` has them.
    public init(
        _ name: EntityID.Domain, _ summary: String, states: [String] = [], traits: KeyValuePairs<String, String> = [:],
        actions: [Action] = [], valueAction: String? = nil, problemEvent: String = "problem",
        openStates: Set<String> = [], restStates: [String]? = nil,
        groupStates: (active: String, rest: String) = ("on", "off"), isAlwaysSetByScenes: Bool = false
    ) {
        self.openStates = openStates
        self.restStates = restStates ?? states.filter { $0 == groupStates.rest || $0 == "idle" }
        self.groupStates = groupStates
        self.isAlwaysSetByScenes = isAlwaysSetByScenes
        self.name = name
        self.summary = summary
        self.states = states
        self.traits = traits
        self.actions = actions
        self.valueAction = valueAction
        self.problemEvent = problemEvent
    }

    /// The action of this name.
    public subscript(action: String) -> Action? { actions.first { $0.name == action } }

    /// Returns one of the hub's own domains, so that a new domain can have the same actions.
    public static func builtIn(_ name: String) -> DomainDescriptor? { builtIn.first { $0.name.word == name } }

    /// The built-in and added domains. The first of each name counts, so that no plugin can redefine what a door's
    /// actions mean.
    static func all(besides added: [DomainDescriptor]) -> [DomainDescriptor] {
        var seen: Set<EntityID.Domain> = []
        return (builtIn + added).filter { seen.insert($0.name).inserted }
    }
}
