import FoundationEssentials
import HubCore

/// A date as the wall clock shows it.
public struct WallTime {
    public static let weekdays = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]

    /// Days since 1970.
    public let day: Int
    /// Seconds since midnight.
    public let second: Int

    public init(day: Int, second: Int) {
        self.day = day
        self.second = second
    }

    public init(_ date: Date) {
        let instant = date.wholeSeconds
        (day, second) = (instant + LocalTime.offset(at: instant)).flooredDivision(by: 86400)
    }

    public var weekday: String { Self.weekdays[(day + 3).flooredDivision(by: 7).remainder] }

    /// The moment of this wall time. A time that comes twice gives the first, and one that is skipped gives the moment
    /// at which the clocks change.
    public var date: Date {
        let wall = day * 86400 + second
        let offset = LocalTime.offset(atWall: wall)
        var instant = wall - offset
        while LocalTime.offset(at: instant - 1) != offset, LocalTime.offset(at: instant) > offset { instant -= 1 }
        return Date(timeIntervalSince1970: Double(instant))
    }

    /// The first time after `date` among those that `time` gives for each day.
    public static func next(after date: Date, _ time: (_ day: Int) -> Date?) -> Date? {
        let today = WallTime(date).day
        // The search covers a year, since far north the sun may not set for months.
        return (today - 2...today + 370).first { time($0) ?? date > date }.flatMap(time)
    }
}
