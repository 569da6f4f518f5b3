import FoundationEssentials
import Glibc
import HubCore

/// `history.db`. Each table only grows at its end, since an index by entity would rewrite a page for every entity at each commit.
///
/// Changes go into `recent`. When the hour ends they are folded into one row of `hours` for each entity, and when the day
/// ends each number gets one row of `days`. The id of such a row is its hour or day since 1970, times 2³², plus its entity.
final class Archive {
    private static let version = 1
    private static let longestWait = 600_000
    private static let schema = """
        CREATE TABLE entities (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
        CREATE TABLE recent (entity INTEGER NOT NULL, time INTEGER NOT NULL, state TEXT);
        CREATE TABLE hours (id INTEGER PRIMARY KEY, changes TEXT NOT NULL);
        CREATE TABLE days (id INTEGER PRIMARY KEY, hourly TEXT NOT NULL);
        CREATE TABLE progress (running_until INTEGER NOT NULL);
        INSERT INTO progress VALUES (0)
        """
    /// A line of `hours.changes`: milliseconds into the hour, and then a tab and the state unless a gap begins.
    static let line = "(time % \(Hourly.length)) || coalesce(char(9) || state, '')"

    let database: SQLite
    let retention: Retention
    /// The time of the last change or batch.
    private(set) var runningUntil: Int
    private(set) var ids: [String: Int]
    private var goneAtLastSweep = 0

    var currentHour: Int { runningUntil / Hourly.length }

    init(_ database: SQLite, retention: Retention) throws(Failure) {
        self.database = database
        self.retention = retention
        try database.prepare(
            version: Self.version, schema: Self.schema,
            settings: """
                PRAGMA auto_vacuum = INCREMENTAL; PRAGMA secure_delete = OFF; PRAGMA temp_store = MEMORY;
                PRAGMA journal_size_limit = 4500000
                """)
        guard try !Self.isMangled(database) else { throw Failure("its tables are not as hubd left them") }
        // The first release has no such table, and passes over it.
        try database.execute(
            "CREATE TABLE IF NOT EXISTS units (entity INTEGER, since INTEGER, unit TEXT NOT NULL, PRIMARY KEY (entity, since)) WITHOUT ROWID"
        )
        runningUntil = try database.integer("SELECT running_until FROM progress") ?? 0
        ids = Dictionary(try database.query("SELECT name, id FROM entities").map { ($0[0], Int($0[1]) ?? 0) }) { $1 }
    }

    /// Whether the file has damage that SQLite does not notice: a missing table, or an impossible time.
    static func isMangled(_ database: SQLite) throws(Failure) -> Bool {
        guard try database.integer("PRAGMA user_version") == version else { return false }
        if try database.lacks(tables: ["entities", "recent", "hours", "days", "progress"], ofVersion: version) {
            return true
        }
        let time = try database.integer("SELECT running_until FROM progress")
        return !(0...Date.distantFuture.milliseconds).contains(time ?? -1)
    }

    static func key(_ period: Int, _ entity: Int = 0) -> String { String(period << 32 + entity) }

    /// With `afterOutage`, nothing is known of the time between the last batch and these. Returns whether
    /// changes of the current hour had to go for the file to keep to its size.
    @discardableResult
    func write(_ batches: [Batch], afterOutage: Bool) throws(Failure) -> Bool {
        let day = currentHour / 24
        var isCut = false
        try database.transaction { () throws(Failure) in
            if afterOutage {
                try database.query("INSERT INTO recent SELECT DISTINCT entity, ?, NULL FROM recent", "\(runningUntil)")
            }
            for batch in batches {
                try rename(batch.renames)
                for (name, point) in batch.units where try units(of: name).last?.state != point.state {
                    try database.query(
                        "REPLACE INTO units VALUES (?, ?, ?)", "\(id(of: name))", "\(point.time)", point.state ?? "")
                }
                var changes: [(entity: String, point: Point)] = []
                for (name, points) in batch.changes {
                    let entity = String(try id(of: name))
                    changes += points.map { (entity, $0) }
                }
                for (entity, point) in changes.sorted(by: \.point.time) {
                    try advance(to: point.time)
                    if let state = point.state {
                        try database.query("INSERT INTO recent VALUES (?, ?, ?)", entity, String(runningUntil), state)
                    } else {
                        try database.query("INSERT INTO recent VALUES (?, ?, NULL)", entity, String(runningUntil))
                    }
                }
                if let until = batch.until { try advance(to: until) }
            }
            try database.query("UPDATE progress SET running_until = ?", "\(runningUntil)")
            isCut = try keepToSize()
            if currentHour / 24 != day { try forgetUnusedNames() }
        }
        return isCut
    }

    /// The units that the entity has had, oldest first.
    func units(of name: String) throws(Failure) -> [Point] {
        guard let id = ids[name] else { return [] }
        return try database.query("SELECT since, unit FROM units WHERE entity = ? ORDER BY since", "\(id)").map {
            Point(time: Int($0[0]) ?? 0, state: $0[1])
        }
    }

    /// An entity that takes the id of one that has gone goes on with that one's history, as a replaced sensor should.
    private func rename(_ renames: [String: String]) throws(Failure) {
        var moving = renames.filter { ids[$0.key] != nil }
        while let blocked = moving.first(where: { ids[$0.value] != nil && moving[$0.value] == nil }) {
            moving[blocked.key] = nil
        }
        let rows = moving.compactMap { old, new in ids.removeValue(forKey: old).map { (id: $0, name: new) } }
        // Names are unique, so two entities that swap names must both give theirs up first.
        for (id, _) in rows { try database.query("UPDATE entities SET name = id WHERE id = ?", "\(id)") }
        for (id, name) in rows {
            try database.query("UPDATE entities SET name = ? WHERE id = ?", name, "\(id)")
            ids[name] = id
        }
    }

    /// Forgets the entities of which no row is left. That reads the whole file, so it waits until many have gone.
    private func forgetUnusedNames() throws(Failure) {
        let present = try database.integer("SELECT count(DISTINCT entity) FROM recent") ?? 0
        guard ids.count - present > goneAtLastSweep * 2 + 1000 else { return }
        let names = try database.query(
            """
            DELETE FROM entities WHERE id NOT IN (SELECT entity FROM recent
                UNION SELECT id & 0xFFFFFFFF FROM hours UNION SELECT id & 0xFFFFFFFF FROM days) RETURNING name
            """)
        try database.query("DELETE FROM units WHERE entity NOT IN (SELECT id FROM entities)")
        for name in names { ids[name[0]] = nil }
        goneAtLastSweep = ids.count - present
    }

    func id(of name: String) throws(Failure) -> Int {
        if let id = ids[name] { return id }
        let id = Int(try database.query("INSERT INTO entities (name) VALUES (?) RETURNING id", name)[0][0]) ?? 0
        ids[name] = id
        return id
    }

    /// Each hour starts with every entity's state, so that no reader has to search backwards.
    private func advance(to time: Int) throws(Failure) {
        // A clock that is set back a little is waited for, so that what has been recorded stays in its order.
        guard !(runningUntil - Self.longestWait..<runningUntil).contains(time) else { return }
        let ended = currentHour
        let hour = time / Hourly.length
        runningUntil = time
        guard hour != ended else { return }
        // The row may exist already, since a clock that is set back brings an hour twice.
        try database.query(
            """
            INSERT INTO hours SELECT ? + entity, group_concat(\(Self.line), char(10))
                FROM (SELECT * FROM recent ORDER BY entity, rowid) WHERE true GROUP BY entity
                ON CONFLICT DO UPDATE SET changes = changes || char(10) || excluded.changes
            """, Self.key(ended))
        let standing = try database.query(
            "SELECT entity, state FROM (SELECT entity, state, max(rowid) FROM recent GROUP BY entity) WHERE state IS NOT NULL"
        )
        try database.query("DELETE FROM recent")
        for row in standing {
            try database.query(
                "INSERT INTO recent VALUES (?, ?, ?)", row[0], "\(hour < ended ? time : hour * Hourly.length)", row[1])
        }
        if hour / 24 != ended / 24 { try summarise(day: ended / 24) }
        try dropExpired()
    }

    /// Writes a day's `days.hourly`, with a line for each hour: its lowest, mean and highest value, or nothing.
    private func summarise(day: Int) throws(Failure) {
        let angles = Set(try database.query("SELECT entity FROM units WHERE unit = '°'").compactMap { Int($0[0]) })
        for entity in ids.values.sorted() {
            var figures: [Hourly?] = []
            for hour in day * 24..<(day + 1) * 24 {
                figures.append(
                    Hourly(
                        of: try points(of: entity, in: hour), until: (hour + 1) * Hourly.length,
                        isAngle: angles.contains(entity)))
            }
            try keep(figures, of: entity, on: day, overwriting: true)
        }
    }

    /// An hour without figures keeps those that it has, since a clock that is set back brings a day twice.
    func keep(_ figures: [Hourly?], of entity: Int, on day: Int, overwriting: Bool) throws(Failure) {
        guard figures.contains(where: { $0 != nil }) else { return }
        let earlier = try hourlyLines(of: entity, on: day)
        let lines = figures.enumerated().map { hour, hourly in
            let old = earlier.dropFirst(hour).first.map { String(Substring($0)) } ?? ""
            return overwriting || old.isEmpty ? hourly?.line ?? old : old
        }
        try database.query(
            "INSERT OR REPLACE INTO days VALUES (?, ?)", Self.key(day, entity), lines.joined(separator: "\n"))
    }
}

extension Hourly {
    fileprivate var line: String {
        (low == high ? [low] : [low, mean, high]).map { JSON.number($0).text }.joined(separator: " ")
    }

    /// Summarises an hour's points. Returns nil unless the state was a number at some time.
    fileprivate init?(of points: [Point], until end: Int, isAngle: Bool) {
        // The state that an hour inherits counts for nothing if it ends at once.
        let points = points.dropFirst(points.count > 1 && points[0].time == points[1].time ? 1 : 0)
        let spells = zip(points, points.dropFirst().map(\.time) + [end]).compactMap { point, until in
            point.bounds.map { (value: $0.low, length: Double(max(1, until - point.time))) }
        }
        guard let low = spells.map(\.value).min(), let high = spells.map(\.value).max() else { return nil }
        let total = spells.reduce(0) { $0 + $1.length }
        func weighted(_ term: (Double) -> Double) -> Double {
            spells.reduce(0) { $0 + term($1.value) * ($1.length / total) }
        }
        guard !isAngle || high - low <= 180 else {
            // The mean of 350° and 10° is north, which does not lie between the two.
            let angle = atan2(weighted { sin($0 * .pi / 180) }, weighted { cos($0 * .pi / 180) }) * 180 / .pi
            let mean = angle.rounded(decimals: 3)
            self.init(low: low, mean: mean < 0 && low >= 0 ? (mean + 360).withoutNoise : mean, high: high)
            return
        }
        let mean = weighted { $0 }
        let rounded = abs(mean) < 1e12 ? (mean * 1000).rounded() / 1000 : mean
        self.init(low: low, mean: min(max(rounded, low), high), high: high)
    }
}
