/// The real machine, for drivers. Each handler runs as one event of the hub.
package struct HostIO {
    unowned let hub: Hub
    let loop: EventLoop

    package func watch(_ descriptor: Int32, wantsToWrite: @escaping () -> Bool = { false }, ready: @escaping () -> Void)
    {
        loop.watch(descriptor, wantsToWrite: wantsToWrite) { hub.turn(ready) }
    }

    package func unwatch(_ descriptor: Int32) { loop.unwatch(descriptor) }

    /// Runs blocking work beside the loop.
    package func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        loop.worker.run(work) { result in hub.turn { finish(result) } }
    }
}
