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

    /// The current value. A new value is on disk before the event's messages leave the hub.
    public var value: Value {
        get { current }
        set { update(newValue, .now) }
    }

    /// Changes the value without a write of its own: it goes to disk with the next one. This spares SD cards.
    public func setLazily(_ newValue: Value) { update(newValue, .lazy) }

    /// Changes the value, and holds up no message for it: it goes to disk within seconds.
    public func setSoon(_ newValue: Value) { update(newValue, .soon) }

    private func update(_ newValue: Value, _ urgency: Store.Urgency) {
        guard newValue != current else { return }
        current = newValue
        store.write(key, newValue, urgency)
    }
}
