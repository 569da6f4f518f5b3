import HubCore
import Services

extension Ledger {
    /// Takes each counter of energy or volume, with its cost.
    static func importer(path: String, series: [StatisticsSink.Series]) throws(Failure) -> StatisticsSink.Writer {
        let ledger = try Ledger(SQLite(path: path))
        try ledger.database.execute("PRAGMA synchronous = NORMAL")
        var meters: [(place: Int, scale: Double)] = []
        for (place, one) in series.enumerated() where one.isCounter {
            guard let quantity = Quantity(unit: one.unit), quantity != .power,
                let scale = UnitConversion(from: one.unit ?? "", to: quantity.rawValue)?(1)
            else { continue }
            let account = Account(title: one.id, quantity: quantity, unit: quantity.rawValue)
            try ledger.keep(ledger.meters[one.id]?.facts ?? Facts(account: account), as: one.id)
            meters.append((place, scale))
        }
        return { day, hours throws(Failure) in
            func steps(_ place: Int) -> [Double] { hours[place * 24..<place * 24 + 24].map(\.step) }
            try ledger.database.transaction { () throws(Failure) in
                for (place, scale) in meters {
                    try ledger.take(
                        steps(place).map { $0 * scale }, costing: series[place].costPlace.map(steps),
                        of: series[place].id, on: day)
                }
            }
        }
    }

    private func take(_ amounts: [Double], costing costs: [Double]?, of name: String, on number: Int) throws(Failure) {
        guard let meter = meters[name], amounts.contains(where: \.isFinite) else { return }
        var lastHour: Int?
        try change(day: number, of: meter.id) { day in
            for hour in 0..<24 where day.amounts[hour] == nil && amounts[hour].isFinite {
                day.amounts[hour] = Self.millionths(amounts[hour])
                day.costs[hour] = costs.flatMap { $0[hour].isFinite ? Self.millionths($0[hour]) : nil }
                lastHour = number * 24 + hour
            }
        }
        // The step since the hub's last reading has come with these hours, and must not be counted again.
        if let lastHour, Double(lastHour + 1) * 3600 > meter.facts.gauge.time {
            try keep(Facts(account: meter.facts.account), as: name)
        }
    }
}
