import FoundationEssentials

extension Date {
    /// The start of the next minute, at which whatever shows or tests the time is worked out anew.
    public static func nextMinute(after date: Date) -> Date {
        Date(timeIntervalSince1970: ((date.timeIntervalSince1970 / 60).rounded(.down) + 1) * 60)
    }

    /// How long it is from this date until the next minute starts.
    public var untilNextMinute: Duration { .seconds(Self.nextMinute(after: self).timeIntervalSince(self)) }
}
