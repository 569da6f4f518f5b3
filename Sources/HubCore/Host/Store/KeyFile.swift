import FoundationEssentials
import Glibc
import Sealing

/// The key under which secrets in the database are sealed. It is made when the first secret needs it.
struct KeyFile {
    static let length = SecretBox.keyLength

    let path: String

    func key(creating: Bool) throws(Failure) -> [UInt8] {
        if creating, access(path, F_OK) != 0 { try create() }
        guard access(path, R_OK) == 0 else { throw Failure("Cannot read the key file \(path): \(OS.lastError).") }
        guard let key = FileManager.default.contents(atPath: path), key.count == Self.length else {
            throw Failure("The key file \(path) is damaged. Restore it from a copy.")
        }
        // A key file that was copied from a backup may have lost its mode.
        chmod(path, 0o600)
        return Array(key)
    }

    /// The key is on disk, whole and under its name, before anything is sealed with it.
    private func create() throws(Failure) {
        let draft = "\(path).new"
        unlink(draft)
        let file = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        defer { close(file) }
        guard file >= 0, write(file, OS.randomBytes(Self.length), Self.length) == Self.length, fsync(file) == 0,
            rename(draft, path) == 0
        else { throw Failure("Cannot make the key file \(path): \(OS.lastError).") }
        syncToDisk(URL(filePath: path).deletingLastPathComponent().path)
    }
}
