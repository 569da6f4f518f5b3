import HubCore

/// The callbacks that wait for a warning's device to confirm an order.
public final class Confirmations {
    /// How long a callback is kept. A door has given up long before, and a dead device must not let the list grow.
    private static let patience = Duration.seconds(5)

    private let hub: Context
    private var waiting: [(until: Duration, then: () -> Void)] = []

    public init(hub: Context) { self.hub = hub }

    public func wait(then: @escaping () -> Void) {
        let now = hub.now.uptime
        waiting = waiting.filter { $0.until > now } + [(now + Self.patience, then)]
    }

    /// Runs the waiting callbacks. Call it when the device has confirmed.
    public func arrive() { for (_, then) in exchange(&waiting, with: []) { then() } }
}

/// A light of the plugin `lights`, which flashes for a door by itself and can show that it does.
public struct WarningLight {
    public let name: String
    /// Does what ``Output/confirm(then:)`` does.
    public let confirm: (_ then: @escaping () -> Void) -> Void

    public init(_ name: String, confirm: @escaping (_ then: @escaping () -> Void) -> Void) {
        self.name = name
        self.confirm = confirm
    }
}

/// A door warns by commanding this entity. Its plugin looks this up with each command, and reports the confirmations.
public final class WarningEntity {
    public let id: EntityID
    public let confirmations: Confirmations
    /// The entity's plugin sets this. Until it does, the door takes the entity's state for the confirmation.
    public var isConfirmedByPlugin = false
    /// While a lamp flashes, each order should change it, whatever the hub last heard of its state.
    public var isFlashing = false

    public init(_ id: EntityID, hub: Context) {
        self.id = id
        confirmations = Confirmations(hub: hub)
    }
}
