import CSQLite

/// One SQLite connection. Errors carry SQLite's own words, and never a bound value.
final class Database {
    let path: String
    private var handle: OpaquePointer?
    /// Preparing one costs more than running it.
    private var statements: [String: OpaquePointer] = [:]

    init(path: String, readOnly: Bool = false) throws(Failure) {
        self.path = path
        let mode = readOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
        // SQLite reads a name that starts with "file:" as a URI.
        try check(sqlite3_open_v2(path.hasPrefix("file:") ? "./\(path)" : path, &handle, mode, nil))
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
            try query("COMMIT")
        } catch {
            try? execute("ROLLBACK")
            throw error
        }
    }

    @discardableResult
    private func check(_ code: Int32) throws(Failure) -> Int32 {
        guard [SQLITE_OK, SQLITE_ROW, SQLITE_DONE].contains(code) else {
            throw Failure(String(cString: sqlite3_errmsg(handle)))
        }
        return code
    }
}
