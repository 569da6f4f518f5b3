import HubCore

/// How far a beacon is from the nearest of those that hear it, and when that is worth publishing.
struct Ranging {
    private enum Proximity: String {
        case immediate, near, far, unknown

        /// The borders lie at 1 m and 4 m, and a fifth further off for whoever would leave their zone.
        func moved(to metres: Double) -> Proximity {
            let inner = self == .immediate ? 1.2 : self == .unknown ? 1 : 0.8
            let outer = self == .far ? 3.2 : self == .unknown ? 4 : 4.8
            return metres < inner ? .immediate : metres < outer ? .near : .far
        }
    }

    private var filters: [Int: RangeFilter] = [:]
    private var shown: (filter: RangeFilter, at: Duration)?
    private var proximity = Proximity.unknown
    private(set) var nearest: RangeFilter?

    var attributes: [String: JSON] {
        func rounded(_ metres: Double?) -> JSON { metres.map { .number(($0 * 10).rounded() / 10) } ?? .null }
        return [
            "distance": rounded(shown?.filter.metres), "uncertainty": rounded(shown?.filter.uncertainty),
            "proximity": .string(proximity.rawValue),
        ]
    }

    /// Returns whether `attributes` has changed: at most once a second, and not for a parked tag's wobble.
    mutating func take(metres: Double, from listener: Int = 0, at now: Duration) -> Bool {
        filters[listener].take(metres: metres, at: now)
        nearest = filters.values.lazy.filter { now - $0.updated <= .seconds(15) }.min { $0.metres < $1.metres }
        guard let nearest else { return false }
        let zone = proximity.moved(to: nearest.metres)
        if let (old, at) = shown,
            now < at + .seconds(1) || zone == proximity && abs(nearest.metres / old.metres - 1) < 0.2
        {
            return false
        }
        (shown, proximity) = ((nearest, now), zone)
        return true
    }

    /// Adds a beacon's entity to `hubd status`.
    static func addStatus(of entity: Entity, hub: Context) {
        hub.status.addRow(to: "beacons") {
            [
                "name": .string(entity.id.name),
                "heard": entity.state == "unknown" ? "unknown" : .bool(entity.state == "on"),
                "metres": entity.attributes["distance"] ?? .null,
            ]
        }
    }
}
