/// Descriptors and threads, for drivers. Each handler runs on the hub's loop, as one event.
///
///     hub.io?.run({ () throws(Failure) in try askTheDevice() }) { result in
///         entity.state = (try? result.get()) ?? "unavailable"
///     }
public struct HostIO {
    unowned let runtime: Hub
    let loop: EventLoop

    /// Calls `ready` whenever the descriptor can be read, or written while `wantsToWrite` says so.
    public func watch(_ descriptor: Int32, wantsToWrite: @escaping () -> Bool = { false }, ready: @escaping () -> Void)
    {
        loop.watch(descriptor, wantsToWrite: wantsToWrite) { runtime.turn(ready) }
    }

    /// Stops watching a descriptor. Call this before you close the descriptor.
    public func unwatch(_ descriptor: Int32) { loop.unwatch(descriptor) }

    /// Runs blocking work on a thread of its own.
    public func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        loop.worker.run(work) { result in runtime.turn { finish(result) } }
    }
}
