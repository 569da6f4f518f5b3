/// A thing in the house that has one or more entities.
public final class Device {
    /// An id that stays the same across restarts.
    public let id: String
    /// Its name for people.
    public var name: String
    public var manufacturer: String?
    public var model: String?
    /// The room that it is in.
    public var area: String?
    /// The name and the room that the owner has chosen, which outrank those above.
    public var choices = Entity.Choices()

    /// The name that people are shown.
    public var label: String { choices.name ?? name }

    public init(id: String, name: String) {
        self.id = id
        self.name = name
    }
}
