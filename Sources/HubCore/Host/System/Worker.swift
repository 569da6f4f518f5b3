import CLinux
import Glibc
import Synchronization

/// Where threads leave things for the loop. Its descriptor is readable while something waits.
package final class Inbox<Item: Sendable>: Sendable {
    package let descriptor = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
    private let items = Mutex<[Item]>([])

    package init() {}

    deinit { close(descriptor) }

    package func post(_ item: Item) {
        items.withLock { $0.append(item) }
        eventfd_write(descriptor, 1)
    }

    package func takeAll() -> [Item] {
        var count: eventfd_t = 0
        eventfd_read(descriptor, &count)
        return items.withLock { exchange(&$0, with: []) }
    }
}

/// Runs blocking work on threads, and hands each result back on the loop.
final class Worker {
    private let inbox = Inbox<(ticket: Int, value: any Sendable)>()
    private var waiting: [Int: (any Sendable) -> Void] = [:]
    private var tickets = 0

    var descriptor: Int32 { inbox.descriptor }

    func run<Value: Sendable>(
        _ work: @escaping @Sendable () throws(Failure) -> Value, then finish: @escaping (Result<Value, Failure>) -> Void
    ) {
        tickets += 1
        waiting[tickets] = { ($0 as? Result<Value, Failure>).map(finish) }
        let post = { @Sendable [inbox, ticket = tickets] (result: Result<Value, Failure>) in
            inbox.post((ticket, result))
        }
        if !runOnThread({ post(Result(catching: work)) }) {
            post(.failure(Failure("the system has no thread to spare")))
        }
    }

    func deliverResults() {
        for (ticket, value) in inbox.takeAll() {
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
