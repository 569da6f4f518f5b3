import HubCore
import Services

extension Ledger {
    /// Takes each counter of energy or volume. Home Assistant keeps a meter's cost as a counter with `_cost` or
    /// `_compensation` after the meter's id.
    static func importer(path: String, series: [StatisticsSink.Series]) throws(Failure) -> StatisticsSink.Writer {
        let ledger = try Ledger(SQLite(path: path))
        try ledger.database.execute("PRAGMA synchronous = NORMAL")
        let places = Dictionary(series.enumerated().map { ($1.id, $0) }) { $1 }
        var meters: [(id: Int, place: Int, scale: Double, costPlace: Int?)] = []
        for (place, one) in series.enumerated() where one.isCounter {
            guard let quantity = Quantity(unit: one.unit), quantity != .power,
                let scale = UnitConversion(from: one.unit ?? "", to: quantity.rawValue)?(1)
            else { continue }
            let facts =
                ledger.meters[one.id]?.facts
                ?? Facts(account: Account(title: one.id, quantity: quantity, unit: quantity.rawValue))
            meters.append(
                (
                    try ledger.keep(facts, as: one.id), place, scale,
                    places["\(one.id)_cost"] ?? places["\(one.id)_compensation"]
                ))
        }
        return { number, hours throws(Failure) in
            try ledger.database.transaction { () throws(Failure) in
                for meter in meters
                where hours[meter.place * 24..<meter.place * 24 + 24].contains(where: \.step.isFinite) {
                    try ledger.change(day: number, of: meter.id) { day in
                        for hour in 0..<24
                        where day.amounts[hour] == nil && hours[meter.place * 24 + hour].step.isFinite {
                            day.amounts[hour] = millionths(hours[meter.place * 24 + hour].step * meter.scale)
                            day.costs[hour] = meter.costPlace.map { hours[$0 * 24 + hour].step }.flatMap {
                                $0.isFinite ? millionths($0) : nil
                            }
                        }
                    }
                }
            }
        }
    }
}
