import HubCore

/// Why a piece does not do what it did.
struct Obstacle: Hashable {
    let reason: String
    /// What the owner can do about it, as an order. The report groups the pieces by this.
    let change: String

    init(_ reason: String, change: String? = nil) {
        self.reason = reason
        self.change = change ?? "mend this: \(reason)"
    }

    static func foreign(_ id: String, integration: String) -> Obstacle {
        Obstacle(
            "\(id) comes from the integration \(integration)",
            change: "replace the entities of the integration \(integration)")
    }

    /// The change is the one that would bring the piece back, where there is one.
    static func leftOut(_ id: String, because cause: Obstacle) -> Obstacle {
        Obstacle(
            "\(id) was left out: \(cause.reason.abridged(to: 150))",
            change: cause.change.hasPrefix("mend this") ? "replace \(id), which was left out" : cause.change)
    }
}
