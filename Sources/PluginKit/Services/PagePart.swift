import FoundationEssentials
import HubCore

/// A part of a plugin that the page needs even while the plugin has no section. List it among the `extensions`.
///
/// The web plugin calls `make` in its `init`. Make a shared part in it, so that there is only one.
public struct PagePart: Extension {
    public let make: (Context) -> Void

    public init(_ make: @escaping (Context) -> Void) { self.make = make }
}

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
