import HubCore
import Signals

/// What an opener's words, taken in order, say of its door. It sets aside those that no door could have caused.
struct OpenerAccount {
    /// What outlasts a restart of the hub, besides `wasStoppedFalling`.
    struct Memory: Codable, Equatable {
        /// Whether `closed` is in doubt. The board may have seen the reed close and missed it opening again, and so
        /// says `closed` of an open door.
        var isInDoubt = false
        /// Whether the board has its word from the opener itself, and reads no reeds.
        var talksToOpener = false
    }

    /// No door leaves the floor, or comes down to it, sooner than this after the order.
    private static let earliest = (opening: Duration.milliseconds(250), closing: Duration.seconds(1))
    /// A board that can be asked for its door has answered this long after it connects.
    private static let longestGreeting = Duration.seconds(20)
    /// A door that something turns back at the floor is there for no longer than this.
    private static let longestTouch = Duration.milliseconds(500)

    private let travel: Duration
    private let mayReadReeds: Bool
    private(set) var wasStoppedFalling: Bool
    private(set) var memory: Memory
    private var word = ""
    private var wordSince = Duration.zero
    private var statedMotion: Motion?
    private var order: (direction: Direction, at: Duration)?
    /// Whether the word before the current one was `closing`.
    private var hasJustClosed = false
    /// Whether the word before the current one was in doubt, so that the board may have each reed the wrong way round.
    private var followsDoubt = false
    private var beamBrokeAt: Duration?
    /// The uptime until which the door may be moving, although the opener's word does not say so.
    private var restsAt = Duration.zero

    init(travel: Duration, mayReadReeds: Bool, wasStoppedFalling: Bool, memory: Memory) {
        self.travel = travel
        self.mayReadReeds = mayReadReeds
        self.wasStoppedFalling = wasStoppedFalling
        self.memory = memory
    }

    /// What a contact at the floor would read, if the opener is right.
    var bottom: Reading { word == "closed" ? .closed : word == "open" || statedMotion != nil ? .open : .unclear }

    private var missesBounces: Bool { mayReadReeds && !memory.talksToOpener }

    func isAtTop(at now: Duration) -> Bool { word == "open" && now >= restsAt }

    func motion(at now: Duration) -> Motion? { now >= restsAt ? statedMotion : nil }

    func nextChange(after now: Duration) -> Duration? { restsAt > now ? restsAt : nil }

    mutating func noteOrder(_ direction: Direction, at now: Duration) { order = (direction, now) }

    mutating func forget(at now: Duration) {
        // The board's next `closed` would have been doubted, and losing sight of it makes that no better.
        if missesBounces, word == "opening", mayBeBounce(at: now) { memory.isInDoubt = true }
        word = ""
        wordSince = now
        statedMotion = nil
    }

    mutating func noteSerialLink() { (memory.talksToOpener, memory.isInDoubt) = (true, false) }

    mutating func noteBrokenBeam(at now: Duration) {
        beamBrokeAt = now
        if missesBounces, word == "closed", hasJustClosed, now < wordSince + Self.longestTouch {
            memory.isInDoubt = true
        }
    }

    /// Returns false for a word that only echoes the hub's order.
    mutating func take(_ said: String, at now: Duration) -> Bool {
        guard !isEcho(said, at: now) else { return false }
        // A board that goes straight from the floor to the top has missed the door leaving the top earlier, and knows
        // only that the lower reed has opened.
        let new = missesBounces && word == "closed" && said == "open" ? "between" : said
        guard new != word else { return true }
        if new == "closed", missesBounces, mayBeBounce(at: now) { memory.isInDoubt = true }
        let before = exchange(&word, with: new)
        wordSince = now
        hasJustClosed = before == "closing"
        followsDoubt = memory.isInDoubt
        statedMotion = Self.motion(new, after: wasStoppedFalling ? "closing" : before)
        guard bottom.isDefinite else { return true }
        if new != "closed" { memory.isInDoubt = false }
        wasStoppedFalling = statedMotion == .stoppedFalling
        // An opener with one contact says `open` as soon as the door leaves the floor, and one that gives positions
        // never says that it moves.
        restsAt = before == "closed" && new == "open" || new == "between" ? now + travel : now
        return true
    }

    /// Whether a `closed` now is one that no closing door explains.
    private func mayBeBounce(at now: Duration) -> Bool {
        switch word {
        // Wind rattled the closed door, and the board has said `opening` since. Now the reed bounces as it really opens.
        case "opening": followsDoubt || now > wordSince + travel * 3
        // The beam has turned the door back just as it touched the floor.
        case "closing": beamBrokeAt.map { now < $0 + Self.longestTouch } ?? false
        case "open", "stopped": false
        // The board has forgotten the door, and reads its reeds only when they change. This may be the first movement
        // of a closed door.
        default: now > wordSince + Self.longestGreeting
        }
    }

    private func isEcho(_ new: String, at now: Duration) -> Bool {
        guard let order else { return false }
        return order.direction == .up
            ? word == "closed" && new == "open" && now < order.at + Self.earliest.opening
            : word == "open" && new == "closed" && now < order.at + Self.earliest.closing
    }

    private static func motion(_ word: String, after before: String) -> Motion? {
        switch word {
        case "opening": .rising
        case "closing": .falling
        case "stopped": before == "opening" ? .stoppedRising : before == "closing" ? .stoppedFalling : .stoppedEitherWay
        case "between": .stoppedEitherWay
        default: nil
        }
    }
}
