/// Descriptors and threads, for drivers. Each handler runs on the hub's loop, as one event.
///
///     hub.io?.run({ () throws(Failure) in try askTheDevice() }) { result in
///         entity.state = (try? result.get()) ?? "unavailable"
///     }
public struct HostIO {
    unowned let runtime: Hub
    let loop: EventLoop
    let owner: String

    /// Calls `ready` whenever the descriptor can be read, or written while `wantsToWrite` says so.
    public func watch(_ descriptor: Int32, wantsToWrite: (() -> Bool)? = nil, ready: @escaping () -> Void) {
        let interest = wantsToWrite.map { wants -> () -> EventLoop.Interest in
            { wants() ? [.reading, .writing] : .reading }
        }
        loop.watch(descriptor, for: owner, interest: interest) { runtime.turn(ready) }
    }

    /// Stops watching a descriptor. Call this before you close the descriptor.
    public func unwatch(_ descriptor: Int32) { loop.unwatch(descriptor) }

    /// Runs blocking work on a thread of its own.
    public func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        loop.worker.run(work) { result in
            loop.meter.work = .input(owner)
            runtime.turn { finish(result) }
        }
    }

    /// Says what the work in hand is, such as `GET /api/state`, for the log in case it holds the loop for long.
    public func describeWork(as words: String) { loop.meter.work = .other(words) }
}
