import FoundationEssentials
import HubCore

/// What the entities' states have been. The history plugin provides this.
public struct RecordedStates {
    /// A state from some moment on. It is nil for a time of which nothing was recorded.
    public typealias Change = (time: Date, state: String?)

    /// Hands over every change of an entity in a span, oldest first, or else the reason why it cannot. Nil stands for now.
    public typealias Read = (
        EntityID, _ since: Date, _ until: Date?, _ finish: @escaping (Result<[Change], Reply>) -> Void
    ) -> Void

    public let read: Read

    public init(read: @escaping Read) { self.read = read }
}
