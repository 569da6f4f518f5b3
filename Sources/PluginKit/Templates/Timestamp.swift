import CLinux
import FoundationEssentials
import Glibc
import HubCore

/// Python's `datetime`, or its `date` or `time`.
public struct Timestamp: Codable, Equatable {
    enum Kind: String, Codable {
        /// The time is in the hub's zone, so its offset follows the date.
        case local
        case fixed, naive, date, time
    }

    static let day = 86_400_000_000
    /// The most seconds that a time may lie from 1970, which reaches to about the year 9900.
    private static let farthest = 250_000_000_000
    /// The longest text that is read as a time, far more than any needs. It is limited because reading copies the rest
    /// of the text for each `%f`.
    private static let longestText = 1024
    private static let outOfRange = Failure("a date is out of range")
    private static let isoFormats: [String] = {
        let clocks = ["%T.%f", "%T", "%R"].flatMap { ["\($0)%z", $0] }
        return ["%F"] + clocks.flatMap { ["%FT\($0)", "%F \($0)"] }
    }()

    /// Microseconds since 1970 on a clock that shows this time.
    private(set) var wall: Int
    /// Seconds east of UTC.
    private(set) var offset = 0
    private(set) var kind: Kind

    public init(utc date: Date) {
        wall = Int((date.timeIntervalSince1970 * 1e6).rounded())
        kind = .fixed
    }

    public init(local date: Date) { self = Timestamp(utc: date).inZone(.local) }

    init(secondsSince1970 seconds: Double) throws {
        guard (-6.2e10...2.5e11).contains(seconds) else { throw Self.outOfRange }
        self.init(utc: Date(timeIntervalSince1970: seconds))
    }

    /// Reads ISO 8601 as Home Assistant does: the time, its seconds and the zone may be left out.
    public init?(_ text: String) {
        guard text.contains("-"), let time = Self.isoFormats.lazy.compactMap({ Timestamp(text, format: $0) }).first
        else { return nil }
        self = time
    }

    /// Python's `strptime`.
    init?(_ text: String, format: String) {
        guard text.utf8.count <= Self.longestText else { return nil }
        var fields = tm()
        fields.tm_mday = 1
        var rest = text
        var fraction = 0
        for (index, part) in format.pieces(between: "%f").enumerated() {
            if index > 0 {
                let digits = rest.prefix { $0.isASCII && $0.isNumber }
                guard !digits.isEmpty else { return nil }
                fraction = Int((digits + "00000").prefix(6)) ?? 0
                rest = String(rest.dropFirst(digits.count))
            }
            guard let unread = fields.read(rest, format: part) else { return nil }
            rest = unread
        }
        let zone = fields.tm_gmtoff
        let day = fields.tm_mday
        // With `%s` the year can be in the millions, which in microseconds would overflow.
        let seconds = timegm(&fields)
        guard rest.isEmpty, fields.tm_mday == day, abs(seconds) < Self.farthest else { return nil }
        wall = seconds * 1_000_000 + fraction
        (offset, kind) = format.contains("%z") ? (zone, .fixed) : (0, .naive)
    }

    /// The instant that this time stands for. A time with no zone is taken as local.
    public var date: Date {
        let seconds = Double(wall) / 1e6
        return Date(timeIntervalSince1970: seconds - Double(hasZone ? offset : LocalTime.offset(atWall: Int(seconds))))
    }

    private var hasZone: Bool { kind == .local || kind == .fixed }

    private var fields: tm {
        var seconds = wall.flooredDivision(by: 1_000_000).quotient
        var fields = tm()
        gmtime_r(&seconds, &fields)
        return fields
    }

    func field(_ name: String) -> Int? {
        let fields = fields
        let all = [
            "year": fields.tm_year + 1900, "month": fields.tm_mon + 1, "day": fields.tm_mday, "hour": fields.tm_hour,
            "minute": fields.tm_min, "second": fields.tm_sec,
        ]
        return name == "microsecond" ? wall.flooredDivision(by: 1_000_000).remainder : all[name].map(Int.init)
    }

    /// The day of the week, from 0 for Monday.
    var weekday: Int { (Int(fields.tm_wday) + 6) % 7 }

    /// The same instant in the hub's zone, or with `fixed` in UTC.
    func inZone(_ kind: Kind) -> Timestamp {
        var moved = self
        let instant = hasZone ? wall - offset * 1_000_000 : Timestamp(utc: date).wall
        moved.offset = kind == .local ? LocalTime.offset(at: instant / 1_000_000) : 0
        moved.wall = instant + moved.offset * 1_000_000
        moved.kind = kind
        return moved
    }

    func part(_ kind: Kind) -> Timestamp {
        var part = self
        let timeOfDay = wall.flooredDivision(by: Self.day).remainder
        part.wall = kind == .naive ? wall : kind == .time ? timeOfDay : wall - timeOfDay
        part.offset = 0
        part.kind = kind
        return part
    }

    /// Adds microseconds to the wall clock, as Python does, so a day later is the same time of day when the clocks
    /// change.
    func adding(_ length: Int) throws -> Timestamp {
        var moved = self
        moved.wall += kind == .date ? length - length.flooredDivision(by: Self.day).remainder : length
        guard abs(moved.wall) < Self.farthest * 1_000_000, kind != .time else { throw Self.outOfRange }
        if kind == .local { moved.offset = LocalTime.offset(atWall: moved.wall / 1_000_000) }
        return moved
    }

    func replacing(_ changes: [String: Int]) throws -> Timestamp {
        func new(_ name: String) -> Int { changes[name] ?? field(name) ?? 0 }
        let text = printed(
            "%04ld-%ld-%ld %ld:%ld:%ld", new("year"), new("month"), new("day"), new("hour"), new("minute"),
            new("second"))
        guard let changed = Timestamp(text, format: "%F %T"), new("second") < 60,
            (0..<1_000_000).contains(new("microsecond"))
        else { throw Self.outOfRange }
        return try adding(changed.wall + new("microsecond") - wall)
    }

    func microseconds(since other: Timestamp) throws -> Int {
        guard kind == other.kind || hasZone && other.hasZone else {
            throw Failure("a time with a zone cannot be compared with one without, or with a date")
        }
        return wall - other.wall - (kind == .local && other.kind == .local ? 0 : (offset - other.offset) * 1_000_000)
    }

    func text(separator: String) -> String {
        let clock = wall % 1_000_000 == 0 ? "%T" : "%T.%f"
        if kind == .date || kind == .time { return formatted(kind == .date ? "%F" : clock) }
        return formatted("%F") + separator + formatted(clock) + zone(separator: ":")
    }

    /// Python's `strftime`.
    func formatted(_ format: String) -> String {
        var rest = format.unicodeScalars[...]
        var plain = ""
        while let letter = rest.popFirst() {
            guard letter == "%", let code = rest.popFirst() else {
                plain.unicodeScalars.append(letter)
                continue
            }
            plain += ownText(for: code) ?? "%\(code)"
        }
        return fields.formatted(plain)
    }

    /// The codes that C's `strftime` lacks, or would answer for the wrong zone.
    private func ownText(for code: Unicode.Scalar) -> String? {
        switch code {
        case "f": printed("%06ld", wall.flooredDivision(by: 1_000_000).remainder)
        case "z": zone(separator: "")
        case "Z": kind == .local ? LocalTime.text(date, format: "%Z") : hasZone ? "UTC" : ""
        case "s": "\(Int(date.timeIntervalSince1970))"
        default: nil
        }
    }

    private func zone(separator: String) -> String {
        hasZone
            ? printed("\(offset < 0 ? "-" : "+")%02ld\(separator)%02ld", abs(offset) / 3600, abs(offset) / 60 % 60) : ""
    }
}

extension Timestamp {
    /// The state of a sensor of the class `date` or, in UTC and whole seconds, of the class `timestamp`.
    public func asState(isDay: Bool) -> String {
        let whole = Timestamp(utc: Date(timeIntervalSince1970: date.timeIntervalSince1970.rounded(.down)))
        return isDay ? String(Value.time(self).text.prefix(10)) : Value.time(whole).text.replacing(" ", with: "T")
    }
}
