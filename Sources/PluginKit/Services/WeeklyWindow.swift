import FoundationEssentials
import HubCore

/// Hours on some days of the week. One that ends before it starts runs over midnight, into the next day.
public struct WeeklyWindow: Codable, Equatable, Sendable, CustomStringConvertible {
    private static let dayNames = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"]

    /// The days on which the window starts, from 0 for Sunday.
    let days: [Int]
    /// The window's start and end, in minutes since midnight.
    let start: Int
    let end: Int

    public func contains(weekday: Int, minute: Int) -> Bool {
        if start < end { return days.contains(weekday) && (start..<end).contains(minute) }
        return minute >= start && days.contains(weekday) || minute < end && days.contains((weekday + 6) % 7)
    }

    public var description: String {
        func clock(_ minute: Int) -> String {
            "\(String(100 + minute / 60).dropFirst()):\(String(100 + minute % 60).dropFirst())"
        }
        let names = days.count == 7 ? "daily" : days.map { Self.dayNames[$0].prefix(3) }.joined(separator: ",")
        return "\(names) \(clock(start))-\(clock(end))"
    }

    /// Days, hours or both: `mon-fri 08:00-17:00`, `sat,sun`, `22:00-02:00`.
    public static var format: Format<WeeklyWindow> {
        Format(example: "mon-fri 08:00-17:00", placeholder: WeeklyWindow(days: [], start: 0, end: 0)) {
            text throws(BadValue) in
            let compact = text.lowercased().replacing("–", with: "-").filter { !$0.isWhitespace }
            let dayPart = compact.prefix { !$0.isNumber }
            let hourPart = compact.dropFirst(dayPart.count)
            let hours =
                hourPart.isEmpty
                ? [0, 1440] : hourPart.split(separator: "-", omittingEmptySubsequences: false).map(minute)
            guard !compact.isEmpty, let days = days(dayPart), hours.count == 2, let start = hours[0],
                let end = hours[1],
                start != end, start < 1440
            else {
                throw BadValue(
                    "is not a window", fix: "Write it like \"mon-fri 08:00-17:00\" or \"sat,sun 22:00-02:00\"")
            }
            return WeeklyWindow(days: days, start: start, end: end)
        }
    }

    private static func minute(_ text: Substring) -> Int? {
        let parts = text.split(separator: ":", omittingEmptySubsequences: false)
        guard parts.count == 2, parts[1].count == 2, let hour = UInt8(parts[0]), let minute = UInt8(parts[1]),
            minute < 60
        else { return nil }
        let total = Int(hour) * 60 + Int(minute)
        return total <= 1440 ? total : nil
    }

    private static func days(_ text: Substring) -> [Int]? {
        var days: Set<Int> = []
        for range in (text.isEmpty || text == "daily" ? "mon-sun" : text).split(separator: ",") {
            let ends = range.split(separator: "-", omittingEmptySubsequences: false).map { name in
                name.count >= 3 ? dayNames.firstIndex { $0.hasPrefix(name) } : nil
            }
            guard ends.count <= 2, let first = ends[0], let last = ends[ends.count - 1] else { return nil }
            days.formUnion((0...(last - first + 7) % 7).map { (first + $0) % 7 })
        }
        return days.isEmpty ? nil : days.sorted { ($0 + 6) % 7 < ($1 + 6) % 7 }
    }
}

extension [WeeklyWindow] {
    /// Whether the time is within one of the windows. Without any, every time is.
    public func allow(_ time: Date) -> Bool {
        let (weekday, minute) = LocalTime.weekTime(time)
        return isEmpty || contains { $0.contains(weekday: weekday, minute: minute) }
    }
}
