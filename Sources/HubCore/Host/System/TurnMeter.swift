import CLinux

/// Times each piece of work on the loop, since a door's command waits for the one in hand.
final class TurnMeter {
    /// What the loop is working on. It is put into words only if the work takes long.
    enum Work {
        case message(topic: String)
        case input(String)
        case timer(String)
        case other(String)

        var words: String {
            switch self {
            case .message(let topic): "a message on \(topic.abridged(to: 100))"
            case .input(let owner): "input from \(owner)"
            case .timer(let owner): "a timer of \(owner)"
            case .other(let words): words
            }
        }
    }

    /// Work that holds the loop for longer than this is logged.
    private static let long = Duration.milliseconds(50)
    /// Work of this length, such as taking in a house's devices, frees megabytes that glibc would otherwise keep.
    private static let worthTrimming = Duration.milliseconds(10)

    /// Whoever knows more of the work in hand says so here.
    var work = Work.other("")
    /// When the work in hand began. Between two pieces of work it is the time, as of the first one's end.
    private(set) var start = Duration.zero
    /// Whether memory has been freed that glibc should give back.
    var isTrimDue = false
    private(set) var longest: Vitals.Turn?

    private let clock: any HubClock
    private let log: Log
    private var longestLength = Duration.zero
    private var sinceRest = Duration.zero
    private var nextTrim = Duration.zero

    init(clock: any HubClock, log: Log) {
        self.clock = clock
        self.log = log
    }

    func begin() { start = clock.uptime }

    func measure(_ work: Work, _ run: () -> Void) {
        self.work = work
        run()
        let now = clock.uptime
        let length = now - exchange(&start, with: now)
        sinceRest += length
        if length > longestLength || length > Self.long { note(length) }
    }

    /// Call this before the loop sleeps.
    func rest() {
        if exchange(&sinceRest, with: .zero) > Self.worthTrimming { isTrimDue = true }
        guard isTrimDue, start >= nextTrim else { return }
        isTrimDue = false
        measure(.other("its memory")) { malloc_trim(0) }
        nextTrim = start + .seconds(2)
        sinceRest = .zero
    }

    private func note(_ length: Duration) {
        let cause = work.words.printable
        if length > longestLength {
            longestLength = length
            longest = Vitals.Turn(length: length, cause: cause)
        }
        guard length > Self.long else { return }
        log.complain(
            about: "a long turn", "For \(Int(length.seconds * 1000)) ms the hub did nothing but handle \(cause).")
    }
}
