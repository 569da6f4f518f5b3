import Synchronization

/// The message that ends a pulse. A thread of its own sends it, since the loop may be busy or waiting for the disk.
public final class Backstop: Sendable {
    let topic: String
    let payload: String
    let delay: Duration
    private let isCalledOff = Atomic(false)

    var isNeeded: Bool { !isCalledOff.load(ordering: .relaxed) }

    /// `delay` counts from when the pulse's first message is sent.
    public init(_ topic: String, _ payload: String, after delay: Duration) {
        self.topic = topic
        self.payload = payload
        self.delay = delay
    }

    /// Cancels the backstop, because the loop has ended the pulse itself.
    public func callOff() { isCalledOff.store(true, ordering: .relaxed) }
}
