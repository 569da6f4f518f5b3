import HubCore

/// What the cover of a ratgdo that talks to its opener says of the door. It sets aside what the firmware only assumes.
struct RatgdoWords {
    /// An opener with Security+ 1.0 has answered this long after the board's start, if it ever does.
    private static let longestSync = Duration.seconds(60)
    /// The firmware takes a closing for done when this has passed beyond its usual time, give or take `leeway`.
    private static let (assumesAfter, leeway) = (Duration.seconds(2), Duration.milliseconds(400))

    /// Whether the last `closed` was one that the firmware may have made up. It is stored, since the board keeps to it.
    var isClosedAssumed: Bool
    var orderedDownAt: Duration?
    private var connectedAt = Duration.zero
    private var isSynced = false
    /// The board's last word, and whether that was truly a stop.
    private var last: (word: String, isStop: Bool)?

    init(isClosedAssumed: Bool) { self.isClosedAssumed = isClosedAssumed }

    /// When to look again, although nothing has come.
    var nextChange: Duration? { isSynced ? nil : connectedAt + Self.longestSync }

    mutating func connected(at now: Duration) {
        connectedAt = now
        isSynced = false
        if last?.isStop != true { last = nil }
    }

    /// Takes the cover's word, and returns what to believe. That is nil while the opener may not have answered yet,
    /// since the board starts by calling any door open.
    mutating func take(_ word: String, of parts: BoardParts, at now: Duration) -> String? {
        let hasWaited = parts.openings == nil && now >= connectedAt + Self.longestSync
        isSynced = isSynced || word != "open" || parts.openings?.number != nil || hasWaited
        guard isSynced else { return nil }
        if word != last?.word {
            if word != "closed" || last != nil { isClosedAssumed = word == "closed" && isTimeToAssume(parts, at: now) }
            // Until it has timed a travel, the board leaves a door that stops at the position from which it set out.
            let isStop =
                word == "closed" && last?.word == "opening" && parts.openingTime?.number ?? 0 <= 0
                || word == "open" && last?.word == "closing" && parts.closingTime?.number ?? 0 <= 0
            last = (word, isStop)
        }
        return isClosedAssumed ? "unclear" : last?.isStop == true ? "stopped" : word
    }

    private func isTimeToAssume(_ parts: BoardParts, at now: Duration) -> Bool {
        guard let orderedDownAt, let usual = parts.closingTime?.number, usual > 0, usual < 1000 else { return false }
        let due = orderedDownAt + .seconds(usual) + Self.assumesAfter
        return (due - Self.leeway...due + Self.leeway).contains(now)
    }
}
