import FoundationEssentials
import Glibc

// Plugins' own databases travel in a backup as the table `files`, in Base64 and a part at a time.
// They are large, and the PINs matter more, so one that is damaged or does not fit is left out, and the command says so.
extension Backup {
    static let filesTable = "files"

    /// Returns a sentence for each file that is left out.
    static func pack(_ files: [DataFile], from folder: String, into backup: Database) -> [String] {
        files.compactMap { file in
            _ = try? askHub(in: folder, Arguments(command: file.saveCommand))
            guard access("\(folder)/\(file.name)", F_OK) == 0 else { return nil }
            do { try pack(file, from: folder, into: backup) } catch {
                return "\(file.name) is left out of the backup: \(error)."
            }
            return nil
        }
    }

    /// Writes each file beside its final path, with `.unfinished` after its name, and returns the final paths.
    static func unpack(_ files: [DataFile], from backup: Database, into folder: String) -> [String] {
        guard (try? backup.tables.contains(filesTable)) == true else { return [] }
        let names: [String]
        do { names = try backup.query("SELECT DISTINCT name FROM files").map { $0[0] } } catch {
            Console.warn("\(files.map(\.name).joined(separator: " and ")) in the backup is not restored: \(error).")
            return []
        }
        return names.compactMap { name in
            let place = "\(folder)/\(name)"
            do throws(Failure) {
                guard files.contains(where: { $0.name == name }) else {
                    throw Failure("it belongs to a plugin that this hubd lacks")
                }
                try unpack(name, from: backup, to: "\(place).unfinished")
                return place
            } catch {
                Console.warn("\(name.printable) in the backup is not restored: \(error).")
                return nil
            }
        }
    }

    private static func pack(_ file: DataFile, from folder: String, into backup: Database) throws(Failure) {
        let copy = URL(filePath: "\(backup.path).part").path
        unlink(copy)
        defer { unlink(copy) }
        try SQLite(path: "\(folder)/\(file.name)", readOnly: true).copy(to: copy)
        let source = open(copy, O_RDONLY | O_CLOEXEC)
        defer { close(source) }
        try backup.transaction { () throws(Failure) in
            try backup.execute("CREATE TABLE IF NOT EXISTS files (name TEXT NOT NULL, part TEXT NOT NULL)")
            while let part = OS.readSome(from: source), !part.isEmpty {
                try backup.query("INSERT INTO files VALUES (?, ?)", file.name, Data(part).base64EncodedString())
            }
        }
    }

    private static func unpack(_ name: String, from backup: Database, to draft: String) throws(Failure) {
        let target = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600)
        var isWhole = false
        defer {
            close(target)
            // A partial file is removed, since the key has yet to be written and may need the room.
            if !isWhole { unlink(draft) }
        }
        for row in try backup.query("SELECT rowid FROM files WHERE name = ? ORDER BY rowid", name) {
            let text = try backup.query("SELECT part FROM files WHERE rowid = ?", row[0]).first?[0] ?? ""
            guard let part = Data(base64Encoded: text).map(Array.init) else { throw Failure("it is damaged") }
            guard write(target, part, part.count) == part.count else { throw Failure("the disk has no room for it") }
        }
        fsync(target)
        guard try SQLite(path: draft).query("PRAGMA quick_check(1)") == [["ok"]] else { throw Failure("it is damaged") }
        isWhole = true
    }
}
