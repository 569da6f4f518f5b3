import FoundationEssentials

/// The hub's log, which is written in sentences for the householder.
final class Log {
    private let clock: any HubClock
    private let sink: (Date, String) -> Void
    private var complainedAbout: Set<String> = []
    private(set) var drops = 0
    private var minuteEnds = Duration.zero

    init(clock: any HubClock, sink: @escaping (Date, String) -> Void) {
        self.clock = clock
        self.sink = sink
    }

    func write(_ sentence: String) { sink(clock.origin + clock.uptime.seconds, sentence.printable) }

    /// Writes one line a minute at most for each subject, and only for so many subjects.
    func complain(about subject: String, _ sentence: @autoclosure () -> String) {
        if clock.uptime >= minuteEnds {
            complainedAbout = []
            minuteEnds = clock.uptime + .seconds(60)
        }
        guard complainedAbout.count < Limit.complaintsPerMinute, complainedAbout.insert(subject).inserted else {
            return
        }
        write(sentence())
    }

    func complain(_ sentence: String) { complain(about: sentence, sentence) }

    func dropped(_ topic: String, because reason: String) {
        drops += 1
        complain(about: topic, "Dropped a message on \(topic.abridged(to: 200)): \(reason).")
    }
}
