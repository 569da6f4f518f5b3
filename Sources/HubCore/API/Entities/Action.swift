/// Something that an entity can be told to do.
public struct Action {
    /// Home Assistant's name for it, where it has one.
    public let name: String
    /// One sentence, for the reference.
    public let summary: String
    /// The word that stands for the action on a `set` topic, in upper case.
    public let word: String?
    /// The fields that the action's data may hold. Nil allows any data.
    public let fields: [Field]?
    /// The trait that an entity needs in order to take the action.
    public let trait: String?
    /// Whether the action can let someone into the house. If so, it is refused on an old or doubtful ``Cause``.
    public let letsIn: Bool
    /// The state that the action brings about. A scene uses the action to reach that state.
    public let outcome: String?
    let adjust: ((inout Command, Entity) throws(Failure) -> Void)?

    /// `adjust` gets each command once its members are checked. It can convert them, refuse a combination, or turn the
    /// command into another action by changing its name.
    public init(
        _ name: String, _ summary: String, word: String? = nil, fields: [Field]? = [], needs trait: String? = nil,
        letsIn: Bool = false, reaches outcome: String? = nil,
        adjust: ((inout Command, Entity) throws(Failure) -> Void)? = nil
    ) {
        self.name = name
        self.summary = summary
        self.word = word
        self.fields = fields
        self.outcome = outcome ?? ["turn_on": "on", "turn_off": "off"][name]
        self.trait = trait
        self.letsIn = letsIn
        self.adjust = adjust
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
