import FoundationEssentials
import Glibc
import HubCore
import Templates

/// The hours of the ledger, which are those of the local clock, numbered from 1970. Times are seconds since then.
///
/// In a zone that is a part of an hour off UTC, an hour has the number of the hour of UTC that starts within it.
enum Hour {
    static func containing(_ time: Int) -> Int { (time + lead(at: time)) / 3600 }

    static func start(of hour: Int) -> Int { hour * 3600 - lead(at: hour * 3600 - 1) }

    private static func lead(at time: Int) -> Int { (LocalTime.offset(at: time) % 3600 + 3600) % 3600 }
}

/// A span, cut into local hours, days, months or years.
struct Periods: Sendable {
    static let lengths = ["hour", "day", "month", "year"]
    static let most = 9000

    let length: String
    /// The start of each period, and the end of the last, in seconds since 1970.
    private(set) var edges: [Int]

    /// The periods are whole, so the first may start before `since` and the last end after `until`.
    init(since: Date, until: Date, by wished: String?) throws(UsageError) {
        let days = until.timeIntervalSince(since) / 86400
        guard days > 0, days < 50 * 366, since.wholeSeconds > 86400 * 366 else {
            throw UsageError("The span must end after its start, and be under 50 years.")
        }
        length = wished ?? (days <= 2 ? "hour" : days <= 93 ? "day" : days <= 3 * 366 ? "month" : "year")
        edges = [Self.edge(of: length, 0, after: since.wholeSeconds)]
        while let last = edges.last, last < until.wholeSeconds {
            guard edges.count <= Self.most else {
                throw UsageError("That is over \(Self.most) \(length)s. Ask for a shorter span.")
            }
            edges.append(max(Self.edge(of: length, 1, after: last), last + 1800))
        }
        if edges.count == 1 { edges.append(Self.edge(of: length, 1, after: edges[0])) }
    }

    var starts: [Date] { edges.dropLast().map { Date(timeIntervalSince1970: Double($0)) } }
    var end: Date { Date(timeIntervalSince1970: Double(edges[edges.count - 1])) }

    /// The first hour since 1970 in the span, and the period of that hour and of each after it.
    var ofHours: (first: Int, periods: [Int]) {
        let hours = edges.map(Hour.containing)
        return (hours[0], zip(hours, hours.dropFirst()).enumerated().flatMap { repeatElement($0, count: $1.1 - $1.0) })
    }

    private static func edge(of length: String, _ ahead: Int32, after instant: Int) -> Int {
        guard length != "hour" else { return Hour.start(of: Hour.containing(instant) + Int(ahead)) }
        var (wall, fields) = (instant + LocalTime.offset(at: instant), tm())
        gmtime_r(&wall, &fields)
        switch length {
        case "day": fields.tm_mday += ahead
        case "month": (fields.tm_mon, fields.tm_mday) = (fields.tm_mon + ahead, 1)
        default: (fields.tm_year, fields.tm_mon, fields.tm_mday) = (fields.tm_year + ahead, 0, 1)
        }
        return WallTime(day: timegm(&fields) / 86400, second: 0).date.wholeSeconds
    }
}
