import FoundationEssentials
import Glibc

// The files that the page has made travel in a backup as the table `made`, in Base64.
extension Backup {
    static let madeTable = "made"

    static func packMadeFiles(from folder: String, into backup: Database) throws(Failure) {
        let made = try MadeFiles(reading: folder)
        try backup.transaction { () throws(Failure) in
            try backup.execute("CREATE TABLE made (path TEXT NOT NULL, content TEXT NOT NULL)")
            for (path, content) in made.contents {
                try backup.query("INSERT INTO made VALUES (?, ?)", path, Data(content).base64EncodedString())
            }
        }
    }

    /// The files as they will be after the restore. A backup from before the page could make any leaves them alone.
    static func madeFiles(in file: String, for folder: String, kinds: [Editable]) throws(Failure) -> MadeFiles {
        let present = try MadeFiles(reading: folder)
        // An older backup has no such table. A file that cannot be read is refused later, where the whole is checked.
        guard let rows = try? Database(path: file, readOnly: true).query("SELECT path, content FROM made") else {
            return present
        }
        var restored = MadeFiles(in: folder, contents: [:])
        for row in rows {
            let levels = row[0].topicLevels
            guard levels.count == 2, !levels.contains(where: { $0.hasPrefix(".") || $0.isEmpty }),
                let content = Data(base64Encoded: row[1])
            else { throw Failure("\(file) is damaged where it holds \(row[0].printable), so nothing was replaced.") }
            restored.contents[row[0]] = Array(content)
        }
        // A person who has been removed since the backup must not get their phone's password back.
        for kind in kinds where kind.isPrivate && access("\(present.folder)/\(kind.key)", F_OK) == 0 {
            func isOfKind(_ path: String) -> Bool { path.begins(with: "\(kind.key)/") }
            restored.contents = restored.contents.filter { !isOfKind($0.key) }
            restored.contents.merge(present.contents.filter { isOfKind($0.key) }) { $1 }
        }
        return restored
    }

    /// Writes the files into a folder beside their own, with `.unfinished` after its name.
    static func unpack(_ made: MadeFiles) throws(Failure) {
        let draft = "\(made.folder).unfinished"
        try? FileManager.default.removeItem(atPath: draft)
        MadeFiles.makeFolder(draft)
        // An empty folder is kept too, since it shows that all of its kind have been removed.
        for key in (try? FileManager.default.contentsOfDirectory(atPath: made.folder)) ?? [] {
            MadeFiles.makeFolder("\(draft)/\(key)")
        }
        for (path, content) in made.contents { try MadeFiles.write(content, as: path, below: draft) }
    }
}
