import FoundationEssentials
import HubCore

/// Counts wrong PINs for each channel, and locks it for longer and longer.
final class Lockouts {
    /// It follows the monotonic clock, so that setting the wall clock neither ends nor stretches a lock.
    private struct Tally {
        let count: Int
        let lastWrong: Duration

        /// The fifth wrong PIN locks for a minute, and each later one for twice as long, up to an hour.
        var lock: Duration { count < 5 ? .zero : min(.seconds(60) * (1 << min(count - 5, 6)), .seconds(3600)) }
    }

    private struct Memory: Codable, Equatable {
        let count: Int
        let forgetAt: Date
    }

    private static let day = Duration.seconds(86400)

    private let hub: Context
    private let memory: Stored<[String: Memory]>
    private var tallies: [String: Tally]

    init(hub: Context) {
        self.hub = hub
        memory = hub.stored("lockouts", default: [:])
        tallies = memory.value.mapValues {
            Tally(count: $0.count, lastWrong: hub.now.uptime(at: $0.forgetAt, within: Self.day) - Self.day)
        }
        hub.onClockStep { [unowned self] in save() }
    }

    /// The channels that have wrong PINs against them.
    var channels: [String] { tallies.keys.filter { count(on: $0) > 0 }.sorted() }

    func count(on channel: String) -> Int {
        tallies[channel].map { hub.now.uptime < $0.lastWrong + Self.day ? $0.count : 0 } ?? 0
    }

    /// How much longer the channel is locked, if it is.
    func remaining(on channel: String) -> Duration? {
        tallies[channel].map { $0.lastWrong + $0.lock - hub.now.uptime }.flatMap { $0 > .zero ? $0 : nil }
    }

    /// Returns the length of the lock that this brings, if any.
    func countWrongPin(on channel: String) -> Duration? {
        let tally = Tally(count: count(on: channel) + 1, lastWrong: hub.now.uptime)
        tallies[channel] = tally
        save()
        return tally.lock > .zero ? tally.lock : nil
    }

    func reset(_ channel: String) {
        tallies[channel] = nil
        save()
    }

    private func save() {
        memory.value = tallies.mapValues {
            Memory(count: $0.count, forgetAt: hub.now.date(atUptime: $0.lastWrong + Self.day))
        }
    }
}
