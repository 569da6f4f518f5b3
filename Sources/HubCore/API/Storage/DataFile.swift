import FoundationEssentials
import Glibc

/// An SQLite file of a plugin's own in the data folder, which `hubd backup` and `hubd restore` then cover.
///
/// List it among the plugin's `extensions`, and use it off the loop.
public struct DataFile: Extension, Sendable {
    /// The file's name, such as `history.db`.
    public let name: String

    public init(_ name: String) { self.name = name }

    /// What `hubd backup` asks of a running hub first.
    var saveCommand: String { "save \(name)" }
}

// What each plugin with a ``DataFile`` does to open it, and to get past damage.
extension SQLite {
    /// Turns on the write-ahead log, and gives a new file its `schema`. A file from a newer hubd is refused untouched.
    ///
    /// `settings` are further pragmas. They run first, since some work only on a file that is still empty.
    public func prepare(version: Int, schema: String, settings: String) throws(Failure) {
        let found = try integer("PRAGMA user_version") ?? 0
        guard found <= version else { throw Failure("\(path) is from a newer hubd, and was left untouched") }
        try execute("\(settings); PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -64")
        guard found == 0 else { return }
        try transaction { () throws(Failure) in try execute("\(schema); PRAGMA user_version = \(version)") }
    }

    /// Whether the file has this version and yet lacks one of its tables, which is damage that SQLite does not notice.
    public func lacks(tables: [String], ofVersion version: Int) throws(Failure) -> Bool {
        guard try integer("PRAGMA user_version") == version else { return false }
        return !Set(try query("SELECT name FROM sqlite_schema").map { $0[0] }).isSuperset(of: tables)
    }

    /// Renames a damaged file, so that a new one can be begun. Returns its new path, or nil if it is not damaged.
    ///
    /// `isMangled` says that the caller has found damage of its own.
    public func setAsideIfDamaged(isMangled: Bool) -> String? {
        guard isDamaged || isMangled || hasImpossibleHeader else { return nil }
        let aside = "\(path).damaged-\(Date().rfc3339.filter { $0 != ":" })"
        for suffix in ["", "-wal", "-shm"] { rename(path + suffix, aside + suffix) }
        return aside
    }

    /// Whether the header names a way of writing or a schema format that SQLite does not have. It takes such a file for
    /// a future version's, and not for a damaged one.
    private var hasImpossibleHeader: Bool {
        var header = [UInt8](repeating: 0, count: 48)
        let descriptor = open(path, O_RDONLY | O_CLOEXEC)
        defer { close(descriptor) }
        guard read(descriptor, &header, header.count) == header.count else { return false }
        return header[18...19].contains { $0 > 2 } || header[44...46].contains { $0 > 0 } || header[47] > 4
    }
}

extension Storage {
    /// Where a folder of the plugin's own would be, or nil unless the hub is live. No backup has it.
    public func path(ofFolder name: String) -> String? {
        runtime.surroundings.loop == nil ? nil : "\(runtime.settings.dataFolder)/\(name)"
    }

    /// Where the file is, or nil unless the hub is live. Before a backup, `save` writes what is still in memory.
    public func path(of file: DataFile, save: @escaping (_ finish: @escaping (Reply) -> Void) -> Void) -> String? {
        Controls(runtime: runtime).answer(slow: file.saveCommand) { _, finish in save(finish) }
        return path(ofFolder: file.name)
    }
}

/// Does some work on plugins' files while no hub can run, and leaves them to the owner of the data folder.
package func whileStopped<Outcome>(in path: String, giving files: [DataFile], _ work: () throws(Failure) -> Outcome)
    throws(Failure) -> Outcome
{
    let folder = try DataFolder(path)
    defer {
        var status = stat()
        fstat(folder.descriptor, &status)
        for file in files {
            for suffix in ["", "-wal", "-shm"] {
                _ = fchownat(folder.descriptor, file.name + suffix, status.st_uid, status.st_gid, AT_SYMLINK_NOFOLLOW)
            }
        }
    }
    return try work()
}
