import FoundationEssentials
import HubCore

/// Milliseconds since the household's first midnight, on a clock that is always right.
typealias Time = Int

let (second, minute, hour, day) = (1000, 60_000, 3_600_000, 86_400_000)

/// Time and chance.
final class World {
    /// Monday 5 January 2026, in seconds since 1970.
    static let epoch = 1_767_571_200

    private(set) var now: Time = 0
    private var generator: SeededGenerator
    /// The soonest last. Those due together keep their order.
    private var agenda: [(time: Time, action: () -> Void)] = []

    init(seed: Int) { generator = SeededGenerator(seed: UInt64(seed)) }

    /// In seconds since 1970, as devices write it.
    static func stamp(_ time: Time) -> Int { epoch + time / second }

    static func date(_ time: Time) -> String {
        Date(timeIntervalSince1970: Double(epoch) + Double(time) / 1000).rfc3339
    }

    var next: Time? { agenda.last?.time }

    func after(_ delay: Time, _ action: @escaping () -> Void) {
        let time = now + max(0, delay)
        agenda.insert((time, action), at: (agenda.lastIndex { $0.time > time } ?? -1) + 1)
    }

    /// Moves on to a time, and takes one action if it is due then.
    func advance(to time: Time) -> (() -> Void)? {
        now = time
        return next == time ? agenda.removeLast().action : nil
    }

    func chance(_ probability: Double) -> Bool { Double.random(in: 0..<1, using: &generator) < probability }
    func between(_ least: Int, _ most: Int) -> Int { .random(in: least...most, using: &generator) }
    func pick<Choice>(_ choices: Choice...) -> Choice { choices[between(0, choices.count - 1)] }
}
