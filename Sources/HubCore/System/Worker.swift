import CLinux
import Glibc
import Synchronization

/// Runs blocking work on a thread, and hands each result back on the loop.
final class Worker<Result: Sendable> {
    private final class Inbox: Sendable {
        let results = Mutex<[Result]>([])
        let wakeUp = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))

        deinit { close(wakeUp) }
    }

    private let inbox = Inbox()
    var onResult: (Result) -> Void = { _ in }

    init(loop: EventLoop) throws(Failure) {
        guard inbox.wakeUp >= 0 else { throw Failure("Cannot make a wake-up descriptor: \(systemError).") }
        loop.watch(inbox.wakeUp) { [self] in
            var count: eventfd_t = 0
            eventfd_read(inbox.wakeUp, &count)
            inbox.results.withLock { exchange(&$0, with: []) }.forEach(onResult)
        }
    }

    /// Returns false if the system has no thread to give.
    func run(_ work: @escaping @Sendable () -> Result) -> Bool {
        let job = Unmanaged.passRetained(
            Job { [inbox] in
                let result = work()
                inbox.results.withLock { $0.append(result) }
                eventfd_write(inbox.wakeUp, 1)
            })
        return job.start()
    }
}

private final class Job {
    let run: @Sendable () -> Void

    init(_ run: @escaping @Sendable () -> Void) { self.run = run }
}

extension Unmanaged<Job> {
    fileprivate func start() -> Bool {
        var thread = pthread_t()
        guard pthread_create(&thread, nil, runJob, toOpaque()) == 0 else {
            release()
            return false
        }
        pthread_detach(thread)
        return true
    }
}

private func runJob(_ job: UnsafeMutableRawPointer?) -> UnsafeMutableRawPointer? {
    if let job { Unmanaged<Job>.fromOpaque(job).takeRetainedValue().run() }
    return nil
}
