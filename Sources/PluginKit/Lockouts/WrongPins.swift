import FoundationEssentials
import HubCore

/// Counts wrong PINs for each channel, and locks it for longer and longer.
public final class WrongPins {
    /// It follows the monotonic clock, so that setting the wall clock neither ends nor stretches a lock.
    private struct Tally {
        let count: Int
        let lastWrong: Duration

        /// The fifth wrong PIN locks for a minute, and each later one for twice as long, up to an hour.
        var lock: Duration {
            count < firstToLock ? .zero : min(.seconds(60) * (1 << min(count - firstToLock, 6)), .seconds(3600))
        }
    }

    private struct Memory: Codable, Equatable {
        let count: Int
        let forgetAt: Date
    }

    /// The keypad of the web page.
    public static let webKeypad = "web"
    /// The login of the web page, and the `Authorization` header of scripts.
    public static let webLogin = "login"

    private static let firstToLock = 5
    private static let day = Duration.seconds(86400)

    private let hub: Context
    private let memory: Stored<[String: Memory]>
    private var tallies: [String: Tally]

    public static func shared(in hub: Context) -> WrongPins { hub.services.shared("lockouts", WrongPins.init) }

    private init(hub: Context) {
        self.hub = hub
        memory = hub.stored("tallies", default: [:])
        tallies = memory.value.mapValues {
            Tally(count: $0.count, lastWrong: hub.now.uptime(at: $0.forgetAt, within: Self.day) - Self.day)
        }
        hub.clock.onStep { [unowned self] in save() }
    }

    /// The channels that have wrong PINs against them.
    public var channels: [String] { tallies.keys.filter { count(on: $0) > 0 }.sorted() }

    /// Whether the web page's keypad and login together have had as many wrong PINs as lock one channel.
    public var isWebPageBeingGuessedAt: Bool {
        count(on: Self.webKeypad) + count(on: Self.webLogin) >= Self.firstToLock
    }

    private func count(on channel: String) -> Int {
        tallies[channel].map { hub.now.uptime < $0.lastWrong + Self.day ? $0.count : 0 } ?? 0
    }

    /// How much longer the channel is locked, if it is.
    public func remaining(on channel: String) -> Duration? {
        tallies[channel].map { $0.lastWrong + $0.lock - hub.now.uptime }.flatMap { $0 > .zero ? $0 : nil }
    }

    /// The answer to every PIN while the channel is locked.
    public func refusal(on channel: String) -> Reply? {
        remaining(on: channel).map {
            .refused("locked_out", "Too many wrong PINs. Try again in \(max($0, .seconds(1)).spoken).")
        }
    }

    /// Counts a wrong PIN, and records it and any lock that it brings. `phrase` names the channel in a sentence.
    public func count(
        _ reason: String, on channel: String, phrase: String, for door: EntityID? = nil, by name: String? = nil
    ) {
        countGuess(on: channel)
        // Events say `web` for all that comes by the web page.
        let details: [String: JSON] = ["via": .string(channel.hasPrefix(Self.webLogin) ? "web" : channel)]
        hub.journal.record("wrong_pin", reason, about: door, by: name, details: details)
        guard let lock = tallies[channel]?.lock, lock > .zero else { return }
        let sentence = "After too many wrong PINs, none is taken \(phrase) for \(lock.spoken)."
        hub.journal.record("lockout", sentence, about: door, by: nil, details: details)
    }

    /// Counts a try towards the channel's lock, and records nothing.
    public func countGuess(on channel: String) {
        tallies[channel] = Tally(count: count(on: channel) + 1, lastWrong: hub.now.uptime)
        tallies = tallies.filter { count(on: $0.key) > 0 }
        save()
    }

    public func reset(_ channel: String) {
        tallies[channel] = nil
        save()
    }

    private func save() {
        memory.value = tallies.mapValues {
            Memory(count: $0.count, forgetAt: hub.now.date(atUptime: $0.lastWrong + Self.day))
        }
    }
}
