/// An order to an entity.
///
///     let dim = Command("turn_on", data: ["brightness_pct": 20], from: .local(by: "mira", via: "bedtime"))
///     hub.send(dim, to: EntityID(.light, "hall"))
public struct Command: Sendable {
    /// One of the actions of the entity's domain, such as `turn_on`.
    public var name: String
    /// The command's parameters, as the action's ``Action/fields`` describe them.
    public var data: [String: JSON]
    /// Who asked, and by what way.
    public let origin: Origin
    /// What led to the command. The hub fills this in.
    public internal(set) var cause = Cause()
    /// The login that asked. The hub fills this in, even where the right to a door covers all that the door then does.
    public internal(set) var caller: Caller?
    /// Whoever asked is no member of the household, which the journal notes.
    public var isFromGuest = false
    /// Whether a person has just given the command, on the page or with a PIN for instance. If not, a door closes only
    /// as its timers would.
    public var isAttended = false

    public init(_ name: String, data: [String: JSON] = [:], from origin: Origin) {
        self.name = name
        self.data = data
        self.origin = origin
    }

    /// A member of its data, or `null`.
    public subscript(member: String) -> JSON { data[member] ?? .null }
}
