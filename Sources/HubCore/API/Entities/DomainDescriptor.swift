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
    /// What only some of its entities can do, each with its meaning.
    public let traits: KeyValuePairs<String, String>
    public let actions: [Action]
    /// The states in which an entrance lets people in. The journal tells of each change to one of them.
    let openStates: Set<String>
    /// The action for which a value alone stands on a `set` topic, as 40 does for a light.
    let valueAction: String?
    /// The type of the journal's event when a doubtful cause has kept one of its entities shut.
    let problemEvent: String

    public init(
        _ name: EntityID.Domain, _ summary: String, states: [String] = [], traits: KeyValuePairs<String, String> = [:],
        actions: [Action] = [], valueAction: String? = nil, problemEvent: String = "problem",
        openStates: Set<String> = []
    ) {
        self.openStates = openStates
        (self.name, self.summary, self.states, self.traits) = (name, summary, states, traits)
        (self.actions, self.valueAction, self.problemEvent) = (actions, valueAction, problemEvent)
    }

    /// The action of this name.
    public subscript(action: String) -> Action? { actions.first { $0.name == action } }

    /// One of the hub's own, for a new domain that has the same actions.
    public static func builtIn(_ name: String) -> DomainDescriptor? { builtIn.first { $0.name.word == name } }

    /// The first of each name counts, so that no plugin can redefine what a door's actions mean.
    static func all(besides added: [DomainDescriptor]) -> [DomainDescriptor] {
        var seen: Set<EntityID.Domain> = []
        return (builtIn + added).filter { seen.insert($0.name).inserted }
    }
}

/// Something that an entity can be told to do.
public struct Action {
    /// Home Assistant's name for it, where it has one.
    public let name: String
    /// One sentence, for the reference.
    public let summary: String
    /// What stands for it on a `set` topic, in upper case.
    public let word: String?
    /// What its data may hold. Nil for anything.
    public let fields: [Field]?
    /// The trait that an entity needs for it.
    public let trait: String?
    /// Whether it can let someone into the house. Then an old or doubtful ``Cause`` is refused.
    public let letsIn: Bool
    let adjust: ((inout Command, Entity) throws(Failure) -> Void)?

    /// `adjust` gets each command once its members are checked. It can convert them, refuse a combination, or turn the
    /// command into another action by changing its name.
    public init(
        _ name: String, _ summary: String, word: String? = nil, fields: [Field]? = [], needs trait: String? = nil,
        letsIn: Bool = false, adjust: ((inout Command, Entity) throws(Failure) -> Void)? = nil
    ) {
        (self.name, self.summary, self.word, self.fields) = (name, summary, word, fields)
        (self.trait, self.letsIn, self.adjust) = (trait, letsIn, adjust)
    }

    /// `turn_on`, `turn_off` and `toggle`, for a domain whose states are `on` and `off`.
    public static var switching: [Action] {
        [
            Action("turn_on", "Switches it on.", word: "ON"), Action("turn_off", "Switches it off.", word: "OFF"),
            toggle(),
        ]
    }

    /// A `toggle` that reaches the entity as `turn_on` or `turn_off`.
    public static func toggle(fields: [Field] = []) -> Action {
        Action("toggle", "Switches it the other way.", word: "TOGGLE", fields: fields) { command, entity in
            command.name = ["off", "unknown", "unavailable"].contains(entity.state) ? "turn_on" : "turn_off"
        }
    }
}
