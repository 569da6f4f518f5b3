/// What a plugin can store besides the single values of ``Context/stored(_:default:)``.
///
///     let visits: StoredTable<Int> = hub.storage.table("visits")
///     visits.force(visits.rows["mira", default: 0] + 1, as: "mira")
public struct Storage {
    unowned let runtime: Hub
    let owner: String

    /// Many values of one type. `name` is private to this instance of the plugin.
    public func table<Row>(_ name: String) -> StoredTable<Row> {
        StoredTable(prefix: "\(owner).\(name).", store: runtime.store)
    }

    /// Texts that are too many to keep in memory. `name` is private to this instance of the plugin.
    public func texts(_ name: String) -> StoredTexts { StoredTexts(prefix: "\(owner).\(name).", store: runtime.store) }

    /// A table whose rows let someone in. A restore revives none that was removed or changed since the backup.
    ///
    /// Record each change in the journal. `holders` names what a row stands for, such as `Anna's PIN`.
    public func credentials<Row>(_ name: String, holders: @escaping (_ name: String, Row) -> [String])
        -> StoredTable<Row>
    {
        runtime.credentialTables.append(
            Credentials.Table(prefix: "\(owner).\(name).") { name, json in
                (try? JSON.decode(json.utf8) as Row).map { holders(name, $0) } ?? []
            })
        return table(name)
    }

    /// The key under which to seal secrets before they are stored. Without `creating` a missing key file is an error.
    public func secretKey(creating: Bool) throws(Failure) -> [UInt8] { try runtime.surroundings.secretKey(creating) }

    /// Commits as soon as this event is handled, without first gathering the input that waits behind it.
    public func commitAtOnce() { runtime.commitAtOnce() }
}
