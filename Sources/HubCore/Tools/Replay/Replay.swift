import FoundationEssentials
import Glibc

/// Feeds a timeline to a virtual hub.
final class Replay {
    /// The longest gap between two lines. A wrong year in one line would otherwise run a reminder for centuries.
    private static let longestGap: TimeInterval = 400 * 86400
    /// Past this many bad lines the file is hardly a timeline.
    private static let mostBadLines = 20

    private let setup: Setup
    private let output: (String) -> Void
    private let log: (Date, String) -> Void
    private var running: (hub: VirtualHub, start: Date)?
    private var latest: Date?

    init(_ setup: Setup, output: @escaping (String) -> Void, log: @escaping (Date, String) -> Void) {
        self.setup = setup
        self.output = output
        self.log = log
    }

    /// Plays the good lines, and then throws if there were bad ones, naming each. `-` is standard input.
    func play(file path: String) throws(Failure) {
        guard let file = path == "-" ? fdopen(dup(STDIN_FILENO), "r") : fopen(path, "re") else {
            throw Failure("Cannot read the timeline \(path): \(OS.lastError).")
        }
        defer { fclose(file) }
        let room = Limit.timelineLineBytes + 2
        let buffer = UnsafeMutablePointer<CChar>.allocate(capacity: room)
        defer { buffer.deallocate() }
        var faults = [String]()
        var number = 0
        while faults.count < Self.mostBadLines, fgets(buffer, Int32(room), file) != nil {
            number += 1
            let bytes = Array(UnsafeRawBufferPointer(start: buffer, count: strlen(buffer)))
            if bytes.count == room - 1, bytes.last != UInt8(ascii: "\n") {
                faults.append("\(path):\(number): the line is over \(Limit.timelineLineBytes >> 20) MiB. Remove it.")
                break
            }
            if bytes.allSatisfy({ $0 <= UInt8(ascii: " ") }) { continue }
            do {
                guard try play(TimelineLine(bytes)) else { break }
            } catch {
                faults.append("\(path):\(number): \(error). The line was skipped.")
            }
        }
        if ferror(file) != 0 { faults.append("Cannot read the timeline \(path): \(OS.lastError).") }
        if faults.count == Self.mostBadLines {
            faults.append("Gave up there. Is it a timeline, saved as UTF-8 with one JSON object a line?")
        }
        if faults.isEmpty, running == nil { faults.append("The timeline \(path) is empty.") }
        guard faults.isEmpty else { throw Failure(faults.joined(separator: "\n")) }
    }

    /// Plays one line, and returns false if that line ends the timeline.
    private func play(_ line: TimelineLine) throws(Failure) -> Bool {
        let gap = line.time.timeIntervalSince(latest ?? line.time)
        guard gap >= 0 else { throw Failure("its time is before that of the line above") }
        guard gap <= Self.longestGap else { throw Failure("its time is over 400 days after that of the line above") }
        latest = line.time
        let (hub, start) = if let running { running } else { try begin(at: line.time) }
        hub.advance(to: .microseconds(Int((line.time.timeIntervalSince(start) * 1e6).rounded())))
        switch line.content {
        case .message(let topic, let payload, let isRetained): hub.receive(topic, payload, retained: isRetained)
        case .clockSet(let step): hub.stepClock(by: step)
        case .hub(.end): return false
        case .hub(let event): try hub.undergo(event)
        }
        return true
    }

    private func begin(at start: Date) throws(Failure) -> (VirtualHub, Date) {
        let hub = try VirtualHub(setup, at: start, log: log) { [output] in output(TimelineLine.text(of: $1, at: $0)) }
        running = (hub, start)
        try hub.start()
        return (hub, start)
    }
}
