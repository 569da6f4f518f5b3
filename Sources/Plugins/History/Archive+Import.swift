import HubCore
import Services

extension Archive {
    static func importer(path: String, series: [StatisticsSink.Series]) throws(Failure) -> StatisticsSink.Writer {
        let archive = try Archive(SQLite(path: path), retention: Retention(changes: .zero, hourly: .zero, bytes: .max))
        let database = archive.database
        try database.execute("PRAGMA synchronous = NORMAL")
        var kept: [(id: Int, place: Int)] = []
        for (place, one) in series.enumerated() where EntityID(one.id).map(Privacy.isNamedLikeAPlace) == false {
            let id = try archive.id(of: one.id)
            if let unit = one.unit { try database.query("INSERT OR IGNORE INTO units VALUES (?, 0, ?)", "\(id)", unit) }
            kept.append((id, place))
        }
        kept.sort { $0.id < $1.id }
        func rounded(_ number: Double) -> Double {
            abs(number) >= 0.1 && abs(number) < 1e12 ? (number * 1000).rounded() / 1000 : number.withoutNoise
        }
        return { day, hours throws(Failure) in
            try database.transaction { () throws(Failure) in
                for (id, place) in kept {
                    let figures = hours[place * 24..<place * 24 + 24].map { hour in
                        let ends = [hour.low, hour.high].map { rounded($0.isFinite ? $0 : hour.mean) }
                        return hour.mean.isFinite ? Hourly(low: ends[0], mean: rounded(hour.mean), high: ends[1]) : nil
                    }
                    try archive.keep(figures, of: id, on: day, overwriting: false)
                }
                // A new file must know how far it reaches, or nothing could be read of it until the hub's first write.
                if archive.runningUntil == 0,
                    let last = hours.indices.filter({ hours[$0].mean.isFinite }).map({ $0 % 24 }).max()
                {
                    try database.query(
                        "UPDATE progress SET running_until = ?", "\((day * 24 + last + 1) * Hourly.length)")
                }
            }
        }
    }
}
