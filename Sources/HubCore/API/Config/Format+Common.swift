import FoundationEssentials

extension Format<String> {
    /// Any text.
    public static var text: Format {
        Format(example: "a word", placeholder: "") { text throws(BadValue) in
            guard !text.isEmpty else { throw BadValue("is empty", fix: "Write a value") }
            return text
        }
    }

    /// Text without line ends or other control characters.
    public static var line: Format {
        Format(example: "a word", placeholder: "") { text throws(BadValue) in
            guard !text.isEmpty, text == text.printable else {
                throw BadValue("is not one line of text", fix: "Write one")
            }
            return text
        }
    }

    /// A name that can be a topic level, part of an entity id, or an account at a broker.
    public static var name: Format {
        Format(example: "front_door", placeholder: "") { text throws(BadValue) in
            guard (1...64).contains(text.utf8.count),
                text.utf8.allSatisfy("abcdefghijklmnopqrstuvwxyz0123456789_".utf8.contains)
            else {
                throw BadValue("cannot be a name", fix: "Use up to 64 of a-z, 0-9 and _, like front_door")
            }
            return text
        }
    }

    /// An MQTT topic without wildcards.
    public static var topic: Format {
        Format(example: "porch/lamp", placeholder: "") { text throws(BadValue) in
            guard Topics.isPublishable(text), text == text.trimmed else {
                throw BadValue("is not a topic", fix: "Write one like porch/lamp, without + or # or a leading $")
            }
            return text
        }
    }

    /// One of some words, in any letter case.
    public static func word(_ words: String...) -> Format { word(words) }

    /// One of a list of words, in any letter case.
    public static func word(_ words: [String]) -> Format {
        var format = Format(example: words.first ?? "", placeholder: "") { text throws(BadValue) in
            guard words.contains(text.lowercased()) else {
                throw BadValue("is not known here", fix: "Write \(words.joined(separator: " or "))")
            }
            return text.lowercased()
        }
        format.words = words
        return format
    }
}

extension Format<Bool> {
    /// `true` or `false`, also as `yes`, `no`, `on` or `off`.
    public static var flag: Format {
        Format(example: "true", placeholder: false) { text throws(BadValue) in
            if ["true", "yes", "on"].contains(text.lowercased()) { return true }
            if ["false", "no", "off"].contains(text.lowercased()) { return false }
            throw BadValue("is neither true nor false", fix: "Write true or false")
        }.shown(as: JSON.bool)
    }
}

extension Format<Int> {
    /// A whole number in decimal.
    public static func integer(_ range: ClosedRange<Int>) -> Format {
        Format(example: "\(range.lowerBound)", placeholder: range.lowerBound) { text throws(BadValue) in
            guard let number = Int(text), range.contains(number) else {
                throw BadValue(
                    "does not fit", fix: "Write a whole number from \(range.lowerBound) to \(range.upperBound)")
            }
            return number
        }.shown { .number(Double($0)) }
    }
}

extension Format<Double> {
    /// A number with a decimal point.
    public static func number(_ range: ClosedRange<Double>) -> Format {
        Format(example: "12.5", placeholder: range.lowerBound) { text throws(BadValue) in
            guard let number = Double(text), range.contains(number) else {
                throw BadValue(
                    "does not fit",
                    fix: "Write a number from \(range.lowerBound) to \(range.upperBound), with a decimal point")
            }
            return number
        }.shown(as: JSON.number)
    }

    /// A length with its unit, read as metres.
    public static func length(_ range: ClosedRange<Double>) -> Format {
        Format(example: "100m", placeholder: range.lowerBound) { text throws(BadValue) in
            let units = ["m": 1, "cm": 0.01, "km": 1000, "in": 0.0254, "ft": 0.3048, "mi": 1609.344]
            let metres = try quantity(text, units: units, like: "100m, 1.5km, 300ft or 1mi")
            guard range.contains(metres) else {
                throw BadValue("is out of range", fix: "Write \(Int(range.lowerBound))m to \(Int(range.upperBound))m")
            }
            return metres
        }.shown { "\(JSON.number(($0 * 100).rounded() / 100).text)m" }
    }
}

extension Format<Duration> {
    /// A duration with its unit: `300ms`, `30s`, `10m`, `2h`.
    public static func duration(from least: Duration = .zero, to most: Duration = .seconds(86400)) -> Format {
        Format(example: "30s", placeholder: least) { text throws(BadValue) in
            let units = ["ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400]
            let milliseconds = (try quantity(text, units: units, like: "300ms, 30s, 10m or 2h") * 1000).rounded()
            guard milliseconds >= (least / .milliseconds(1)).rounded(), milliseconds <= most / .milliseconds(1) else {
                throw BadValue("is out of range", fix: "Write \(least.written) to \(most.written)")
            }
            return .milliseconds(Int(milliseconds))
        }.shown { .string($0.written) }
    }
}

extension Format<Date> {
    /// A local date and time, one in RFC 3339, or a duration from `now`, forward or back.
    public static func time(now: Date, lookingBack: Bool = false, endOfDay: Bool = false) -> Format {
        Format(example: "2026-03-02 18:00", placeholder: now) { text throws(BadValue) in
            if let span = try? Format<Duration>.duration(to: .seconds(3650 * 86400)).parse(text) {
                return now + (lookingBack ? -span.seconds : span.seconds)
            }
            // A day may have 23 or 25 hours, so its neighbours are found from its noon.
            let noon = LocalTime.date(LocalTime.text(now, format: "%F 12:00"), endOfDay: false) ?? now
            let daysAhead: [String: Double] = ["yesterday": -1, "today": 0, "tomorrow": 1]
            let day = daysAhead[text.lowercased()].map { LocalTime.text(noon + $0 * 86400, format: "%F") } ?? text
            guard let date = Date(rfc3339: text) ?? LocalTime.date(day, endOfDay: endOfDay) else {
                throw BadValue(
                    "is not a time", fix: "Write it like 2026-03-02, \"2026-03-02 18:00\", today, yesterday, 2h or 3d")
            }
            return date
        }
    }
}

private func quantity(_ text: String, units: [String: Double], like examples: String) throws(BadValue) -> Double {
    let digits = text.prefix { $0.isNumber || $0 == "." }
    let unit = text.dropFirst(digits.count).trimmed.lowercased()
    guard let number = Double(digits), let size = units[unit] else {
        throw BadValue(unit.isEmpty ? "has no unit" : "is not a number and a unit", fix: "Write it like \(examples)")
    }
    return number * size
}
