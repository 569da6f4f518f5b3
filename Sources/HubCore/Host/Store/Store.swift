import FoundationEssentials

struct JournalEntry {
    let time: Date
    let type: String
    let body: String
}

/// Collects an event's changes to stored values and the journal, and writes them in one transaction.
final class Store {
    /// When a change goes to disk.
    enum Urgency {
        /// The change is written before the event's messages leave the hub.
        case now
        /// The change is written within seconds. This suits what a power cut may as well undo, such as a lamp's state.
        case soon
        /// The change is written along with the next one that is, or at a clean stop.
        case lazy
    }

    /// Trimming the journal walks an index, so it is done only once in this many entries.
    private static let entriesBetweenTrims = 100
    /// More changes than this are not left to wait, since writing a new house's thousands would hold the loop for seconds.
    private static let mostSoonChanges = 300
    /// The most journal entries that are kept in memory while the disk refuses them.
    private static let longestBacklog = 1000

    let database: Database
    var onJournalGrew: () -> Void = {}
    /// The values that wait to be written, by key. A nil value deletes its key.
    private var changes: [String: (any Encodable)?] = [:]
    private var settling: [String: () -> JSON] = [:]
    private var soonChanges = 0
    private var entries: [JournalEntry] = []
    private var appended: [String: Int] = [:]
    private(set) var needsCommit = false
    private(set) var needsCommitSoon = false
    private(set) var readFailure: Failure?
    /// Why the last commit failed, if it did.
    private(set) var writeFailure: Failure?

    init(_ database: Database) { self.database = database }

    func read<Value: Decodable>(_ key: String) -> Value? { read(key) { try JSON.decode($0) } }

    /// Reads a long list of texts, for which `JSONDecoder` would take ten times as long.
    func readTexts(_ key: String) -> [String] {
        read(key) { json in
            guard let items = try JSON(parsing: json).array, items.allSatisfy({ $0.string != nil }) else {
                throw Failure("it is no list of texts")
            }
            return items.compactMap(\.string)
        } ?? []
    }

    private func read<Value>(_ key: String, with decode: ([UInt8]) throws -> Value) -> Value? {
        do {
            return try database.query("SELECT value FROM state WHERE key = ?", key).first.map {
                try decode($0[0].withBytes(Array.init))
            }
        } catch {
            noteUnreadable(key)
            return nil
        }
    }

    /// Reads a text, also one that still waits to be written.
    func latestText(_ key: String) -> String? { changes[key].map { $0 as? String } ?? read(key) }

    /// Calls `handle` with the rest of each key that starts with `prefix`, in order, and with its value.
    func forEach<Value: Decodable>(below prefix: String, _ handle: (String, Value) -> Void) {
        forEachBatch(below: prefix) { rows in
            for (name, json) in rows {
                guard let value = try? JSON.decode(json) as Value else { return noteUnreadable(prefix + name) }
                handle(name, value)
            }
        }
    }

    /// Reads a few rows at a time, so that they are not all in memory and `handle` may read others.
    ///
    /// `prefix` ends in a dot, and a slash is the next character in order, so that ends the range of keys.
    func forEachBatch(below prefix: String, _ handle: ([(name: String, json: [UInt8])]) -> Void) {
        let end = "\(prefix.dropLast())/"
        var first = prefix
        while true {
            let sql = "SELECT key, value FROM state WHERE key >= ? AND key < ? ORDER BY key LIMIT 100"
            guard let rows = try? database.query(sql, first, end) else { return noteUnreadable(first) }
            guard let last = rows.last?[0] else { return }
            first = last + "\0"
            handle(
                rows.map { ($0[0].withBytes { String(utf8: $0[prefix.utf8.count...]) }, $0[1].withBytes(Array.init)) })
        }
    }

    func noteUnreadable(_ key: String) {
        readFailure = Database.damaged(database.path, "its entry \(key) makes no sense")
    }

    func write(_ key: String, _ value: (any Encodable)?, _ urgency: Urgency) {
        changes.updateValue(value, forKey: key)
        if urgency == .soon { soonChanges += 1 }
        if urgency == .now || soonChanges > Self.mostSoonChanges { needsCommit = true }
        if urgency == .soon { needsCommitSoon = true }
    }

    /// Writes within seconds what `value` gives then. This suits a large value that changes many times in a row.
    func writeOnceSettled(_ key: String, _ value: @escaping () -> JSON) {
        settling[key] = value
        needsCommitSoon = true
    }

    func append(_ entry: JournalEntry) {
        if entries.count == Self.longestBacklog { entries.removeFirst() }
        entries.append(entry)
        needsCommit = true
    }

    func includeLazyChanges() {
        for (key, value) in exchange(&settling, with: [:]) { changes[key] = value() }
        if !changes.isEmpty { needsCommit = true }
    }

    /// After a failure the changes are kept, and tried again with the next one.
    func commit() throws(Failure) {
        guard needsCommit else { return }
        needsCommit = false
        needsCommitSoon = !settling.isEmpty
        soonChanges = 0
        do {
            try database.transaction { () throws(Failure) in
                for (key, value) in changes {
                    if let value {
                        try database.query(
                            "INSERT INTO state VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = ?2", key,
                            JSON.encode(value))
                    } else {
                        try database.query("DELETE FROM state WHERE key = ?", key)
                    }
                }
                for entry in entries { try insert(entry) }
            }
        } catch {
            writeFailure = error
            throw Failure("Cannot write to \(database.path): \(error).")
        }
        writeFailure = nil
        changes = [:]
        if !exchange(&entries, with: []).isEmpty { onJournalGrew() }
    }

    private func insert(_ entry: JournalEntry) throws(Failure) {
        try database.query(
            "INSERT INTO journal (time, type, body) VALUES (?, ?, ?)",
            String(entry.time.timeIntervalSince1970), entry.type, entry.body)
        defer { appended[entry.type, default: 0] += 1 }
        guard appended[entry.type, default: 0].isMultiple(of: Self.entriesBetweenTrims) else { return }
        try database.query(
            """
            DELETE FROM journal WHERE type = ?1 AND id <=
                (SELECT id FROM journal WHERE type = ?1 ORDER BY id DESC LIMIT 1 OFFSET \(Limit.journalEntriesPerType))
            """, entry.type)
    }
}
