import FoundationEssentials
import HubCore

/// `energy.db`, whose format docs/energy.md gives. Each call blocks.
final class Ledger {
    /// One meter's day. An hour holds millionths of a kWh, an m³ or the currency, or nil if nothing is known of it.
    struct Day {
        var amounts = [Int?](repeating: nil, count: 24)
        var costs = [Int?](repeating: nil, count: 24)
    }

    /// What is kept of a meter besides its days.
    struct Facts: Codable, Equatable {
        var account: Account
        var gauge = Gauge()
    }

    private static let version = 1
    private static let schema = """
        CREATE TABLE meters (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, facts TEXT NOT NULL);
        CREATE TABLE days (id INTEGER PRIMARY KEY, amounts TEXT NOT NULL, costs TEXT NOT NULL);
        CREATE TABLE progress (running_until REAL NOT NULL);
        INSERT INTO progress VALUES (0)
        """

    let database: SQLite
    private(set) var meters: [String: (id: Int, facts: Facts)] = [:]

    init(_ database: SQLite) throws(Failure) {
        self.database = database
        try database.prepare(
            version: Self.version, schema: Self.schema, settings: "PRAGMA journal_size_limit = 1000000")
        for row in try database.query("SELECT name, id, facts FROM meters") {
            let facts = try? JSONDecoder().decode(Facts.self, from: Data(row[2].utf8))
            meters[row[0]] = (Int(row[1]) ?? 0, facts ?? Facts(account: Account(title: row[0])))
        }
    }

    /// Whether the file has damage that SQLite does not notice.
    static func isMangled(_ database: SQLite) -> Bool {
        (try? database.lacks(tables: ["meters", "days", "progress"], ofVersion: version)) == true
    }

    /// The time of the last write.
    var runningUntil: Double {
        get throws(Failure) {
            try database.query("SELECT running_until FROM progress").first.flatMap { Double($0[0]) } ?? 0
        }
    }

    static func millionths(_ number: Double) -> Int { abs(number) < 1e9 ? Int((number * 1e6).rounded()) : 0 }

    /// Stores a meter's facts, and returns its id.
    @discardableResult
    func keep(_ facts: Facts, as name: String) throws(Failure) -> Int {
        if let known = meters[name], known.facts == facts { return known.id }
        let text = String(decoding: (try? JSONEncoder().encode(facts)) ?? Data(), as: UTF8.self)
        let rows = try database.query(
            "INSERT INTO meters (name, facts) VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET facts = excluded.facts RETURNING id",
            name, text)
        meters[name] = (Int(rows[0][0]) ?? 0, facts)
        return meters[name]?.id ?? 0
    }

    /// A meter that takes the id of one that has gone goes on with that one's past, and its own stays where it was.
    func rename(_ renames: [String: String]) throws(Failure) {
        var moving = renames.filter { meters[$0.key] != nil }
        while let blocked = moving.first(where: { meters[$0.value] != nil && moving[$0.value] == nil }) {
            moving[blocked.key] = nil
            if let facts = meters[blocked.value]?.facts { try keep(Facts(account: facts.account), as: blocked.value) }
        }
        let rows = moving.compactMap { old, new in meters.removeValue(forKey: old).map { (name: new, meter: $0) } }
        for row in rows { try database.query("UPDATE meters SET name = id WHERE id = ?", "\(row.meter.id)") }
        for row in rows {
            try database.query("UPDATE meters SET name = ? WHERE id = ?", row.name, "\(row.meter.id)")
            meters[row.name] = row.meter
        }
    }

    func change(day: Int, of meter: Int, _ change: (inout Day) -> Void) throws(Failure) {
        let key = "\(day << 32 + meter)"
        let row = try database.query("SELECT amounts, costs FROM days WHERE id = ?", key).first ?? ["", ""]
        var hours = Day()
        Self.forEachHour(in: row[0]) { hours.amounts[$0] = $1 }
        Self.forEachHour(in: row[1]) { hours.costs[$0] = $1 }
        change(&hours)
        let texts = [hours.amounts, hours.costs].map { $0.map { $0.map(String.init) ?? "" }.joined(separator: ",") }
        if texts != row { try database.query("REPLACE INTO days VALUES (?, ?, ?)", key, texts[0], texts[1]) }
    }

    /// Calls `take` for each known ``Hour`` of some days, with the id of its meter.
    func forEachHour(of days: Range<Int>, _ take: (_ meter: Int, _ hour: Int, _ amount: Int, _ cost: Int?) -> Void)
        throws(Failure)
    {
        var costs = Day().costs
        for first in stride(from: days.lowerBound, to: days.upperBound, by: 16) {
            let end = min(first + 16, days.upperBound)
            for row in try database.query(
                "SELECT id, amounts, costs FROM days WHERE id >= ? AND id < ?", "\(first << 32)", "\(end << 32)")
            {
                let key = Int(row[0]) ?? 0
                for hour in 0..<24 { costs[hour] = nil }
                Self.forEachHour(in: row[2]) { costs[$0] = $1 }
                Self.forEachHour(in: row[1]) { take(key & 0xFFFF_FFFF, (key >> 32) * 24 + $0, $1, costs[$0]) }
            }
        }
    }

    /// A year of fifty meters has near a million numbers, so they are read here without making a text of each.
    private static func forEachHour(in text: String, _ take: (_ hour: Int, _ number: Int) -> Void) {
        var text = text
        text.withUTF8 { bytes in
            var (hour, number, sign, hasDigits) = (0, 0, 1, false)
            for index in 0...bytes.count where hour < 24 {
                switch index < bytes.count ? bytes[index] : UInt8(ascii: ",") {
                case UInt8(ascii: ","):
                    if hasDigits { take(hour, sign * number) }
                    (hour, number, sign, hasDigits) = (hour + 1, 0, 1, false)
                case UInt8(ascii: "-"): sign = -1
                case let digit: (number, hasDigits) = (min(number, 1 << 52) * 10 + Int(digit & 15), true)
                }
            }
        }
    }
}
