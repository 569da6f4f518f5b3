/// Stored values by name, each written alone and at once, for changes that must not be acknowledged unless they last.
public final class StoredTable<Row: Codable & Equatable> {
    private let prefix: String
    private let store: Store
    /// All the rows, by name.
    public private(set) var rows: [String: Row]

    /// Loads the rows. `prefix` ends in a dot.
    init(prefix: String, store: Store) {
        self.prefix = prefix
        self.store = store
        rows = [:]
        store.forEach(below: prefix) { rows.updateValue($1, forKey: $0) }
    }

    /// Writes a row, or with nil removes it. If the disk refuses, nothing changes.
    ///
    /// The change also survives damage to the write-ahead log, which costs several syncs where `force` costs one.
    public func save(_ row: Row?, as name: String) throws(Failure) {
        guard row != rows[name] else { return }
        store.write(prefix + name, row, .now)
        do { try store.commit() } catch {
            store.write(prefix + name, rows[name], .lazy)
            throw error
        }
        store.database.checkpoint()
        rows[name] = row
    }

    /// Changes or removes a row with the event's commit, and in memory even if the disk refuses.
    public func force(_ row: Row?, as name: String, lazily: Bool = false) {
        update(row, as: name, lazily ? .lazy : .now)
    }

    /// Changes or removes a row, and holds up no message for it: it goes to disk within seconds.
    public func setSoon(_ row: Row?, as name: String) { update(row, as: name, .soon) }

    private func update(_ row: Row?, as name: String, _ urgency: Store.Urgency) {
        guard row != rows[name] else { return }
        rows[name] = row
        store.write(prefix + name, row, urgency)
    }
}
