import CSQLite

/// One SQLite connection. Errors carry SQLite's own words, and never a bound value.
final class Database {
    let path: String
    private var handle: OpaquePointer?
    /// Preparing one costs more than running it.
    private var statements: [String: OpaquePointer] = [:]
    /// Nil unless this is the connection through which a hub writes its data folder.
    private var receipt: Receipt?

    init(path: String, readOnly: Bool = false) throws(Failure) {
        self.path = path
        let mode = readOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
        // SQLite reads a name that starts with "file:" as a URI.
        try check(sqlite3_open_v2(path.hasPrefix("file:") ? "./\(path)" : path, &handle, mode, nil))
        try check(
            sqlite3_create_function(handle, "checksum", 1, SQLITE_UTF8 | SQLITE_INNOCUOUS, nil, checksum, nil, nil))
        // Otherwise a row that INSERT OR REPLACE removes would stay in the checksum.
        try execute("PRAGMA recursive_triggers = ON")
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(handle)
    }

    /// Runs any number of statements that take no values.
    func execute(_ script: String) throws(Failure) { try check(sqlite3_exec(handle, script, nil, nil, nil)) }

    /// Runs one statement. Values go in and come out as text, and each column's type converts them.
    @discardableResult
    func query(_ sql: String, _ values: String...) throws(Failure) -> [[String]] {
        var statement = statements[sql]
        if statement == nil {
            try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
            statements[sql] = statement
        }
        defer { sqlite3_reset(statement) }
        let copyTheText = unsafeBitCast(-1, to: sqlite3_destructor_type.self)
        for (index, value) in zip(Int32(1)..., values) {
            try check(sqlite3_bind_text(statement, index, value, Int32(value.utf8.count), copyTheText))
        }
        var rows: [[String]] = []
        while try check(sqlite3_step(statement)) == SQLITE_ROW {
            let columns = 0..<sqlite3_column_count(statement)
            rows.append(columns.map { sqlite3_column_text(statement, $0).map { String(cString: $0) } ?? "" })
        }
        return rows
    }

    func transaction(_ body: () throws(Failure) -> Void) throws(Failure) {
        try query("BEGIN IMMEDIATE")
        do {
            try body()
            if receipt != nil { try query("UPDATE totals SET commits = commits + 1") }
            try query("COMMIT")
        } catch {
            try? execute("ROLLBACK")
            throw error
        }
        receipt?.commits += 1
        receipt?.write(beside: path, syncing: false)
    }

    /// From now on each commit is counted, in the database and on its receipt.
    func startReceipt() throws(Failure) {
        receipt = Receipt(commits: try query("SELECT commits FROM totals").first.flatMap { Int($0[0]) } ?? 0)
        checkpoint()
    }

    /// Moves all commits from the write-ahead log into the database file, where damage to the log cannot undo them.
    func checkpoint() {
        guard let commits = receipt?.commits else { return }
        // A full disk or a running backup can prevent it. The commits then stay in the log, and if that is damaged
        // before the next checkpoint, the receipt has the database refused.
        try? execute("PRAGMA wal_checkpoint(TRUNCATE)")
        receipt?.commitsAtCheckpoint = commits
        receipt?.write(beside: path, syncing: true)
    }

    @discardableResult
    private func check(_ code: Int32) throws(Failure) -> Int32 {
        guard [SQLITE_OK, SQLITE_ROW, SQLITE_DONE].contains(code) else {
            throw Failure(String(cString: sqlite3_errmsg(handle)))
        }
        return code
    }
}

/// The SQL function `checksum(text)`. It has 40 bits, so that the sum over millions of rows fits an integer.
private func checksum(_ call: OpaquePointer?, _: Int32, _ arguments: UnsafeMutablePointer<OpaquePointer?>?) {
    let text = UnsafeBufferPointer(
        start: sqlite3_value_text(arguments?[0]), count: Int(sqlite3_value_bytes(arguments?[0])))
    sqlite3_result_int64(call, Int64(text.stableHash % (1 << 40)))
}
