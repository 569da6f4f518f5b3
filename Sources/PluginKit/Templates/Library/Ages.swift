import FoundationEssentials
import HubCore

extension Library {
    static let ages: [String: Function] = [
        "relative_time": Function("value") { age($0, sign: 1) }, "time_since": Function("value") { age($0, sign: 1) },
        "time_until": Function("value") { age($0, sign: -1) },
        "as_timedelta": Function("value") { call in
            try seconds(inDuration: call.value.text).map { try Value(microseconds: 1e6 * $0) } ?? .null
        },
    ]

    /// Reads `[D days, ][[H:]M:]S`, or ISO 8601 from days down, such as `P1DT10M`.
    private static func seconds(inDuration text: String) -> Double? {
        let sign = text.hasPrefix("-") ? -1.0 : 1
        let body = text.drop(while: "+-".contains)
        guard body.first == "P" else {
            let words = text.split(separator: " ").filter { !$0.hasPrefix("day") }
            let days = words.count == 2 || words.count == 1 && text.contains("day") ? Double(words[0]) : 0
            let clock = words.count == 1 && text.contains("day") ? "0" : words.last ?? ""
            let parts = clock.drop(while: "+-".contains).split(separator: ":").map { Double($0) }
            guard let days, words.count <= 2, (1...3).contains(parts.count), !parts.contains(nil) else { return nil }
            return days * 86400 + (clock.hasPrefix("-") ? -1 : 1) * parts.reduce(0) { $0 * 60 + ($1 ?? 0) }
        }
        var units: [Character: Double] = ["D": 86400]
        var digits = ""
        var total = 0.0
        for letter in body.dropFirst() {
            if letter == "T", digits.isEmpty {
                units = ["H": 3600, "M": 60, "S": 1]
            } else if letter.isLetter {
                guard let unit = units[letter], let number = Double(exchange(&digits, with: "")) else { return nil }
                total += unit * number
            } else {
                digits.append(letter == "," ? "." : letter)
            }
        }
        return digits.isEmpty ? sign * total : nil
    }

    /// Returns the time since or until a moment in its largest unit, such as `3 hours`. A time on the other side of now
    /// stays as it is.
    private static func age(_ call: Call, sign: Double) -> Value {
        guard case .time(let time) = call.value,
            case let seconds = sign * call.rendering.world.now.timeIntervalSince(time.date), seconds >= 0
        else { return call.value }
        let units = [("year", 31_536_000.0), ("month", 2_592_000), ("day", 86400), ("hour", 3600), ("minute", 60)]
        let (name, length) = units.first { seconds.rounded() >= $0.1 } ?? ("second", 1)
        let count = Int((seconds.rounded() / length).rounded(.toNearestOrEven))
        return "\(count) \(name)\(count == 1 ? "" : "s")"
    }
}
