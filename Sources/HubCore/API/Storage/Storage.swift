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

    /// The key under which to seal secrets before they are stored. Without `creating` a missing key file is an error.
    public func secretKey(creating: Bool) throws(Failure) -> [UInt8] { try runtime.surroundings.secretKey(creating) }

    /// Commits as soon as this event is handled, without first gathering the input that waits behind it.
    public func commitAtOnce() { runtime.commitAtOnce() }
}
