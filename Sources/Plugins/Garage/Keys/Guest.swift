import FoundationEssentials
import HubCore
import Services

/// A PIN other than the master, and its limits. A family member's is one with none.
struct Guest: Codable, Equatable {
    var name: String
    var doors: [String]
    var sealedPin = Data()
    var from: Date?
    var until: Date?
    /// Set once the hub has seen `until` pass, so that setting the clock back cannot undo it.
    var hasExpired = false
    var windows: [WeeklyWindow] = []
    var usesLeft: Int?

    var isLimited: Bool { from != nil || canRunOut || usesLeft != nil }

    /// Whether a clock that is behind could let the PIN in after its time.
    var canRunOut: Bool { until != nil || !windows.isEmpty }

    /// Returns why the PIN is not valid at that time, or nil if it is valid.
    func lapse(at time: Date) -> String? {
        if hasExpired || time >= until ?? .distantFuture { return "expired" }
        if usesLeft == 0 { return "used up" }
        if time < from ?? .distantPast { return "not valid yet" }
        return windows.allow(time) ? nil : "outside its hours"
    }
}

extension String {
    /// Whether this door of a guest is a lock, which goes by its entity id. A garage's door goes by its name.
    var isLock: Bool { hasPrefix("lock.") }
}
