import CSQLite

/// The hub's own database, which counts its commits and keeps a checksum of its stored values.
final class Database: SQLite {
    /// The count of commits. It is nil unless this is the connection through which a hub writes its data folder.
    private var receipt: Receipt?

    init(path: String, readOnly: Bool = false) throws(Failure) {
        try super.init(path: path, readOnly: readOnly)
        try check(
            sqlite3_create_function(handle, "checksum", 1, SQLITE_UTF8 | SQLITE_INNOCUOUS, nil, checksum, nil, nil))
        // Without recursive triggers, a row that INSERT OR REPLACE removes would stay in the checksum.
        try execute("PRAGMA recursive_triggers = ON")
    }

    override func transaction(_ body: () throws(Failure) -> Void) throws(Failure) {
        try super.transaction { () throws(Failure) in
            try body()
            if receipt != nil { try query("UPDATE totals SET commits = commits + 1") }
        }
        receipt?.commits += 1
        receipt?.write(beside: path, syncing: false)
    }

    /// From now on each commit is counted, in the database and on its receipt.
    func startReceipt() throws(Failure) {
        receipt = Receipt(commits: try integer("SELECT commits FROM totals") ?? 0)
        checkpoint()
    }

    /// Moves all commits from the write-ahead log into the database file, where damage to the log cannot undo them.
    func checkpoint() {
        guard let commits = receipt?.commits else { return }
        // A full disk or a running backup can prevent the checkpoint. The commits then stay in the log, and if that is
        // damaged before the next checkpoint, the receipt makes the hub refuse the database.
        try? execute("PRAGMA wal_checkpoint(TRUNCATE)")
        receipt?.commitsAtCheckpoint = commits
        receipt?.write(beside: path, syncing: true)
    }
}

/// The SQL function `checksum(text)`. It has 40 bits, so that the sum over millions of rows fits an integer.
private func checksum(_ call: OpaquePointer?, _: Int32, _ arguments: UnsafeMutablePointer<OpaquePointer?>?) {
    let text = UnsafeBufferPointer(
        start: sqlite3_value_text(arguments?[0]), count: Int(sqlite3_value_bytes(arguments?[0])))
    sqlite3_result_int64(call, Int64(text.stableHash % (1 << 40)))
}
