/// A value that survives restarts and power cuts. It is written only when it changes.
///
/// The value is kept as JSON, so a member added in a later version must be optional.
public final class Stored<Value: Codable & Equatable> {
    private let key: String
    private let store: Store
    private var current: Value

    init(key: String, initial: Value, store: Store) {
        self.key = key
        self.store = store
        current = store.read(key) ?? initial
    }

    /// A new one is on disk before the event's messages leave the hub.
    public var value: Value {
        get { current }
        set { update(newValue, isUrgent: true) }
    }

    /// Changes the value without a write of its own: it goes to disk with the next one. This spares SD cards.
    package func setLazily(_ newValue: Value) { update(newValue, isUrgent: false) }

    private func update(_ newValue: Value, isUrgent: Bool) {
        guard newValue != current else { return }
        current = newValue
        store.write(key, newValue, isUrgent: isUrgent)
    }
}
