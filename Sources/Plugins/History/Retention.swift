import HubCore

/// How much of the history is kept.
struct Retention {
    let changes: Duration
    let hourly: Duration
    let bytes: Int
}

extension Archive {
    /// Drops expired rows, once an hour. It drops at most a day each time, so that a wrong clock cannot wipe out years.
    func dropExpired() throws(Failure) {
        for _ in 0..<24 where try age(ofOldestIn: "hours") > 1 { try dropOldest(in: "hours") }
        if try age(ofOldestIn: "days") > 1 { try dropOldest(in: "days") }
    }

    /// Shortens the changes and the hourly figures by the same share, until the file is within its size. Returns whether
    /// that has cost changes of the current hour.
    func keepToSize() throws(Failure) -> Bool {
        var isCut = false
        while try database.integer(
            "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ) ?? 0 > retention.bytes {
            // A flood in this hour must not push out years.
            if try halveRecent(ifOver: retention.bytes / 4) {
                isCut = true
                continue
            }
            let hours = try age(ofOldestIn: "hours")
            let days = try age(ofOldestIn: "days")
            guard max(hours, days) > -.infinity else { break }
            // The hours of this day are still needed for its summary, so they go last, unless they are what fills the file.
            let sparesHours =
                try oldest(in: "hours") ?? 0 >= currentHour / 24 * 24 && days > -.infinity
                ? try database.integer("SELECT sum(length(changes)) FROM hours") ?? 0 < retention.bytes / 4
                : days > hours
            try dropOldest(in: sparesHours ? "days" : "hours")
        }
        if try database.integer("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size") ?? 0
            > retention.bytes
        {
            try database.execute("PRAGMA incremental_vacuum")
        }
        return isCut
    }

    /// Drops the older half of this hour's changes, but no entity's last. Returns whether any were dropped.
    private func halveRecent(ifOver bytes: Int) throws(Failure) -> Bool {
        guard try database.integer("SELECT sum(24 + coalesce(length(CAST(state AS BLOB)), 0)) FROM recent") ?? 0 > bytes
        else { return false }
        try database.execute(
            """
            DELETE FROM recent WHERE rowid IN (SELECT rowid FROM recent
                WHERE rowid NOT IN (SELECT max(rowid) FROM recent GROUP BY entity)
                ORDER BY rowid LIMIT (SELECT count(*) / 2 FROM recent))
            """)
        return try database.integer("SELECT changes()") ?? 0 > 0
    }

    /// Returns the age of the table's oldest row, as a share of the time for which such rows are kept.
    private func age(ofOldestIn table: String) throws(Failure) -> Double {
        let (hours, kept) = table == "days" ? (24, retention.hourly) : (1, retention.changes)
        return try oldest(in: table).map { Double(currentHour - ($0 + 1) * hours) * 3600 / kept.seconds } ?? -.infinity
    }

    private func dropOldest(in table: String) throws(Failure) {
        try database.query("DELETE FROM \(table) WHERE id < ?", Self.key((try oldest(in: table) ?? 0) + 1))
    }
}
