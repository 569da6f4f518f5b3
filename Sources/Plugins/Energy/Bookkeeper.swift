import HubCore
import Synchronization

/// The readings of a quarter of an hour, by account.
struct Readings: Sendable {
    struct Reading: Sendable {
        var time: Double
        /// In the ledger's unit. It is nil while the meter is away.
        let value: Double?
        /// What a price entity said at the time.
        let price: Double?
        /// The sensor's `last_reset`, if it has one.
        let cycle: String?
    }

    var byAccount: [String: [Reading]] = [:]
    var accounts: [String: Account] = [:]
    var prices: [String: Price] = [:]
    /// The new names of accounts by their old ones. They hold from after these readings.
    var renames: [String: String] = [:]
    var until = 0.0
    /// How far the clock has been set since the readings before.
    var clockStep = 0.0
}

/// Enters readings into the ledger, off the loop. Each call blocks.
final class Bookkeeper: Sendable {
    private struct State {
        var ledger: Ledger?
        var hasWritten = false
    }

    private let path: String
    private let state = Mutex(State())
    /// The loop reads the news, so they have a lock that no write holds for long.
    private let news = Mutex<[String]>([])

    init(path: String) { self.path = path }

    /// Enters the readings, and then does `work`. If that fails a counter loses nothing, since its last reading stays too.
    func enter<Outcome: Sendable>(_ readings: Readings, then work: (Ledger) throws(Failure) -> Outcome) throws(Failure)
        -> Outcome
    {
        try state.withLock { state throws(Failure) in
            for _ in 0..<2 {
                let database = if let open = state.ledger { open.database } else { try SQLite(path: path) }
                do throws(Failure) {
                    let ledger = if let open = state.ledger { open } else { try Ledger(database) }
                    let downSince = state.hasWritten ? nil : try ledger.runningUntil
                    try database.transaction { () throws(Failure) in
                        try Self.enter(readings, in: ledger, downSince: downSince)
                    }
                    state = State(ledger: ledger, hasWritten: true)
                    return try work(ledger)
                } catch {
                    state = State()
                    guard let aside = database.setAsideIfDamaged(isMangled: Ledger.isMangled(database)) else {
                        throw error
                    }
                    let sentence =
                        "The record of energy was damaged (\(error)), so a new one was begun. The old file is \(aside)."
                    news.withLock { $0.append(sentence) }
                }
            }
            throw Failure("even a new file is damaged at once")
        }
    }

    /// Returns a sentence for each time that a new file was begun since the last call. It does not block.
    func takeNews() -> [String] { news.withLock { exchange(&$0, with: []) } }

    func close() { state.withLock { $0.ledger = nil } }

    private static func enter(_ readings: Readings, in ledger: Ledger, downSince: Double?) throws(Failure) {
        for (name, meter) in ledger.meters {
            var facts = meter.facts
            facts.account = readings.accounts[name] ?? facts.account
            if let downSince { facts.gauge.lose(at: downSince) }
            facts.gauge.shift(by: readings.clockStep)
            try ledger.keep(facts, as: name)
        }
        for (name, own) in readings.byAccount {
            guard let account = readings.accounts[name] else { continue }
            var facts = Ledger.Facts(account: account, gauge: ledger.meters[name]?.facts.gauge ?? Gauge())
            var hours: [Int: (amount: Double, cost: Double?)] = [:]
            for (index, reading) in own.enumerated() {
                guard let step = facts.gauge.take(reading, of: account) else { continue }
                // A power has held since the reading before, and so has the price of that.
                let told = own[account.quantity == .power ? max(0, index - 1) : index].price
                for (time, amount) in step.byHour {
                    let price = told ?? readings.prices[name]?.scheduled(at: time)
                    let hour = Hour.containing(Int(time))
                    let sum = hours[hour] ?? (0, nil)
                    hours[hour] = (
                        sum.amount + amount, price.map { (sum.cost ?? 0) + $0 * amount * account.scale } ?? sum.cost
                    )
                }
            }
            let meter = try ledger.keep(facts, as: name)
            for (day, own) in Dictionary(grouping: hours, by: { $0.key / 24 }) {
                try ledger.change(day: day, of: meter) { day in
                    for (hour, sum) in own {
                        day.amounts[hour % 24] = (day.amounts[hour % 24] ?? 0) + Ledger.millionths(sum.amount)
                        if let cost = sum.cost {
                            day.costs[hour % 24] = (day.costs[hour % 24] ?? 0) + Ledger.millionths(cost)
                        }
                    }
                }
            }
        }
        try ledger.rename(readings.renames)
        try ledger.database.query("UPDATE progress SET running_until = ?", "\(readings.until)")
    }
}

extension Gauge {
    fileprivate mutating func take(_ reading: Readings.Reading, of account: Account) -> Step? {
        if account.quantity == .power { return take(power: reading.value, at: reading.time) }
        if let count = reading.value { return take(count: count, cycle: reading.cycle, at: reading.time, of: account) }
        lose(at: reading.time)
        return nil
    }
}

extension Gauge.Step {
    /// The step's even share of each hour that it touches, with the middle of that part.
    fileprivate var byHour: [(time: Double, amount: Double)] {
        guard until > from, from > 0 else { return [(max(until, 0), amount)] }
        return (Hour.containing(Int(from))...Hour.containing(Int(until))).compactMap { hour in
            let start = max(Double(Hour.start(of: hour)), from)
            let end = min(Double(Hour.start(of: hour + 1)), until)
            guard end > start else { return nil }
            return ((start + end) / 2, amount * (end - start) / (until - from))
        }
    }
}
