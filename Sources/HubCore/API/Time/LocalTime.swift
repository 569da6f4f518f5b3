import CLinux
import FoundationEssentials
import Glibc

/// Local time comes from glibc, because Foundation knows no time zones without its 44 MB of ICU.
public enum LocalTime {
    private static let inherited = OS.variable("TZ")

    /// Sets the zone of the whole process. Nil is the one that it started with.
    static func use(zone: String?) {
        let usual = inherited
        if let zone = zone ?? usual { setenv("TZ", zone, 1) } else { unsetenv("TZ") }
        tzset()
    }

    /// The zone's name, such as `Europe/Berlin`.
    public static var zoneName: String {
        let given =
            OS.variable("TZ")
            ?? (try? FileManager.default.destinationOfSymbolicLink(atPath: "/etc/localtime"))
        return given?.split(separator: "zoneinfo/").last.map { String($0.trimmingPrefix(":")) } ?? "UTC"
    }

    /// The day of the week, from 0 for Sunday, and the minute of that day.
    public static func weekTime(_ date: Date) -> (weekday: Int, minute: Int) {
        var seconds = date.wholeSeconds
        var fields = tm()
        localtime_r(&seconds, &fields)
        return (Int(fields.tm_wday), Int(fields.tm_hour * 60 + fields.tm_min))
    }

    /// Seconds east of UTC, at so many seconds since 1970.
    public static func offset(at instant: Int) -> Int {
        var seconds = instant
        var fields = tm()
        localtime_r(&seconds, &fields)
        return fields.tm_gmtoff
    }

    /// The offset when the wall clock shows `wall`. For a time that is skipped or comes twice it is the earlier one.
    public static func offset(atWall wall: Int) -> Int {
        let before = offset(at: wall - 86400)
        let after = offset(at: wall + 86400)
        return offset(at: wall - before) != before && offset(at: wall - after) == after ? after : before
    }

    /// Reads `2026-03-02 18:00`, or a day alone, which stands for its start or, with `endOfDay`, its end.
    static func date(_ text: String, endOfDay: Bool) -> Date? {
        for format in ["%F %T", "%FT%T", "%F %R", "%FT%R", "%F"] {
            var fields = tm()
            guard fields.read(text, format: format) == "", fields.tm_year >= 70 else {
                continue
            }
            var normalized = fields
            guard timegm(&normalized) >= 0, normalized.tm_mday == fields.tm_mday else { return nil }
            if format == "%F", endOfDay { fields.tm_mday += 1 }
            fields.tm_isdst = -1
            return Date(timeIntervalSince1970: Double(mktime(&fields)))
        }
        return nil
    }

    /// The local time in whole seconds with its offset, as in `2026-03-02T18:00:00+01:00`.
    public static func iso(_ date: Date) -> String {
        let text = text(date, format: "%FT%T%z")
        return "\(text.dropLast(2)):\(text.suffix(2))"
    }

    /// Formats with the codes of `strftime`.
    public static func text(_ date: Date, format: String = "%F %T") -> String {
        var seconds = date.wholeSeconds
        var fields = tm()
        localtime_r(&seconds, &fields)
        return fields.formatted(format)
    }
}
