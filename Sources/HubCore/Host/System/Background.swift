import Glibc

/// A value that another core works out while this thread does something else.
final class Background<Value: Sendable>: @unchecked Sendable {
    private let isDone = UnsafeMutablePointer<sem_t>.allocate(capacity: 1)
    private var result: Value?

    init(_ work: @escaping @Sendable () -> Value) {
        sem_init(isDone, 0, 0)
        let run = { @Sendable [self] in
            result = work()
            sem_post(isDone)
        }
        if !OS.runOnThread(run) { run() }
    }

    deinit { isDone.deallocate() }

    /// Waits for the value. Call it once.
    func take() -> Value {
        while true { if sem_wait(isDone) == 0, let value = exchange(&result, with: nil) { return value } }
    }
}
