import CICal
import FoundationEssentials
import HubCore
import Services
import Synchronization

/// The events of an iCalendar file. libical parses it and steps through its rules, but knows nothing of moved events.
struct ICalFile: Sendable {
    static let mostBytes = 16 << 20
    static let mostEvents = 50_000
    /// libical shares its time zones among all threads.
    private static let library = Mutex(())

    /// The occurrences, by their starts.
    private(set) var events: [CalendarEvent] = []
    /// What has been left out, and why.
    private(set) var problem: String?

    /// Reading blocks.
    init(_ bytes: [UInt8], in window: Range<Date>, organizers: [String]) throws(Failure) {
        guard ical.is_loaded else { throw Failure("libical is missing. Install the package libical3") }
        let text = String(decoding: bytes.drop { $0 > 127 || $0 <= 32 }, as: UTF8.self)
        guard text.prefix(15).uppercased() == "BEGIN:VCALENDAR" else {
            throw Failure("it is no calendar in UTF-8, which would start with BEGIN:VCALENDAR")
        }
        guard text.suffix(2000).uppercased().includes("END:VCALENDAR") else { throw Failure("it is cut off") }
        try Self.checkNesting(of: bytes)
        self = try Self.library.withLock { _ throws(Failure) in
            guard let root = ical.icalparser_parse_string(text) else {
                throw Failure("it cannot be read as a calendar")
            }
            defer {
                ical.icalcomponent_free(root)
                ical.icalmemory_free_ring()
            }
            return try ICalFile(root, in: window, organizers: organizers)
        }
    }

    private init(_ root: OpaquePointer, in window: Range<Date>, organizers: [String]) throws(Failure) {
        let calendars =
            ical.icalcomponent_isa(root) == ICAL_VCALENDAR_COMPONENT
            ? [root] : Self.parts(ICAL_VCALENDAR_COMPONENT, of: root)
        let all = calendars.flatMap { calendar in
            let own = Set(organizers.map(ICalEvent.address) + ICalEvent.owners(of: calendar))
            return Self.parts(ICAL_VEVENT_COMPONENT, of: calendar).map {
                ICalEvent(component: $0, calendar: calendar, organizers: own)
            }
        }
        var leftOut: [String] = []
        let deadline = ContinuousClock.now + .seconds(30)
        let groups = Dictionary(grouping: all.indices) { all[$0].uid ?? " \($0)" }.values.sorted { $0[0] < $1[0] }
        for group in groups {
            let series = ICalSeries(group.map { all[$0] }, in: window, by: deadline)
            events += series.events
            leftOut += series.problem.map { [$0] } ?? []
            guard events.count <= Self.mostEvents else {
                throw Failure("it has over \(Self.mostEvents) events in three years")
            }
            guard .now < deadline else { throw Failure("its rules take over 30 s to work out") }
        }
        events.sort { ($0.start, $0.end) < ($1.start, $1.end) }
        problem = leftOut.first.map {
            "it leaves out \($0)\(leftOut.count > 1 ? ", and \(leftOut.count - 1) more" : "")"
        }
    }

    /// libical frees its tree by recursion, which a thread's stack would not survive.
    private static func checkNesting(of bytes: [UInt8]) throws(Failure) {
        var depth = 0
        for line in bytes.split(separator: UInt8(ascii: "\n")) {
            let head = line.prefix(5).filter { $0 > 32 }.map { $0 | 32 }
            // A line can be folded anywhere, so whatever may become BEGIN counts.
            if line.first ?? 0 > 32, "begin".utf8.starts(with: head) { depth += 1 }
            if line.first ?? 0 > 32, head.starts(with: "end:".utf8) { depth = max(0, depth - 1) }
            guard depth <= 32 else { throw Failure("it is nested over 32 deep") }
        }
    }

    private static func parts(_ kind: icalcomponent_kind, of whole: OpaquePointer) -> [OpaquePointer] {
        guard let first = ical.icalcomponent_get_first_component(whole, kind) else { return [] }
        return Array(sequence(first: first) { _ in ical.icalcomponent_get_next_component(whole, kind) })
    }
}
