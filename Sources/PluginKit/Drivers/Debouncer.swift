import HubCore

/// Passes a change on only once it has lasted, so that a bounce or a stray word that is taken back moves nothing.
public final class Debouncer<Value: Equatable> {
    private static var longestBounce: Duration { .milliseconds(400) }

    /// Called with the value that stands, and whether another is waiting to replace it.
    public var onReport: (Value, _ isSettling: Bool) -> Void = { _, _ in }
    private var value: Value
    private let time: Duration
    private let isDefinite: (Value) -> Bool
    private let timer: HubTimer

    /// Only a move from one definite value to another can be a bounce. Any other change passes at once.
    public init(_ first: Value, time: Duration, hub: Context, isDefinite: @escaping (Value) -> Bool) {
        value = first
        self.time = time
        self.isDefinite = isDefinite
        timer = hub.timer()
    }

    public func take(_ new: Value) {
        guard isDefinite(new), isDefinite(value) else { return settle(on: new) }
        onReport(value, true)
        // A contact that flips back may be bouncing as the door leaves it, and a pulse then would stop the door.
        timer.start(after: new == value ? min(time, Self.longestBounce) : time) { self.settle(on: new) }
    }

    public func settle(on new: Value) {
        timer.cancel()
        value = new
        onReport(new, false)
    }
}
