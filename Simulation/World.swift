import FoundationEssentials
import HubCore

/// Milliseconds since the household's first midnight, on a clock that is always right.
typealias Time = Int

let (second, minute, hour, day) = (1000, 60_000, 3_600_000, 86_400_000)

/// Time and chance.
final class World {
    /// Monday 5 January 2026, in seconds since 1970.
    static let epoch = 1_767_571_200

    /// How long a house is followed after each event, and before the next, when the time between is skipped.
    private static let margin = minute

    private(set) var now: Time = 0
    /// When the last skip ended.
    private(set) var landedAt = -day
    private var generator: SeededGenerator
    /// The soonest is last. Those due together keep their order. A routine only repeats that nothing has changed.
    private var agenda: [(time: Time, isRoutine: Bool, action: () -> Void)] = []
    private var lastEventAt: Time = 0

    init(seed: Int) { generator = SeededGenerator(seed: UInt64(seed)) }

    /// In seconds since 1970, as devices write it.
    static func stamp(_ time: Time) -> Int { epoch + time / second }

    static func date(_ time: Time) -> String {
        Date(timeIntervalSince1970: Double(epoch) + Double(time) / 1000).rfc3339
    }

    var next: Time? { agenda.last?.time }

    func after(_ delay: Time, isRoutine: Bool = false, _ action: @escaping () -> Void) {
        let time = now + max(0, delay)
        agenda.insert((time, isRoutine, action), at: (agenda.lastIndex { $0.time > time } ?? -1) + 1)
    }

    /// Moves on to a time, and takes one action if it is due then.
    func advance(to time: Time) -> (() -> Void)? {
        now = time
        guard let due = agenda.last, due.time <= time else { return nil }
        agenda.removeLast()
        if !due.isRoutine { lastEventAt = time }
        return due.action
    }

    /// Jumps to shortly before the next event, if only routines lie between and none of their messages is on its way.
    /// Each routine then takes its turn once.
    func skipRoutines() {
        guard now - lastEventAt >= Self.margin, let next, next > now + second,
            let event = agenda.last(where: { !$0.isRoutine }), event.time > now + 2 * Self.margin
        else { return }
        now = event.time - Self.margin
        landedAt = now
    }

    func chance(_ probability: Double) -> Bool { Double.random(in: 0..<1, using: &generator) < probability }
    func between(_ least: Int, _ most: Int) -> Int { .random(in: least...most, using: &generator) }
    func pick<Choice>(_ choices: Choice...) -> Choice { choices[between(0, choices.count - 1)] }
}
