import HubCore

/// Lengths of time and times of day, as Home Assistant writes them.
public enum Period {
    private static let longest = 400.0 * 86400
    private static let units = ["days": 86400, "hours": 3600, "minutes": 60, "seconds": 1, "milliseconds": 0.001]

    /// Reads seconds, `HH:MM`, `HH:MM:SS`, a dictionary of units, or a duration in the configuration's usual form.
    public static func read(_ value: Value, signed: Bool = false) throws -> Duration {
        guard let seconds = seconds(in: value), abs(seconds) <= longest, signed || seconds >= 0 else {
            throw Failure(
                "\(value.text.abridged(to: 60)) is no length of time up to 400 days, like 00:05:00 or {minutes: 5}")
        }
        return .milliseconds(Int((seconds * 1000).rounded()))
    }

    /// Reads `HH:MM` or `HH:MM:SS` as seconds since midnight.
    public static func timeOfDay(_ text: String) -> Int? {
        let parts = text.split(separator: ":", omittingEmptySubsequences: false).map { Int($0) ?? -1 }
        guard (2...3).contains(parts.count), zip(parts, [24, 60, 60]).allSatisfy({ (0..<$1).contains($0) }) else {
            return nil
        }
        return zip(parts, [3600, 60, 1]).map(*).reduce(0, +)
    }

    private static func seconds(in value: Value) -> Double? {
        if case .span(let microseconds) = value { return Double(microseconds) / 1e6 }
        if let pairs = value.pairs {
            return pairs.map { (units[$0.key.text] ?? .nan) * ($0.value.asNumber ?? .nan) }.reduce(0, +)
        }
        guard let text = value.string?.trimmed, text.contains(":") else {
            return value.asNumber ?? (try? Format.duration(to: .seconds(longest)).parse(value.text))?.seconds
        }
        let parts = text.drop(while: "+-".contains).split(separator: ":", omittingEmptySubsequences: false)
        let sum = zip(parts, [3600.0, 60, 1]).map { (Double($0) ?? .nan) * $1 }.reduce(0, +)
        return parts.count > 3 ? nil : text.hasPrefix("-") ? -sum : sum
    }
}

extension Config {
    /// A length of time in any of the forms that ``Period`` reads, if the key is there.
    public func period(_ key: String, atLeast least: Duration = .zero) -> Duration? {
        guard let node = raw(key), !isNull(key) else { return nil }
        let period = Value(json: Array(node.orderedJSON.utf8)).flatMap { try? Period.read($0) }
        if let period, period >= least { return period }
        fault(key, "it is no length of time from \(least.written) to 400 days", fix: "Write one like 5m or 00:05:00")
        return least
    }
}
