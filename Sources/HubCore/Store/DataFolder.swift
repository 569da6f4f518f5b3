import CLinux
import FoundationEssentials
import Glibc

/// The folder of one running hub. The kernel drops its lock when the process ends, however it ends.
final class DataFolder {
    let path: String
    let descriptor: Int32

    static let databaseName = "hubd.db"

    var database: String { "\(path)/\(Self.databaseName)" }

    init(_ path: String) throws(Failure) {
        self.path = path
        umask(0o077)
        // The error that matters, such as a missing permission, comes again from `open` or `mkdir`.
        try? FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
        descriptor = mkdir(path, 0o700) == 0 || errno == EEXIST ? open(path, O_DIRECTORY | O_CLOEXEC) : -1
        guard descriptor >= 0 else {
            throw Failure("Cannot use the data folder \(path): \(systemError). Set hub.data to a folder of yours.")
        }
        guard flock(descriptor, LOCK_EX | LOCK_NB) == 0 else {
            throw Failure("Another hubd is using the data folder \(path). Stop it, or give this one its own hub.data.")
        }
    }

    func holds(_ name: String, _ text: String) -> Bool {
        (try? String(contentsOfFile: "\(path)/\(name)", encoding: .utf8)) == text
    }

    /// Writes a file unless it is already so, to spare SD cards.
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
