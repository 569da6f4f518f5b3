import CICal
import FoundationEssentials
import HubCore
import Services

/// One `VEVENT`: a single event, a series, or the exception to one.
struct ICalEvent {
    let component: OpaquePointer
    let calendar: OpaquePointer
    /// The addresses whose events are the household's own, as `address(_:)` spells them.
    let organizers: Set<String>

    var uid: String? { ical.icalcomponent_get_uid(component).map { String(cString: $0) } }
    var sequence: Int32 { ical.icalcomponent_get_sequence(component) }
    var summary: String { Self.text(ical.icalcomponent_get_summary(component))?.printable.abridged(to: 255) ?? "" }
    var isCancelled: Bool { ical.icalcomponent_get_status(component) == ICAL_STATUS_CANCELLED }
    /// Whether it is the exception to a series.
    var isException: Bool { !properties(ICAL_RECURRENCEID_PROPERTY).isEmpty }

    /// Whether it is an exception for all later occurrences too.
    var isForAllLater: Bool {
        properties(ICAL_RECURRENCEID_PROPERTY).contains {
            ical.icalproperty_get_first_parameter($0, ICAL_RANGE_PARAMETER) != nil
        }
    }

    /// Who organises the event, if that is none of `organizers`.
    var outsider: CalendarEvent.Outsider? {
        let named = Self.values(ICAL_ORGANIZER_PROPERTY, of: component).map(Self.address)
        guard named.isEmpty else {
            return named.first { !organizers.contains($0) }.map { .organizer($0.printable.abridged(to: 255)) }
        }
        let isUnreadable = Self.values(ICAL_XLICERROR_PROPERTY, of: component).contains { $0.includes("ORGANIZER") }
        return isUnreadable ? .organizer("an unnamed sender") : mayBeUnanswered ? .suspected : nil
    }

    /// Outlook's published calendars name no organiser. An unanswered invitation is usually tentative there, but its
    /// sender has a say in that, so only an event that takes the owner's time counts.
    private var mayBeUnanswered: Bool {
        let status = Self.values(named: ["X-MICROSOFT-CDO-BUSYSTATUS"], of: component).map { $0.uppercased() }
        let isPublished = Self.values(ICAL_PRODID_PROPERTY, of: calendar).contains { $0.includes("Microsoft Exchange") }
        return isPublished ? status != ["BUSY"] && status != ["OOF"] : status.contains("TENTATIVE")
    }

    /// Returns the addresses that a calendar gives for its owner. Google names a person's main calendar after theirs.
    static func owners(of calendar: OpaquePointer) -> [String] {
        values(named: ["X-WR-CALNAME", "X-OWNER"], of: calendar).map(address).filter { $0.includes("@") }
    }

    static func address(_ text: String) -> String { String(text.lowercased().trimmingPrefix("mailto:")) }

    /// The start of the occurrence of `series` that this exception takes the place of.
    func replaced(in series: ICalEvent) throws(Failure) -> Date {
        guard var time = try times(ICAL_RECURRENCEID_PROPERTY).first else { throw Failure("it names no occurrence") }
        guard let start = try series.times(ICAL_DTSTART_PROPERTY).first else { return time.date }
        if time.isDay || start.isDay {
            (time.is_date, time.hour, time.minute, time.second) = (
                start.is_date, start.hour, start.minute, start.second
            )
        }
        time.zone = time.zone ?? start.zone
        return time.date
    }

    /// Its occurrences that touch `window`. It fails rather than pass over anything that would take one of them out.
    func occurrences(in window: Range<Date>) throws(Failure) -> [CalendarEvent] {
        let errors = properties(ICAL_XLICERROR_PROPERTY).compactMap { Self.text(ical.icalproperty_get_xlicerror($0)) }
        if let part = ["DTSTART", "DTEND", "DURATION", "RRULE", "EXDATE", "RECURRENCE-ID"].first(where: { name in
            errors.contains { $0.includes("in \(name) property") && $0.begins(with: "Can't parse") }
        }) {
            throw Failure("its \(part) cannot be read")
        }
        guard properties(ICAL_EXRULE_PROPERTY).isEmpty else { throw Failure("it has an EXRULE") }
        guard let start = try times(ICAL_DTSTART_PROPERTY).first else { throw Failure("it has no start") }
        let end = try ending(for: start)
        let excluded = try times(ICAL_EXDATE_PROPERTY)
        // libical drops what comes after the 500th value of a line.
        guard excluded.count < 500 else { throw Failure("it has 500 dates under EXDATE") }
        // A day alone takes out whatever begins on it, and a time that is given for an all-day series takes out its day.
        let days = Set(excluded.filter { $0.isDay || start.isDay }.map { $0.wall / 86400 })
        var taken = Set(
            excluded.map { time in
                var time = time
                time.zone = time.zone ?? start.zone
                return time.date
            })
        let length = Int(end(start).timeIntervalSince(start.date))
        let walls = window.lowerBound.wholeSeconds - length - 2 * 86400..<window.upperBound.wholeSeconds + 2 * 86400
        var spans: [(start: icaltimetype, end: Date?)] = [(start, nil)]
        if !isException {
            spans += zip(try times(ICAL_RDATE_PROPERTY), properties(ICAL_RDATE_PROPERTY)).map {
                ($0, Self.end(ofPeriod: $1, from: $0))
            }
            for rule in properties(ICAL_RRULE_PROPERTY) {
                spans += try repeats(of: start, by: rule, within: walls).map { ($0, nil) }
            }
        }
        let description = Self.text(ical.icalcomponent_get_description(component))?.printableLines.abridged(to: 2000)
        let location = Self.text(ical.icalcomponent_get_location(component))?.printable.abridged(to: 255)
        let summary = summary
        return spans.filter { walls.contains($0.start.wall) && !days.contains($0.start.wall / 86400) }.compactMap {
            time, ownEnd in
            let (from, until) = (time.date, ownEnd ?? end(time))
            guard taken.insert(from).inserted, from < window.upperBound, until >= window.lowerBound else { return nil }
            return CalendarEvent(
                start: from, end: max(from, until), isAllDay: start.isDay, summary: summary, description: description,
                location: location)
        }
    }

    private static func end(ofPeriod property: OpaquePointer, from start: icaltimetype) -> Date? {
        let period = ical.icalproperty_get_rdate(property).period
        guard !period.start.isNull else { return nil }
        let (days, seconds) = period.duration.parts
        return period.end.isNull
            ? start.adding(seconds: days * 86400).date + seconds
            : start.adding(seconds: period.end.wall - start.wall).date
    }

    /// Days are counted on the wall clock, and hours as they pass.
    private func ending(for start: icaltimetype) throws(Failure) -> (icaltimetype) -> Date {
        var (days, seconds) = (0, 0.0)
        if let end = try times(ICAL_DTEND_PROPERTY).first {
            if start.isDay {
                days = (end.wall - start.wall) / 86400
            } else {
                seconds = end.date.timeIntervalSince(start.date)
            }
        } else if let length = properties(ICAL_DURATION_PROPERTY).first.map(ical.icalproperty_get_duration) {
            (days, seconds) = length.parts
        }
        return { time in
            time.adding(seconds: max(days, start.isDay ? 1 : 0) * 86400).date + (start.isDay ? 0 : max(0, seconds))
        }
    }

    /// The rule runs on the wall clock without a zone, so that each occurrence keeps its hour through summer time.
    private func repeats(of start: icaltimetype, by property: OpaquePointer, within walls: Range<Int>)
        throws(Failure) -> [icaltimetype]
    {
        var (rule, floating) = (ical.icalproperty_get_rrule(property), start)
        floating.zone = nil
        // libical cannot be stopped while it looks for the next time, so it gets an end, and no rule with tiny steps.
        var until = exchange(&rule.until, with: floating.adding(seconds: walls.upperBound - start.wall))
        until.zone = until.zone ?? start.zone
        let step = [
            ICAL_SECONDLY_RECURRENCE.rawValue: 1, ICAL_MINUTELY_RECURRENCE.rawValue: 60,
            ICAL_HOURLY_RECURRENCE.rawValue: 3600,
        ][rule.freq.rawValue]
        var steps = 100_000
        guard (walls.upperBound - start.wall) / (step ?? 86400) < steps || step == nil && start.year > 1600 else {
            throw Failure("it repeats too often")
        }
        guard start.wall < walls.upperBound else { return [] }
        guard let iterator = ical.icalrecur_iterator_new(rule, floating) else {
            throw Failure("its RRULE gives no time")
        }
        defer { ical.icalrecur_iterator_free(iterator) }
        var found: [icaltimetype] = []
        while case var time = ical.icalrecur_iterator_next(iterator), !time.isNull, time.wall < walls.upperBound {
            steps -= 1
            guard steps > 0, found.count < 10_000 else { throw Failure("it repeats too often") }
            time.zone = start.zone
            if !until.isNull, time.wall > until.wall - 86400 {
                let isPast =
                    until.isDay || start.isDay ? time.wall / 86400 > until.wall / 86400 : time.date > until.date
                if isPast { break }
            }
            if walls.contains(time.wall) { found.append(time) }
        }
        return found
    }

    private func properties(_ kind: icalproperty_kind) -> [OpaquePointer] { Self.properties(kind, of: component) }

    private static func properties(_ kind: icalproperty_kind, of component: OpaquePointer) -> [OpaquePointer] {
        guard let first = ical.icalcomponent_get_first_property(component, kind) else { return [] }
        return Array(Swift.sequence(first: first) { _ in ical.icalcomponent_get_next_property(component, kind) })
    }

    private static func values(_ kind: icalproperty_kind, of component: OpaquePointer) -> [String] {
        properties(kind, of: component).map { text(ical.icalproperty_get_value_as_string($0)) ?? "" }
    }

    private static func values(named names: [String], of component: OpaquePointer) -> [String] {
        properties(ICAL_X_PROPERTY, of: component).filter {
            names.contains(text(ical.icalproperty_get_x_name($0))?.uppercased() ?? "")
        }
        .compactMap { text(ical.icalproperty_get_value_as_string($0)) }
    }

    private func times(_ kind: icalproperty_kind) throws(Failure) -> [icaltimetype] {
        var times: [icaltimetype] = []
        for property in properties(kind) {
            var time: icaltimetype
            if kind == ICAL_RDATE_PROPERTY {
                let given = ical.icalproperty_get_rdate(property)
                time = given.time.isNull ? given.period.start : given.time
            } else {
                time = ical.icalvalue_get_datetimedate(ical.icalproperty_get_value(property))
            }
            guard (1..<9000).contains(time.year), (1...12).contains(time.month) else {
                throw Failure("one of its dates is none")
            }
            if !time.isDay, time.zone == nil,
                let name = ical.icalproperty_get_first_parameter(property, ICAL_TZID_PARAMETER)
            {
                time.zone = try zone(named: Self.text(ical.icalparameter_get_tzid(name)) ?? "")
            }
            times.append(time)
        }
        return times
    }

    /// The system's rules come first, since a file's own may be from before its country changed them.
    private func zone(named name: String) throws(Failure) -> OpaquePointer {
        func builtIn(_ levels: Int) -> OpaquePointer? {
            // A zone's name may follow a program's prefix, as in /mozilla.org/20050126_1/Europe/Berlin.
            let tail = name.split(separator: "/").suffix(levels)
            return tail.count < levels || name.includes("..")
                ? nil : ical.icaltimezone_get_builtin_timezone(tail.joined(separator: "/"))
        }
        let found = builtIn(3) ?? builtIn(2) ?? ical.icalcomponent_get_timezone(calendar, name) ?? builtIn(1)
        guard let found else { throw Failure("its time zone \(name.printable.abridged(to: 60)) is unknown") }
        return found
    }

    private static func text(_ bytes: UnsafePointer<CChar>?) -> String? {
        bytes.map { String(cString: $0).trimmed }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
