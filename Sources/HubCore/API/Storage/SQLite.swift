import CSQLite

/// One connection to an SQLite file, for one thread at a time. Errors carry SQLite's own words, and never a bound value.
public class SQLite {
    public let path: String
    /// Whether an error has shown the file to be corrupt, or no database at all.
    public private(set) var isDamaged = false
    private(set) var handle: OpaquePointer?
    /// Prepared statements, by their SQL. They are kept because preparing one costs more than running it.
    private var statements: [String: OpaquePointer] = [:]

    /// A file that `isAtRest` has no writer and no log. It is then read without the files that SQLite would put beside it.
    public init(path: String, readOnly: Bool = false, isAtRest: Bool = false) throws(Failure) {
        self.path = path
        let mode = readOnly ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE
        // SQLite reads a name that starts with "file:" as a URI.
        let escaped = path.replacing("%", with: "%25").replacing("?", with: "%3F").replacing("#", with: "%23")
            .replacing("//", with: "/")
        let name = isAtRest ? "file:\(escaped)?immutable=1" : path.hasPrefix("file:") ? "./\(path)" : path
        try check(sqlite3_open_v2(name, &handle, mode | (isAtRest ? SQLITE_OPEN_URI : 0), nil))
    }

    deinit {
        for statement in statements.values { sqlite3_finalize(statement) }
        sqlite3_close(handle)
    }

    /// Runs any number of statements that take no values.
    public func execute(_ script: String) throws(Failure) { try check(sqlite3_exec(handle, script, nil, nil, nil)) }

    /// Runs one statement. Values go in and come out as text, and each column's type converts them. NULL is empty.
    @discardableResult
    public func query(_ sql: String, _ values: String...) throws(Failure) -> [[String]] { try query(sql, values) }

    func query(_ sql: String, _ values: [String]) throws(Failure) -> [[String]] {
        var rows: [[String]] = []
        try run(sql, values) { statement in
            let columns = 0..<sqlite3_column_count(statement)
            rows.append(columns.map { sqlite3_column_text(statement, $0).map { String(cString: $0) } ?? "" })
        }
        return rows
    }

    /// Runs one statement whose rows are too many to turn into text. `number` gives a column's value, or NaN for NULL.
    public func forEachRow(_ sql: String, _ values: String..., take: (_ number: (Int32) -> Double) -> Void)
        throws(Failure)
    {
        try run(sql, values) { statement in
            take { sqlite3_column_type(statement, $0) == SQLITE_NULL ? .nan : sqlite3_column_double(statement, $0) }
        }
    }

    private func run(_ sql: String, _ values: [String], onRow: (OpaquePointer?) -> Void) throws(Failure) {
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
        while try check(sqlite3_step(statement)) == SQLITE_ROW { onRow(statement) }
    }

    /// The first value of the first row, if that is a whole number.
    public func integer(_ sql: String) throws(Failure) -> Int? { try query(sql).first?.first.flatMap { Int($0) } }

    /// All of `body` takes effect, or none of it.
    public func transaction(_ body: () throws(Failure) -> Void) throws(Failure) {
        try query("BEGIN IMMEDIATE")
        do {
            try body()
            try query("COMMIT")
        } catch {
            try? execute("ROLLBACK")
            throw error
        }
    }

    /// Copies the database to `path`. The copy waits out the brief lock that the hub takes to open or close a file.
    func copy(to path: String) throws(Failure) {
        sqlite3_busy_timeout(handle, 10_000)
        try query("VACUUM INTO ?", path)
    }

    @discardableResult
    func check(_ code: Int32) throws(Failure) -> Int32 {
        guard code == SQLITE_OK || code == SQLITE_ROW || code == SQLITE_DONE else {
            if code == SQLITE_CORRUPT || code == SQLITE_NOTADB { isDamaged = true }
            throw Failure(String(cString: sqlite3_errmsg(handle)))
        }
        return code
    }
}
