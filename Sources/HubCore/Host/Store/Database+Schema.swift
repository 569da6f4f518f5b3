extension Database {
    /// Entry N takes a database from version N to N + 1. Add to the end; never change one that has been released.
    static let migrations = [
        """
        CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE journal (id INTEGER PRIMARY KEY, time REAL NOT NULL, type TEXT NOT NULL, body TEXT NOT NULL);
        CREATE INDEX journal_by_type ON journal (type);
        """,
        """
        CREATE TABLE totals (commits INTEGER NOT NULL, checksum INTEGER NOT NULL);
        INSERT INTO totals SELECT 0, coalesce(sum(checksum(key || value)), 0) FROM state;
        CREATE TRIGGER state_inserted AFTER INSERT ON state BEGIN
            UPDATE totals SET checksum = checksum + checksum(new.key || new.value);
        END;
        CREATE TRIGGER state_deleted AFTER DELETE ON state BEGIN
            UPDATE totals SET checksum = checksum - checksum(old.key || old.value);
        END;
        CREATE TRIGGER state_updated AFTER UPDATE ON state BEGIN
            UPDATE totals SET checksum = checksum - checksum(old.key || old.value) + checksum(new.key || new.value);
        END;
        """,
    ]
    static let firstVersionWithTotals = 2

    /// The mark of a hub's database in the file's header: "hubd" in ASCII.
    private static let applicationID = 0x6875_6264

    static func inMemory() throws(Failure) -> Database {
        let database = try Database(path: ":memory:")
        try database.migrate(migrations)
        return database
    }

    /// Opens or creates the hub's database, and brings it up to date.
    static func open(at path: String, migrations: [String] = migrations) throws(Failure) -> Database {
        let lostCommits = try inspect(path, newestVersion: migrations.count)
        do {
            let database = try Database(path: path)
            // With a write-ahead log a commit is one append, and FULL syncs it before returning.
            try database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            // The hub keeps what it reads, and the kernel caches the file, so a further copy would only cost memory.
            try database.execute("PRAGMA cache_size = -64")
            try database.migrate(migrations)
            if lostCommits > 0 {
                // What is left is old, as a backup is, so a trip that it remembers must not open a door.
                try database.query(
                    "INSERT OR REPLACE INTO state VALUES (?, ?), (?, 'true')", lossMark, "\(lostCommits)",
                    Backup.restoredMark)
            }
            try database.startReceipt()
            return database
        } catch {
            throw Failure("Cannot set up the database \(path): \(error). Check the folder's owner and free space.")
        }
    }

    /// Returns the version of the schema, or throws if the database is not hubd's.
    func formatVersion() throws(Failure) -> Int {
        let isEmpty = try query("SELECT 1 FROM sqlite_schema").isEmpty
        let owner = try pragma("application_id")
        guard isEmpty || owner == Self.applicationID else { throw Failure("it belongs to another program") }
        return try pragma("user_version")
    }

    var tables: [String] {
        get throws(Failure) { try query("SELECT name FROM sqlite_schema WHERE type = 'table'").map { $0[0] } }
    }

    /// A table's name, for use in a statement.
    static func quoted(_ name: String) -> String { "\"\(name.replacing("\"", with: "\"\""))\"" }

    private func pragma(_ name: String) throws(Failure) -> Int {
        try integer("PRAGMA \(name)") ?? 0
    }

    func migrate(_ migrations: [String]) throws(Failure) {
        let pending = migrations.dropFirst(max(0, try pragma("user_version")))
        guard !pending.isEmpty else { return }
        try transaction { () throws(Failure) in
            for script in pending { try execute(script) }
            try execute("PRAGMA user_version = \(migrations.count); PRAGMA application_id = \(Self.applicationID)")
        }
    }
}
