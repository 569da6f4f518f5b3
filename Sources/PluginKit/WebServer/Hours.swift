import FoundationEssentials
import HubCore
import Services

/// When a login or a token works.
struct Hours: Codable, Equatable {
    static let options = ["until", "window"]

    var until: Date?
    var windows: [WeeklyWindow] = []
    /// Set once the hub has seen `until` pass, so that setting the clock back cannot undo it.
    var hasEnded = false

    /// Returns nil if the arguments set no limit.
    init?(_ arguments: Arguments, now: Date) throws(UsageError) {
        until = try arguments.value("--until", .time(now: now, endOfDay: true))
        windows = try arguments.list("--window", WeeklyWindow.format)
        guard until ?? .distantFuture > now else { throw UsageError("Its end is in the past.") }
        if until == nil, windows.isEmpty { return nil }
    }

    /// What follows a login's rights in a sentence.
    var words: String {
        (windows.isEmpty ? "" : " \(windows.map(\.description).joined(separator: " and "))")
            + (until.map { " until \(LocalTime.text($0, format: "%F %R"))" } ?? "")
    }

    /// The refusal for any request at this time, if there is one.
    func refusal(in hub: Context) -> Reply? {
        if hasEnded || hub.now.date >= until ?? .distantFuture {
            return .refused("outside_hours", "This login has ended.")
        }
        if hub.clock.awaitsTimeServer {
            return .refused(
                "outside_hours", "The hub has just booted, and does not know the time yet. Try again shortly.")
        }
        return windows.allow(hub.now.date) ? nil : .refused("outside_hours", "This login works only\(words).")
    }
}
