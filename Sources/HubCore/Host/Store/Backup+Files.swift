import FoundationEssentials
import Glibc

// Plugins' own databases travel in a backup as the table `files`, in Base64 and a part at a time.
extension Backup {
    /// A file that cannot be read is left out, since the PINs matter more.
    static func pack(_ files: [DataFile], from folder: String, into backup: Database) throws(Failure) {
        for file in files where access("\(folder)/\(file.name)", F_OK) == 0 {
            _ = try? askHub(in: folder, Arguments(command: file.saveCommand))
            let copy = URL(filePath: "\(backup.path).part").path
            defer { unlink(copy) }
            do {
                unlink(copy)
                try SQLite(path: "\(folder)/\(file.name)", readOnly: true).query("VACUUM INTO ?", copy)
            } catch {
                Console.warn("\(file.name) is left out of the backup: \(error).")
                continue
            }
            let source = open(copy, O_RDONLY | O_CLOEXEC)
            defer { close(source) }
            try backup.transaction { () throws(Failure) in
                try backup.execute("CREATE TABLE IF NOT EXISTS files (name TEXT NOT NULL, part TEXT NOT NULL)")
                while let part = OS.readSome(from: source), !part.isEmpty {
                    try backup.query("INSERT INTO files VALUES (?, ?)", file.name, Data(part).base64EncodedString())
                }
            }
        }
    }

    /// Leaves each file beside its place, with `.unfinished` after its name, and returns those places.
    static func unpack(_ files: [DataFile], from backup: Database, into folder: String) throws(Failure) -> [String] {
        guard try backup.integer("SELECT 1 FROM sqlite_schema WHERE name = 'files'") != nil else { return [] }
        let names = try backup.query("SELECT DISTINCT name FROM files").map { $0[0] }
        for name in names where !files.contains(where: { $0.name == name }) {
            Console.warn("\(name.printable) is not restored, since it belongs to a plugin that this hubd lacks.")
        }
        var places: [String] = []
        for file in files where names.contains(file.name) {
            let draft = "\(folder)/\(file.name).unfinished"
            let target = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0o600)
            defer { close(target) }
            for row in try backup.query("SELECT rowid FROM files WHERE name = ? ORDER BY rowid", file.name) {
                let text = try backup.query("SELECT part FROM files WHERE rowid = ?", row[0])[0][0]
                let part = Array(Data(base64Encoded: text) ?? Data())
                guard write(target, part, part.count) == part.count else {
                    throw Failure("Cannot write \(draft): \(OS.lastError).")
                }
            }
            fsync(target)
            if (try? SQLite(path: draft).query("PRAGMA quick_check(1)")) == [["ok"]] {
                places.append("\(folder)/\(file.name)")
            } else {
                Console.warn("\(file.name) is damaged in the backup, and is not restored.")
            }
        }
        try backup.execute("DROP TABLE files; VACUUM")
        return places
    }
}
