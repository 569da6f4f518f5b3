import FoundationEssentials
import Glibc

/// One SQLite file with all that the hub has stored, and its key in a further table.
enum Backup {
    /// A stored value that tells the next start that its data is old.
    static let restoredMark = "hub.restored"

    static var commands: [Subcommand] {
        [
            Subcommand(
                "backup", operands: ["FILE"],
                summary: "Copy the hub's data and key into a new file, also while it runs.", options: [.config]
            ) {
                let gaps = try make($0.arguments.operands[0], from: $0.hubSettings(), files: $0.plugins.extensions())
                guard gaps.isEmpty else {
                    throw Failure(
                        (gaps + ["The rest is in it, with the key to all PINs, so keep it safe."]).joined(
                            separator: "\n"))
                }
                Console.say(
                    "Done. It holds the key to all PINs, so keep it safe. The configuration is not in it, except for what was made on the page."
                )
            },
            Subcommand(
                "restore", operands: ["FILE"], summary: "Check a backup, and put it in place of a stopped hub's data.",
                options: [.config]
            ) {
                let file = $0.arguments.operands[0]
                let made = try madeFiles(in: file, for: $0.hubSettings().dataFolder, kinds: $0.plugins.extensions())
                let (setup, faults) = try setup(for: $0, with: made)
                let report = try restore(file, with: made, for: setup) + faults
                Console.say("Done. Any data that was there is kept beside it, with .before-TIME in its name.")
                report.forEach(Console.say)
            },
        ]
    }

    /// Returns a sentence for each part that the backup lacks.
    private static func make(_ file: String, from settings: HubSettings, files: [DataFile]) throws -> [String] {
        umask(0o077)
        guard !Replacement.isUnderWay(in: settings.dataFolder) else {
            throw Failure("A restore was cut short. Start the hub, which finishes it.")
        }
        let source = settings.databasePath
        let draft = "\(file).unfinished"
        guard access(source, R_OK) == 0 else { throw Failure("Cannot read \(source): \(OS.lastError).") }
        guard access(file, F_OK) != 0 else { throw Failure("\(file) is there already. Choose another name.") }
        defer { unlink(draft) }
        do {
            let lostCommits = try Database.inspect(source)
            if lostCommits > 0 { Console.warn("\(Database.describeLoss(of: lostCommits, in: source)).") }
            let copy = try self.copy(source, to: draft)
            // A key is on disk before anything is sealed with it, so a key that is read after the copy fits the copy.
            let key =
                access(settings.keyFile, F_OK) == 0 ? try KeyFile(path: settings.keyFile).key(creating: false) : []
            try copy.execute("CREATE TABLE backup (key TEXT NOT NULL)")
            try copy.query("INSERT INTO backup VALUES (?)", Data(key).base64EncodedString())
            try packMadeFiles(from: settings.dataFolder, into: copy)
            let gaps = pack(files, from: settings.dataFolder, into: copy)
            try Database.inspect(draft)
            guard rename(draft, file) == 0 else { throw Failure(OS.lastError) }
            return gaps
        } catch {
            throw Failure("Cannot make the backup \(file): \(error)")
        }
    }

    /// The configuration may need what the backup brings. If the two do not fit, the PINs still come back.
    private static func setup(for call: Invocation, with made: MadeFiles) throws -> (Setup, faults: [String]) {
        do {
            let document = try Document(configurationAt: call.configPath, plugins: call.plugins) { $0 = made }
            return (try Setup(document, plugins: call.plugins), [])
        } catch {
            let advice =
                "What was made on the page does not fit the configuration. Correct this before you start the hub:"
            return (try call.setup(), [advice, "\(error)"])
        }
    }

    /// Returns what the owner should know of the PINs, logins and the like.
    private static func restore(_ file: String, with made: MadeFiles, for setup: Setup) throws -> [String] {
        let folder: DataFolder
        do { folder = try DataFolder(setup.settings.dataFolder) } catch {
            throw Failure("Nothing was replaced. \(error)")
        }
        try Replacement.finish(in: folder, for: setup)
        let draft = "\(folder.database).unfinished"
        let keyFile = setup.settings.keyFile
        let files: [DataFile] = setup.plugins.extensions()
        defer {
            for path in Replacement.places(in: folder, for: setup)
            where !Replacement.isUnderWay(in: folder.path) {
                try? FileManager.default.removeItem(atPath: "\(path).unfinished")
            }
        }
        var places = [folder.database]
        let report: [String]
        do {
            let key: Data
            (key, report) = try prepare(file, as: draft, for: setup)
            places += unpack(files, from: try Database(path: file, readOnly: true), into: folder.path)
            if !made.contents.isEmpty || access(made.folder, F_OK) == 0 {
                try unpack(made)
                places.append(made.folder)
            }
            if !key.isEmpty {
                try key.write(to: URL(filePath: "\(keyFile).unfinished"), options: .atomic)
                places.append(keyFile)
            }
        } catch {
            throw Failure("\(file) is not a backup that this hubd can use, so nothing was replaced: \(error)")
        }
        try Replacement.begin(with: places, in: folder, for: setup)
        return report
    }

    /// Copies the backup's database to `draft`, and checks that the plugins can read it.
    private static func prepare(_ file: String, as draft: String, for setup: Setup) throws -> (
        key: Data, report: [String]
    ) {
        guard access(file, R_OK) == 0 else { throw Failure("\(OS.lastError).") }
        // The advice in the error is meant for the hub's own database and not for a backup, so it is cut off.
        do { try Database.inspect(file) } catch {
            throw Failure(error.description.split(separator: " It was left untouched.")[0].description)
        }
        let database = try copyWithoutFiles(file, to: draft)
        guard let text = try? database.query("SELECT key FROM backup").first?.first,
            let key = Data(base64Encoded: text),
            [0, KeyFile.length].contains(key.count)
        else { throw Failure("`hubd backup` did not make it.") }
        try database.execute("DROP TABLE backup")
        try database.migrate(Database.migrations)
        try database.query("INSERT OR REPLACE INTO state VALUES (?, 'true')", restoredMark)
        let hub = try setup.makeHub(database: database, surroundings: .nowhere)
        _ = try Accounts(hub: hub)
        let folder = setup.settings.dataFolder
        return (key, try Credentials.reconcile(database, tables: hub.credentialTables, withDataIn: folder))
    }

    /// Copies the database in one read transaction, so the copy is consistent whatever the hub writes meanwhile.
    private static func copy(_ source: String, to draft: String) throws(Failure) -> Database {
        unlink(draft)
        try Database(path: source, readOnly: true).copy(to: URL(filePath: draft).path)
        return try Database(path: draft)
    }

    /// Copies a backup without reading any page of the plugins' files, so that damage there cannot keep the PINs from
    /// coming back.
    private static func copyWithoutFiles(_ source: String, to draft: String) throws(Failure) -> Database {
        unlink(draft)
        let copy = try Database(path: draft)
        try copy.query("ATTACH ? AS source", URL(filePath: source).path)
        // Triggers are created after the rows are copied, since the rows would set them off.
        let parts = try copy.query(
            "SELECT type, name, sql FROM source.sqlite_schema WHERE tbl_name NOT IN (?, ?) AND sql <> '' ORDER BY type <> 'table'",
            filesTable, madeTable)
        for part in parts {
            try copy.query(part[2])
            let name = Database.quoted(part[1])
            if part[0] == "table" { try copy.query("INSERT INTO main.\(name) SELECT * FROM source.\(name)") }
        }
        for mark in ["user_version", "application_id"] {
            try copy.execute("PRAGMA main.\(mark) = \(try copy.integer("PRAGMA source.\(mark)") ?? 0)")
        }
        try copy.execute("DETACH source")
        return copy
    }
}
