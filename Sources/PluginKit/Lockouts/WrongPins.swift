import FoundationEssentials
import HubCore
import Sealing

/// Counts wrong PINs for each channel, and locks it for longer and longer.
public final class WrongPins {
    /// The wrong PINs of one channel. A tally follows the monotonic clock, so that setting the wall clock neither ends
    /// nor stretches a lock.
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
    private static let guessesKept = 32
    private static let day = Duration.seconds(86400)

    private let hub: Context
    private let memory: Stored<[String: Memory]>
    private var tallies: [String: Tally]
    /// The latest wrong guesses. Only fingerprints are kept, since a wrong secret is often nearly the right one.
    private var recentGuesses: [String] = []
    private lazy var salt = hub.randomBytes(16)

    public static func shared(in hub: Context) -> WrongPins { hub.services.shared("lockouts", WrongPins.init) }

    private init(hub: Context) {
        self.hub = hub
        memory = hub.stored("tallies", default: [:])
        tallies = memory.value.mapValues {
            Tally(count: $0.count, lastWrong: hub.now.uptime(at: $0.forgetAt, within: Self.day) - Self.day)
        }
        hub.clock.onStep { [unowned self] in save() }
        hub.commandLine.answer("pin unlock") { [unowned self] in try unlock($0) }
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
        hub.journal.record("wrong_pin", reason, about: door, by: name, details: Self.details(of: channel))
        recordLock(on: channel, phrase: phrase, for: door)
    }

    /// Records the lock that the channel's last wrong try has brought, if it has brought one.
    public func recordLock(on channel: String, phrase: String, for door: EntityID? = nil) {
        guard let lock = tallies[channel]?.lock, lock > .zero else { return }
        let sentence = "After too many wrong PINs, none is taken \(phrase) for \(lock.spoken)."
        hub.journal.record("lockout", sentence, about: door, by: nil, details: Self.details(of: channel))
    }

    /// Events say `web` for all that comes by the web page.
    private static func details(of channel: String) -> [String: JSON] {
        ["via": .string(channel.hasPrefix(webLogin) ? "web" : channel.hasPrefix("code:") ? "code" : channel)]
    }

    /// Counts a try towards the channel's lock, and records nothing.
    public func countGuess(on channel: String) {
        tallies[channel] = Tally(count: count(on: channel) + 1, lastWrong: hub.now.uptime)
        tallies = tallies.filter { count(on: $0.key) > 0 }
        save()
    }

    /// Whether a wrong secret has not come lately. If repeats counted, a script with last year's password would lock
    /// everyone out.
    public func isNew(_ guess: [String]) -> Bool { !recentGuesses.contains(mark(of: guess)) }

    /// Returns whether the guess was new, and so is to be counted.
    public func noteIfNew(_ guess: [String]) -> Bool {
        if channels.isEmpty { recentGuesses = [] }
        guard isNew(guess) else { return false }
        recentGuesses = recentGuesses.suffix(Self.guessesKept - 1) + [mark(of: guess)]
        return true
    }

    private func mark(of guess: [String]) -> String { fingerprint("\(salt)\(guess)") }

    private func unlock(_ arguments: Arguments) throws -> Reply {
        if let name = arguments.operands.first,
            !["broker", "keypad", "bluetooth", "web", "login", "sealed", "master", "code"].contains(
                name.prefix { $0 != ":" })
        {
            throw UsageError("CHANNEL is broker, keypad, bluetooth, web, login, sealed:CLIENT, master:DOOR or code.")
        }
        // `web` stands for the whole page: its keypad and its login.
        let named = arguments.operands.flatMap { $0 == "web" ? [Self.webKeypad, Self.webLogin] : [$0] }
        let cleared = channels.filter { channel in named.isEmpty || named.contains { "\(channel):".hasPrefix("\($0):") }
        }
        guard !cleared.isEmpty else { return .ok(["unlocked": []], display: "There was nothing to clear.") }
        for channel in cleared { tallies[channel] = nil }
        recentGuesses = []
        save()
        let names = cleared.joined(separator: ", ")
        hub.journal.record(
            "pin", "\(arguments.user) cleared the wrong PINs of \(names).", by: arguments.user,
            details: ["action": "unlock", "via": .string(arguments.via)])
        return .ok(["unlocked": .array(cleared.map(JSON.string))], display: "Cleared: \(names).")
    }

    private func save() {
        memory.value = tallies.mapValues {
            Memory(count: $0.count, forgetAt: hub.now.date(atUptime: $0.lastWrong + Self.day))
        }
    }
}
