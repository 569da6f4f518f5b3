import Glibc

extension Database {
    /// Entry N takes a database from version N to N + 1. Add to the end; never change one that has been released.
    static let migrations = [
        """
        CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
        CREATE TABLE journal (id INTEGER PRIMARY KEY, time REAL NOT NULL, type TEXT NOT NULL, body TEXT NOT NULL);
        CREATE INDEX journal_by_type ON journal (type);
        """
    ]

    /// "hubd" in ASCII, in the file's header.
    private static let applicationID = 0x6875_6264

    static func inMemory() throws(Failure) -> Database {
        let database = try Database(path: ":memory:")
        try database.migrate(migrations)
        return database
    }

    /// Opens or creates the hub's database, and brings it up to date.
    static func open(at path: String, migrations: [String] = migrations) throws(Failure) -> Database {
        try inspect(path, newestVersion: migrations.count)
        do {
            let database = try Database(path: path)
            // With a write-ahead log a commit is one append, and FULL syncs it before returning.
            try database.execute("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON")
            try database.migrate(migrations)
            return database
        } catch {
            throw Failure("Cannot set up the database \(path): \(error). Check the folder's owner and free space.")
        }
    }

    /// Looks through a read-only connection, so that a file that is refused stays exactly as it was.
    static func inspect(_ path: String, newestVersion: Int = migrations.count) throws(Failure) {
        guard access(path, F_OK) == 0 else { return }
        let version: Int
        do throws(Failure) {
            let database = try Database(path: path, readOnly: true)
            guard try database.query("PRAGMA quick_check(1)") == [["ok"]] else {
                throw Failure("its pages are corrupt")
            }
            let isEmpty = try database.query("SELECT 1 FROM sqlite_schema").isEmpty
            let owner = try database.pragma("application_id")
            guard isEmpty || owner == applicationID else { throw Failure("it belongs to another program") }
            version = try database.pragma("user_version")
        } catch {
            throw damaged(path, error.description)
        }
        guard version <= newestVersion else {
            throw Failure(
                "The database \(path) is from a newer hubd (format \(version); this one reads up to \(newestVersion)). "
                    + "It was left untouched. Run the newer hubd, or restore an older copy.")
        }
    }

    static func damaged(_ path: String, _ cause: String) -> Failure {
        Failure(
            "The database \(path) is damaged or unreadable: \(cause). It was left untouched. "
                + "Use `hubd restore`, or move it away to start afresh.")
    }

    private func pragma(_ name: String) throws(Failure) -> Int {
        try query("PRAGMA \(name)").first?.first.flatMap { Int($0) } ?? 0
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
