import CLinux
import FoundationEssentials
import Glibc

/// The folder of one running hub. The kernel drops its lock when the process ends, however it ends.
final class DataFolder {
    let path: String
    let descriptor: Int32

    static let databaseName = "hubd.db"
    /// The suffixes that follow `databaseName` in the files that make up the database.
    static let databaseSuffixes = ["", "-wal", "-shm", Receipt.suffix]

    var database: String { "\(path)/\(Self.databaseName)" }

    init(_ path: String) throws(Failure) {
        self.path = path
        umask(0o077)
        // The error that matters, such as a missing permission, comes again from `open` or `mkdir`.
        try? FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
        descriptor = mkdir(path, 0o700) == 0 || errno == EEXIST ? open(path, O_DIRECTORY | O_CLOEXEC) : -1
        guard descriptor >= 0 else {
            throw Failure("Cannot use the data folder \(path): \(OS.lastError). Set hub.data to a folder of yours.")
        }
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else { throw Self.inUse(path) }
    }

    static func inUse(_ path: String) -> Failure {
        Failure("Another hubd is using the data folder \(path). Stop it, or give this one its own hub.data.")
    }

    /// Throws if root runs the hub in another user's folder, since root would leave files that the owner cannot read.
    func refuseRoot() throws(Failure) {
        var status = stat()
        guard geteuid() == 0, fstat(descriptor, &status) == 0, status.st_uid != 0 else { return }
        throw Failure(
            "The data folder \(path) is another user's. Run the hub as that user, as `systemctl start hubd` does.")
    }

    /// Where the control socket and the broker's files go: this folder, or one in memory if its disk takes nothing.
    func workFolder() throws(Failure) -> DataFolder {
        defer { unlinkat(descriptor, ".probe", 0) }
        if (try? write(".probe", String(decoding: [UInt8](repeating: 32, count: 16384), as: UTF8.self))) != nil {
            return self
        }
        do { return try .inMemory(at: Self.standIn(for: path)) } catch {
            throw Failure("Cannot write in \(path). \(error)")
        }
    }

    /// Every user may make folders in `/dev/shm`, so this refuses one that another has put there.
    static func inMemory(at path: String) throws(Failure) -> DataFolder {
        let folder = try DataFolder(path)
        var status = stat()
        guard lstat(path, &status) == 0, status.st_uid == geteuid(), fchmod(folder.descriptor, 0o700) == 0 else {
            throw Failure("\(path) is someone else's.")
        }
        return folder
    }

    static func standIn(for path: String) -> String {
        "/dev/shm/hubd-\(String(URL(filePath: path).resolvingSymlinksInPath().path.utf8.stableHash, radix: 36))"
    }

    /// SQLite cannot even read a database with a write-ahead log unless it can write beside it. So on a disk that takes
    /// nothing the hub reads a copy, which refuses changes as the disk would.
    func openDatabase(workingIn work: DataFolder) throws(Failure) -> Database {
        do { return try .open(at: database) } catch { if work === self { throw error } }
        for suffix in Self.databaseSuffixes { unlink(work.database + suffix) }
        for suffix in ["", "-wal", Receipt.suffix] where access(database + suffix, F_OK) == 0 {
            do { try FileManager.default.copyItem(atPath: database + suffix, toPath: work.database + suffix) } catch {
                throw Database.damaged(database, "it cannot be read, and its folder cannot be written")
            }
            chmod(work.database + suffix, 0o600)
        }
        let copy = try Database.open(at: work.database)
        try copy.execute("PRAGMA query_only = true")
        return copy
    }

    func holds(_ name: String, _ text: String) -> Bool {
        (try? String(contentsOfFile: "\(path)/\(name)", encoding: .utf8)) == text
    }

    /// Writes a file unless it already holds this text, to spare SD cards.
    func write(_ name: String, _ text: String) throws(Failure) {
        guard !holds(name, text) else { return }
        do { try text.write(toFile: "\(path)/\(name)", atomically: true, encoding: .utf8) } catch {
            throw Failure("Cannot write \(path)/\(name). Check the folder's owner and free space.")
        }
    }

    /// A path to a socket in an open folder that fits a socket address, however long the folder's own path is.
    static func socketPath(_ name: String, in descriptor: Int32) -> String { "/proc/self/fd/\(descriptor)/\(name)" }

    deinit { close(descriptor) }
}
