import HubCore

extension Archive {
    /// Gives the hourly figures for the time from which no changes are left, and then the changes.
    func read(_ name: String, into series: inout Series, afterOutage: Bool, while isWanted: () -> Bool) throws(Failure)
    {
        guard let entity = ids[name] else { return }
        series.isKnown = true
        let first = series.span.lowerBound / Hourly.length
        let last = series.span.upperBound / Hourly.length
        let firstWithChanges = min(try oldest(in: "hours") ?? .max, currentHour)
        let firstDay = max(first / 24, try oldest(in: "days") ?? .max)
        for day in stride(from: firstDay, through: min(last, firstWithChanges) / 24, by: 1) {
            let lines = try hourlyLines(of: entity, on: day)
            for (hour, line) in zip(day * 24..<max(day * 24, firstWithChanges), lines) {
                let words = Self.split(line, at: " ").map { String(Substring($0)) }
                let values = words.compactMap { JSON.string($0).number }
                let hourly =
                    values.count == words.count
                    ? Hourly(low: values[0], mean: values[values.count / 2], high: values[values.count - 1]) : nil
                series.add(
                    Point(time: hour * Hourly.length, state: hourly.map { _ in words[words.count / 2] }, hourly: hourly)
                )
            }
        }
        for hour in stride(from: max(first, firstWithChanges), through: min(last, currentHour), by: 1) {
            guard isWanted(), !series.isOverfull else { return }
            let points = try points(of: entity, in: hour)
            if points.first?.time != hour * Hourly.length { series.add(Point(time: hour * Hourly.length)) }
            for point in points { series.add(point) }
        }
        if first > currentHour, !afterOutage, let standing = try points(of: entity, in: currentHour).last {
            series.add(standing)
        }
        if afterOutage { series.add(Point(time: runningUntil)) }
    }

    func hourlyLines(of entity: Int, on day: Int) throws(Failure) -> [Substring.UTF8View] {
        let text = try database.query("SELECT hourly FROM days WHERE id = ?", Self.key(day, entity)).first?[0] ?? ""
        return Self.split(text.utf8[...], at: "\n")
    }

    /// Returns an entity's points in one hour, oldest first.
    func points(of entity: Int, in hour: Int) throws(Failure) -> [Point] {
        var rows = try database.query("SELECT changes FROM hours WHERE id = ?", Self.key(hour, entity))
        if hour == currentHour {
            rows += try database.query("SELECT \(Self.line) FROM recent WHERE entity = ? ORDER BY rowid", "\(entity)")
        }
        return rows.flatMap { Self.split($0[0].utf8[...], at: "\n") }.compactMap { line in
            let parts = Self.split(line, at: "\t").map { String(Substring($0)) }
            return UInt32(parts[0]).map { Point(time: hour * Hourly.length + Int($0), state: parts.dropFirst().first) }
        }.sorted(by: \.time)
    }

    /// Returns the first hour or day that the table holds.
    func oldest(in table: String) throws(Failure) -> Int? { try database.integer("SELECT min(id) >> 32 FROM \(table)") }

    private static func split(_ text: Substring.UTF8View, at separator: Unicode.Scalar) -> [Substring.UTF8View] {
        text.split(separator: UInt8(ascii: separator), omittingEmptySubsequences: false)
    }
}
