import FoundationEssentials

/// The stored rows that let someone in, such as PINs and logins. A restore must not bring back those that were taken back.
struct Credentials {
    struct Table {
        /// The prefix of the keys of this table's rows.
        let prefix: String
        /// Names each thing in a row that lets someone in, as a sentence would.
        let holders: (_ name: String, _ json: String) -> [String]
    }

    /// A stored value with a hash of each row as the last restore left it.
    private static let restoredRowsKey = "hub.restored_credentials"

    private let tables: [Table]
    /// Each row's JSON, by its key.
    private let rows: [String: String]

    init(in database: Database, tables: [Table]) throws(Failure) {
        self.tables = tables
        let found = try database.query("SELECT key, value FROM state").filter { row in
            tables.contains { row[0].begins(with: $0.prefix) }
        }
        rows = Dictionary(uniqueKeysWithValues: found.map { ($0[0], $0[1]) })
    }

    /// Changes a backup's rows so that nothing works after the restore that did not work before it, as far as the data
    /// in `folder` shows that. Returns a report for the owner.
    static func reconcile(_ backup: Database, tables: [Table], withDataIn folder: String) throws(Failure) -> [String] {
        let original = try Credentials(in: backup, tables: tables)
        // What earlier restores have replaced counts too, or restoring twice would revive it. The present data is last.
        let replaced = ((try? FileManager.default.contentsOfDirectory(atPath: folder)) ?? []).filter {
            $0.begins(with: "\(DataFolder.databaseName).before-") && $0.ends(with: "Z")
        }
        var present: Credentials?
        for name in replaced.sorted() + [DataFolder.databaseName] {
            present = nil
            let path = "\(folder)/\(name)"
            guard (try? Database.inspect(path)) != nil, let database = try? Database(path: path, readOnly: true),
                let newer = try? Credentials(in: database, tables: tables)
            else { continue }
            present = newer
            let isDescendant = (try? database.descends(from: backup)) == true
            // Data that grew from another backup can only tell of the rows that it has held.
            let itsRows: [String: UInt64] = Store(database).read(restoredRowsKey) ?? [:]
            try Credentials(in: backup, tables: tables).follow(newer, in: backup) { key, json in
                isDescendant || itsRows[key] == json.utf8.stableHash
            }
        }
        let restored = try Credentials(in: backup, tables: tables)
        try backup.query(
            "INSERT OR REPLACE INTO state VALUES (?, ?)", restoredRowsKey,
            JSON.encode(restored.rows.mapValues(\.utf8.stableHash)))
        let sections = [
            ("These were taken back since the backup, and stay so:", original.holders(missingFrom: restored)),
            // A row also changes when it is used, as a key's nonces and a PIN's uses do.
            (
                "These were used or changed since the backup, and stay as they are now:",
                original.holders { key, json in ![nil, json].contains(restored.rows[key]) }
            ),
            ("These work again. Take back any that should not:", restored.holders(unlike: present)),
            ("These are not in the backup, and work no more:", present?.holders(missingFrom: restored) ?? []),
        ]
        return sections.flatMap { heading, holders in holders.isEmpty ? [] : [heading] + holders.map { "  \($0)" } }
    }

    private func follow(
        _ newer: Credentials, in database: Database, where hasHad: (_ key: String, _ json: String) -> Bool
    ) throws(Failure) {
        try database.transaction { () throws(Failure) in
            for (key, json) in rows where newer.rows[key] != json && hasHad(key, json) {
                try database.query("DELETE FROM state WHERE key = ?", key)
                if let changed = newer.rows[key] { try database.query("INSERT INTO state VALUES (?, ?)", key, changed) }
            }
        }
    }

    private func holders(unlike other: Credentials?) -> [String] { holders { other?.rows[$0] != $1 } }

    private func holders(missingFrom other: Credentials) -> [String] { holders { key, _ in other.rows[key] == nil } }

    private func holders(where isMeant: (_ key: String, _ json: String) -> Bool) -> [String] {
        tables.flatMap { table in
            rows.filter { $0.key.begins(with: table.prefix) && isMeant($0.key, $0.value) }
                .flatMap { table.holders(String($0.key.dropFirst(table.prefix.count)), $0.value) }.sorted()
        }.map(\.printable)
    }
}

extension Database {
    /// Whether this data has grown out of the other's. A fresh hub lacks a backup's PINs too, but never took them back.
    ///
    /// Each change of a credential is journalled, so the other's newest entry of each type must be here, or be trimmed.
    fileprivate func descends(from older: Database) throws(Failure) -> Bool {
        var sharesAnEntry = false
        for entry in try older.query("SELECT max(id), type, body FROM journal GROUP BY type") {
            if try query("SELECT body FROM journal WHERE id = ?", entry[0]) == [[entry[2]]] {
                sharesAnEntry = true
            } else if try query("SELECT id FROM journal WHERE type = ?", entry[1]).count < Limit.journalEntriesPerType {
                return false
            }
        }
        return sharesAnEntry
    }
}
