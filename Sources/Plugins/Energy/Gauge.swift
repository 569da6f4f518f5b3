/// Turns one meter's readings into amounts. Times are seconds since 1970, and amounts are in kWh or m³.
struct Gauge: Codable, Equatable {
    /// What was used between two times.
    struct Step: Equatable {
        let from, until, amount: Double
    }

    /// Where a counter stood before it fell or jumped, and what has been counted since.
    private struct Break: Codable, Equatable {
        let level, distance: Double
        var time, counted: Double
        /// A counter that has gone on from its new level this often has really been reset.
        var stepsLeft = 2
    }

    /// A fall and a new `last_reset` may come in two messages. This is the first of them, with what it counted as.
    private struct HalfReset: Codable, Equatable {
        let isFall: Bool
        let counted: Double
    }

    /// No house takes more in an hour: 100 kW is over twice what a large one's fuses allow.
    static let mostPerHour: [Quantity: Double] = [.energy: 100, .volume: 25]

    private var level: Double?
    /// The time of the last reading, and of the last that differed from the one before.
    private(set) var time = 0.0
    private var changed = 0.0
    private var awaySince: Double?
    private var lastBreak: Break?
    /// The last `last_reset` that the counter had.
    private var cycle: String?
    private var halfReset: HalfReset?

    /// Notes that nothing is known of the meter from this time on.
    mutating func lose(at time: Double) { awaySince = awaySince ?? time }

    /// Follows a step of the clock, in which no time has passed.
    mutating func shift(by seconds: Double) {
        (time, changed, awaySince) = (time + seconds, changed + seconds, awaySince.map { $0 + seconds })
        lastBreak?.time += seconds
    }

    /// A power holds until its next reading. Nothing is counted for a time in which it was away.
    mutating func take(power: Double?, at now: Double) -> Step? {
        let until = min(now, awaySince ?? now)
        let step = level.flatMap {
            until > time && $0 >= 0 ? Step(from: time, until: until, amount: $0 * (until - time) / 3600) : nil
        }
        (level, time, awaySince) = (power.flatMap { abs($0) <= Self.mostPerHour[.energy] ?? 0 ? $0 : nil }, now, nil)
        return step
    }

    /// As in Home Assistant, the first reading is the baseline, a fall below 90% is a reset, and a smaller dip subtracts.
    /// But a step that no house could have made counts as nothing, and so does a fall that the counter comes back from.
    /// A counter that may run backwards is also reset when its `cycle` changes.
    mutating func take(count: Double, cycle: String?, at now: Double, of account: Account) -> Step? {
        guard count >= 0 || account.isNet else { return nil }
        let (before, quietSince, away) = (level, changed, awaySince)
        (level, time, awaySince) = (count, now, nil)
        if count != before { changed = now }
        let isNewCycle = account.isNet && cycle != nil && self.cycle != nil && cycle != self.cycle
        self.cycle = cycle ?? self.cycle
        guard let before else { return nil }
        let rate = Self.mostPerHour[account.quantity] ?? 0
        func isPossible(_ amount: Double, since: Double, slack: Double = 900) -> Bool {
            abs(amount) <= rate * (max(0, now - since) + slack) / 3600
        }
        var amount = count - before
        let isMoreThanDip = count < 0.9 * before
        let isReset = account.isNet ? count >= 0 && count < before / 10 && amount < -0.05 : isMoreThanDip
        var from = away ?? (now - quietSince > 3600 && amount > rate / 100 ? quietSince : now)
        let isHalf = self.cycle != nil && (isNewCycle ? count == before : account.isNet && isMoreThanDip)
        let firstHalf = isNewCycle || count != before ? exchange(&halfReset, with: nil) : nil
        let otherHalf = firstHalf.flatMap { isHalf && $0.isFall == isNewCycle ? $0 : nil }
        if isNewCycle || otherHalf != nil {
            amount = (isPossible(count, since: quietSince) ? count : 0) - (otherHalf?.counted ?? 0)
            lastBreak = nil
        } else if let old = lastBreak, abs(amount) > old.distance / 2, abs(count - old.level) < abs(amount) / 10 {
            // Only what was counted after a fall is taken back. What was used after a jump was real.
            let gain = isPossible(count - old.level, since: old.time) ? count - old.level - old.counted : 0
            amount = amount > 0 ? gain : max(0, gain)
            (from, lastBreak) = (old.counted == 0 && now - old.time > 3600 ? old.time : from, nil)
        } else if isReset || !isPossible(amount, since: quietSince) {
            amount = isReset && isPossible(count, since: quietSince, slack: 60) ? count : 0
            lastBreak = Break(level: before, distance: abs(count - before), time: now, counted: amount)
        } else if amount != 0 {
            lastBreak?.counted += amount
            lastBreak?.stepsLeft -= 1
            if lastBreak?.stepsLeft ?? 0 < 0 { lastBreak = nil }
        }
        if isHalf, otherHalf == nil {
            halfReset = HalfReset(isFall: !isNewCycle, counted: amount)
            // The other half may take this amount back, so it must not be spread over earlier hours.
            if isNewCycle { from = now }
        }
        return Step(from: min(max(from, now - 400 * 86400), now), until: now, amount: amount)
    }
}
