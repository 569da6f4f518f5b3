import FoundationEssentials
import Glibc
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
    /// The calendar during whose events the PIN is valid, and the title that they must have for that.
    var calendar: String?
    var eventTitle: String?

    var isLimited: Bool { from != nil || canRunOut || usesLeft != nil }

    /// Whether a clock that is behind could let the PIN in after its time.
    var canRunOut: Bool { until != nil || !windows.isEmpty || calendar != nil }

    /// Returns why the PIN is not valid now, or nil if it is valid. Only the master is told who has sent an invitation.
    func lapse(in hub: Context, forMaster: Bool = false) -> String? {
        let time = hub.now.date
        if hasExpired || time >= until ?? .distantFuture { return "expired" }
        if usesLeft == 0 { return "used up" }
        if time < from ?? .distantPast { return "not valid yet" }
        guard windows.allow(time) else { return "outside its hours" }
        guard let calendar = calendar.flatMap(EntityID.init) else { return nil }
        guard let events = Calendars.shared(in: hub).events[calendar] else { return "without its calendar" }
        let ahead = events.lazy.filter { time < $0.end && fits(title: $0.summary) }
        let own = ahead.filter { $0.outsider == nil }
        if own.contains(where: { $0.start <= time }) { return nil }
        guard let first = ahead.first else { return "without an event ahead" }
        guard let outsider = first.outsider, first.start <= time || own.isEmpty else { return "outside its hours" }
        guard case .organizer(let sender) = outsider else {
            return "only in an event that may be anyone's invitation, since it or its series does not show as busy"
        }
        return "only invited by \(forMaster ? sender : "someone"), who is not among its calendar's organizers"
    }

    /// The whole title counts, so that "No cleaning today" lets nobody in. `*` stands for whole words, so Anna is not Ann.
    private func fits(title: String) -> Bool {
        guard let eventTitle else { return true }
        func words(_ text: String, keeping mark: Character? = nil) -> [String] {
            text.lowercased().split { !$0.isLetter && !$0.isNumber && $0 != mark }.map(String.init)
        }
        let wanted = words(eventTitle.replacing("*", with: " * "), keeping: "*")
        let pattern = wanted.map { $0 == "*" ? $0 : " \($0) " }.joined()
        return fnmatch(pattern, words(title).map { " \($0) " }.joined(), 0) == 0
    }
}

extension String {
    /// Whether this door of a guest is a lock, which goes by its entity id. A garage's door goes by its name.
    var isLock: Bool { hasPrefix("lock.") }
}
