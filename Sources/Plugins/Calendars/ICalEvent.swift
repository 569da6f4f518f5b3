import CICal
import FoundationEssentials
import HubCore
import Services

/// One `VEVENT`: a single event, a series, or the exception to one.
struct ICalEvent {
    let component: OpaquePointer
    let calendar: OpaquePointer

    var uid: String? { ical.icalcomponent_get_uid(component).map { String(cString: $0) } }
    var sequence: Int32 { ical.icalcomponent_get_sequence(component) }
    var summary: String { Self.text(ical.icalcomponent_get_summary(component))?.printable.abridged(to: 255) ?? "" }
    var isCancelled: Bool { ical.icalcomponent_get_status(component) == ICAL_STATUS_CANCELLED }
    /// Whether it is the exception to a series.
    var isException: Bool { !properties(ICAL_RECURRENCEID_PROPERTY).isEmpty }

    /// The occurrence of the series that this one takes the place of.
    func replaced() throws(Failure) -> icaltimetype? { try times(ICAL_RECURRENCEID_PROPERTY).first }

    /// Its occurrences that touch `window`, without those that `replaced` names. Each step of a rule takes one of `steps`.
    func occurrences(in window: Range<Date>, without replaced: [icaltimetype], steps: inout Int) throws(Failure)
        -> [CalendarEvent]
    {
        let errors = properties(ICAL_XLICERROR_PROPERTY).compactMap { Self.text(ical.icalproperty_get_xlicerror($0)) }
        if let part = ["DTSTART", "DTEND", "DURATION", "RRULE", "EXDATE"].first(where: { name in
            errors.contains { $0.includes("in \(name) property") && $0.begins(with: "Can't parse") }
        }) {
            throw Failure("its \(part) cannot be read")
        }
        guard let start = try times(ICAL_DTSTART_PROPERTY).first else { throw Failure("it has no start") }
        let end = try ending(for: start)
        let excluded = try times(ICAL_EXDATE_PROPERTY) + replaced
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
        var starts = [start]
        if !isException {
            starts += try times(ICAL_RDATE_PROPERTY)
            for rule in properties(ICAL_RRULE_PROPERTY) {
                starts += try repeats(of: start, by: rule, within: walls, steps: &steps)
            }
        }
        let description = Self.text(ical.icalcomponent_get_description(component))?.printableLines.abridged(to: 2000)
        let location = Self.text(ical.icalcomponent_get_location(component))?.printable.abridged(to: 255)
        let summary = summary
        return starts.filter { walls.contains($0.wall) && !days.contains($0.wall / 86400) }.compactMap { time in
            let (from, until) = (time.date, end(time))
            guard taken.insert(from).inserted, from < window.upperBound, until >= window.lowerBound else { return nil }
            return CalendarEvent(
                start: from, end: until, isAllDay: start.isDay, summary: summary, description: description,
                location: location)
        }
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
        } else if let length = properties(ICAL_DURATION_PROPERTY).first.map(ical.icalproperty_get_duration),
            length.is_neg == 0
        {
            days = min(Int(length.weeks) * 7 + Int(length.days), 36500)
            seconds = Double(length.hours) * 3600 + Double(length.minutes) * 60 + Double(length.seconds)
        }
        return { time in
            time.adding(seconds: max(days, start.isDay ? 1 : 0) * 86400).date + (start.isDay ? 0 : max(0, seconds))
        }
    }

    /// The rule runs on the wall clock without a zone, so that each occurrence keeps its hour through summer time.
    private func repeats(of start: icaltimetype, by property: OpaquePointer, within walls: Range<Int>, steps: inout Int)
        throws(Failure) -> [icaltimetype]
    {
        var (rule, floating) = (ical.icalproperty_get_rrule(property), start)
        var until = exchange(&rule.until, with: icaltimetype())
        until.zone = until.zone ?? start.zone
        floating.zone = nil
        guard let iterator = ical.icalrecur_iterator_new(rule, floating) else {
            throw Failure("its RRULE gives no time")
        }
        defer { ical.icalrecur_iterator_free(iterator) }
        var found: [icaltimetype] = []
        while case var time = ical.icalrecur_iterator_next(iterator), !time.isNull, time.wall < walls.upperBound {
            steps -= 1
            guard steps > 0, found.count < ICalFile.mostEvents else { throw Failure("it repeats too often") }
            time.zone = start.zone
            if !until.isNull, time.wall > until.wall - 86400 {
                let isPast = until.isDay ? time.wall >= until.wall + 86400 : time.date > until.date
                if isPast { break }
            }
            if walls.contains(time.wall) { found.append(time) }
        }
        return found
    }

    private func properties(_ kind: icalproperty_kind) -> [OpaquePointer] {
        guard let first = ical.icalcomponent_get_first_property(component, kind) else { return [] }
        return Array(Swift.sequence(first: first) { _ in ical.icalcomponent_get_next_property(component, kind) })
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
        let isPlain = !name.includes("..") && !name.hasPrefix("/")
        let found =
            (isPlain && name.includes("/") ? ical.icaltimezone_get_builtin_timezone(name) : nil)
            ?? ical.icalcomponent_get_timezone(calendar, name)
            ?? (isPlain ? ical.icaltimezone_get_builtin_timezone(name) : nil)
        guard let found else { throw Failure("its time zone \(name.printable.abridged(to: 60)) is unknown") }
        return found
    }

    private static func text(_ bytes: UnsafePointer<CChar>?) -> String? {
        bytes.map { String(cString: $0).trimmed }.flatMap { $0.isEmpty ? nil : $0 }
    }
}
