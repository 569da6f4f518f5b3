import Glibc

// This file finds damage that SQLite does not notice, and says what the damage cost.
extension Database {
    /// A stored value that holds the number of lost commits until the hub has told the household.
    static let lossMark = "hub.lost_commits"

    /// Returns how many of the newest commits are gone. It throws if the rest cannot be trusted.
    ///
    /// It looks through a read-only connection, so that a file that is refused stays exactly as it was.
    @discardableResult
    static func inspect(_ path: String, newestVersion: Int = migrations.count) throws(Failure) -> Int {
        // The receipt comes first, so that a running hub's next commit cannot put it ahead of the database.
        let receipt = Receipt.read(beside: path)
        let commits = access(path, F_OK) == 0 ? try countCommits(in: path, newestVersion: newestVersion) : 0
        guard commits >= receipt.commitsAtCheckpoint else {
            throw Failure(
                "The database \(path) or its write-ahead log is damaged, missing or an old copy, so PINs, keys or "
                    + "accounts may be lost, or valid again. It was left untouched. Use `hubd restore`, or delete "
                    + "\(path)\(Receipt.suffix) to go on with what is left.")
        }
        return max(0, receipt.commits - commits)
    }

    private static func countCommits(in path: String, newestVersion: Int) throws(Failure) -> Int {
        let database: Database
        let version: Int
        do throws(Failure) {
            database = try Database(path: path, readOnly: true)
            // In a backup, plugins' files are checked by themselves.
            let tables = try database.tables
            let parts =
                tables.contains(Backup.filesTable) ? tables.filter { $0 != Backup.filesTable }.map(quoted) : ["1"]
            for part in parts where try database.query("PRAGMA quick_check(\(part))") != [["ok"]] {
                throw Failure("its pages are corrupt")
            }
            version = try database.formatVersion()
        } catch {
            throw damaged(path, error.description)
        }
        guard version <= newestVersion else {
            throw Failure(
                "The database \(path) is from a newer hubd (format \(version); this one reads up to \(newestVersion)). "
                    + "It was left untouched. Run the newer hubd, or restore an older copy.")
        }
        guard version >= firstVersionWithTotals else { return 0 }
        let totals = try? database.query(
            "SELECT commits FROM totals WHERE checksum = (SELECT coalesce(sum(checksum(key || value)), 0) FROM state)")
        guard let commits = totals?.first.flatMap({ Int($0[0]) }) else {
            throw damaged(path, "its stored values do not match their checksum")
        }
        return commits
    }

    static func damaged(_ path: String, _ cause: String) -> Failure {
        Failure(
            "The database \(path) is damaged or unreadable: \(cause). It was left untouched. "
                + "Use `hubd restore`, or move \(path)* away to start afresh.")
    }

    /// Describes the loss without a final full stop, which is how `hubd status` takes a problem.
    static func describeLoss(of commits: Int, in path: String) -> String {
        "The write-ahead log \(path)-wal was damaged or missing, which lost the hub's last "
            + "\(commits == 1 ? "change" : "\(commits) changes"). PINs, keys and accounts are whole, but settings, "
            + "holds, lockouts, logouts and the journal may be as they were earlier. Check those, or use "
            + "`hubd restore` with a backup that is newer than the end of `hubd log`"
    }
}

extension Hub {
    /// Tells of commits that were found missing, in the log, the journal and `hubd status`.
    func reportLostCommits() {
        guard let commits: Int = store.read(Database.lossMark) else { return }
        let problem = Database.describeLoss(of: commits, in: settings.databasePath)
        vitals.problems["hub.loss"] = problem
        record("note", "\(problem).", entity: nil, by: nil, details: [:])
        store.write(Database.lossMark, nil, .now)
    }
}
