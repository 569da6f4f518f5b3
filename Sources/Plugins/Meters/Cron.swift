import FoundationEssentials
import Glibc
import HubCore
import Templates

/// Local times, in the five fields of cron.
struct Cron {
    static let cycles = ["quarter-hourly", "hourly", "daily", "weekly", "monthly", "bimonthly", "quarterly", "yearly"]
    private static let monthNames = [
        "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
    ]
    /// This stands among the days for the last of any month.
    private static let lastDay = 32

    private let minutes, hours, days, months, weekdays: [Int]
    /// Where both the day and the weekday are given, either will do.
    private let takesEitherDay: Bool

    init?(_ text: String) {
        let fields = text.lowercased().split(whereSeparator: \.isWhitespace)
        guard fields.count == 5, let minutes = Self.values(fields[0], in: 0...59),
            let hours = Self.values(fields[1], in: 0...23),
            let days = fields[2] == "l" ? [Self.lastDay] : Self.values(fields[2], in: 1...31),
            let months = Self.values(fields[3], in: 1...12, names: Self.monthNames),
            let weekdays = Self.values(fields[4], in: 0...7, names: ["sun"] + WallTime.weekdays)
        else { return nil }
        (self.minutes, self.hours, self.days, self.months) = (minutes, hours, days, months)
        self.weekdays = weekdays.map { $0 % 7 }
        takesEitherDay = !fields[2].hasPrefix("*") && !fields[4].hasPrefix("*")
    }

    init?(cycle: String, offset: Duration) {
        let all = Int(offset.seconds) / 60
        let (minute, time, day) = (all % 60, "\(all % 60) \(all / 60 % 24)", all / 1440)
        let months = ["monthly": "*", "bimonthly": "*/2", "quarterly": "*/3", "yearly": "1"]
        let patterns = [
            "quarter-hourly": "\(minute % 15)/15 * * * *", "hourly": "\(minute) * * * *", "daily": "\(time) * * *",
            "weekly": "\(time) * * \(day % 7 + 1)",
        ]
        self.init(patterns[cycle] ?? "\(time) \(day + 1) \(months[cycle] ?? "") *")
    }

    /// The first of its times after `date`. There is none for the 30th of February.
    func next(after date: Date) -> Date? {
        let today = WallTime(date).day
        for day in today...today + 8 * 366 where isDue(on: day) {
            // A pattern for every hour goes by the time that passes, and so has an hour that comes twice both times.
            if hours.count == 24 {
                let from = max(date, WallTime(day: day, second: 0).date - 1).wholeSeconds / 60 + 1
                let times = (from..<from + 60).lazy.map { Date(timeIntervalSince1970: Double($0 * 60)) }
                let found = times.first { minutes.contains(WallTime($0).second / 60 % 60) }
                if let found, WallTime(found).day == day { return found }
                continue
            }
            let seconds = hours.flatMap { hour in minutes.map { hour * 3600 + $0 * 60 } }
            if let time = seconds.lazy.map({ WallTime(day: day, second: $0).date }).first(where: { $0 > date }) {
                return time
            }
        }
        return nil
    }

    private func isDue(on day: Int) -> Bool {
        func fields(of day: Int) -> tm {
            var (seconds, fields) = (day * 86400, tm())
            gmtime_r(&seconds, &fields)
            return fields
        }
        let date = fields(of: day)
        let isDay = days.contains(Int(date.tm_mday)) || days == [Self.lastDay] && fields(of: day + 1).tm_mday == 1
        let isWeekday = weekdays.contains(Int(date.tm_wday))
        return months.contains(Int(date.tm_mon) + 1) && (takesEitherDay ? isDay || isWeekday : isDay && isWeekday)
    }

    private static func values(_ field: Substring, in range: ClosedRange<Int>, names: [String] = []) -> [Int]? {
        var values: Set<Int> = []
        for item in field.split(separator: ",", omittingEmptySubsequences: false) {
            let parts = item.split(separator: "/", omittingEmptySubsequences: false)
            let ends = parts[0].split(separator: "-", omittingEmptySubsequences: false).map { word in
                Int(word) ?? names.firstIndex(of: String(word)).map { $0 + range.lowerBound } ?? -1
            }
            let first = parts[0] == "*" ? range.lowerBound : ends[0]
            let last = parts[0] == "*" || ends.count == 1 && parts.count == 2 ? range.upperBound : ends[ends.count - 1]
            guard parts.count <= 2, ends.count <= 2, let step = parts.count == 2 ? Int(parts[1]) : 1,
                (1...60).contains(step),
                range.contains(first), range.contains(last), first <= last
            else { return nil }
            values.formUnion(stride(from: first, through: last, by: step))
        }
        return values.sorted()
    }
}
