import FoundationEssentials

/// A reading of both clocks. Count durations on `uptime`, which never jumps; store and show `date`.
public struct Moment: Equatable, Sendable {
    /// Time on the monotonic clock, from an arbitrary zero.
    public let uptime: Duration
    /// The date at which `uptime` was zero. It changes only when the wall clock is set.
    let origin: Date

    /// The time on the wall clock.
    public var date: Date { date(atUptime: uptime) }

    /// What the wall clock shows at an uptime.
    public func date(atUptime uptime: Duration) -> Date { origin + uptime.seconds }

    /// The uptime at a stored date, but no further off than `longest`: a Pi may boot with its clock far behind.
    public func uptime(at date: Date, within longest: Duration) -> Duration {
        uptime + .seconds(min(max(date.timeIntervalSince(self.date), 0), longest.seconds))
    }
}

extension Duration {
    /// The duration in seconds, with their fraction.
    public var seconds: Double {
        let (whole, attoseconds) = components
        return Double(whole) + Double(attoseconds) / 1e18
    }

    /// The duration as a setting is written, in the largest unit that divides it.
    public var written: String {
        let milliseconds = Int((seconds * 1000).rounded())
        let units = [("h", 3_600_000), ("m", 60_000), ("s", 1000), ("ms", 1)]
        let (unit, size) = units.first { milliseconds >= $1 && milliseconds % $1 == 0 } ?? ("s", 1000)
        return "\(milliseconds / size)\(unit)"
    }

    /// The duration as a sentence would have it, rounded.
    public var spoken: String {
        let whole = Int(seconds.rounded())
        if whole >= 7200 { return "\((whole + 1800) / 3600) h" }
        return whole >= 120 ? "\((whole + 30) / 60) min" : "\(whole) s"
    }
}
