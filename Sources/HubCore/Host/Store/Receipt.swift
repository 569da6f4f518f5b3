import FoundationEssentials
import Glibc

/// How many commits a database has made, kept in a small file beside it.
///
/// SQLite takes a damaged or missing write-ahead log for one that ends there, and says nothing. A database that holds
/// fewer commits than its receipt has therefore lost some. The receipt is written only after a commit is on disk, so a
/// commit that a power cut tore is never on it.
struct Receipt {
    static let suffix = "-commits"

    var commits = 0
    /// The number of commits at the last checkpoint. No later commit has changed a PIN, key or account.
    var commitsAtCheckpoint = 0

    /// The file's content: both counts, and a third number that shows whether the receipt itself is damaged.
    private var bytes: [UInt8] {
        [commits, commitsAtCheckpoint, ~(commits ^ commitsAtCheckpoint)].map(\.littleEndian).withUnsafeBytes(Array.init)
    }

    /// A receipt that is missing or damaged says that there were no commits, and so never stops a hub.
    static func read(beside database: String) -> Receipt {
        let bytes = Array(FileManager.default.contents(atPath: database + suffix) ?? Data())
        func number(_ index: Int) -> Int {
            bytes.dropFirst(8 * index).prefix(8).reversed().reduce(0) { $0 << 8 | Int($1) }
        }
        let receipt = Receipt(commits: number(0), commitsAtCheckpoint: number(1))
        return receipt.bytes == bytes ? receipt : Receipt()
    }

    /// Overwrites the file in place, which needs no room on the disk. A failure leaves an older receipt, which misses a
    /// loss but never reports a false one.
    func write(beside database: String, syncing: Bool) {
        let file = open(database + Self.suffix, O_WRONLY | O_CREAT | O_CLOEXEC, 0o600)
        defer { close(file) }
        let bytes = bytes
        if pwrite(file, bytes, bytes.count, 0) == bytes.count, syncing { fsync(file) }
    }
}
