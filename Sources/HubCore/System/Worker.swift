import CLinux
import Glibc
import Synchronization

/// Runs blocking work on threads, and hands each result back on the loop.
final class Worker {
    private final class Inbox: Sendable {
        let results = Mutex<[(ticket: Int, value: any Sendable)]>([])
        let wakeUp = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))

        deinit { close(wakeUp) }
    }

    private let inbox = Inbox()
    private var waiting: [Int: (any Sendable) -> Void] = [:]
    private var tickets = 0

    var descriptor: Int32 { inbox.wakeUp }

    func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        tickets += 1
        waiting[tickets] = { ($0 as? Result<Value, Failure>).map(finish) }
        let post = { @Sendable [inbox, ticket = tickets] (result: Result<Value, Failure>) in
            inbox.results.withLock { $0.append((ticket, result)) }
            eventfd_write(inbox.wakeUp, 1)
        }
        if !runOnThread({ post(Result(catching: work)) }) {
            post(.failure(Failure("the system has no thread to spare")))
        }
    }

    func deliverResults() {
        var count: eventfd_t = 0
        eventfd_read(inbox.wakeUp, &count)
        for (ticket, value) in inbox.results.withLock({ exchange(&$0, with: []) }) {
            waiting.removeValue(forKey: ticket)?(value)
        }
    }
}

/// Returns false if the system has no thread to give.
package func runOnThread(_ work: @escaping @Sendable () -> Void) -> Bool {
    let job = Unmanaged.passRetained(Job(work))
    var thread = pthread_t()
    guard pthread_create(&thread, nil, runJob, job.toOpaque()) == 0 else {
        job.release()
        return false
    }
    pthread_detach(thread)
    return true
}

private final class Job {
    let run: @Sendable () -> Void

    init(_ run: @escaping @Sendable () -> Void) { self.run = run }
}

private func runJob(_ job: UnsafeMutableRawPointer?) -> UnsafeMutableRawPointer? {
    if let job { Unmanaged<Job>.fromOpaque(job).takeRetainedValue().run() }
    return nil
}
