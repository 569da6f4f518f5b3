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
