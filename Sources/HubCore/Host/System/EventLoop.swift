import CLinux
import Glibc

/// Sleeps in `poll` until a descriptor or a timer needs attention.
final class EventLoop {
    private struct Watch {
        let wantsToRead: () -> Bool
        let wantsToWrite: () -> Bool
        let ready: () -> Void
    }

    /// Waiting input is read before a timer fires, since it may be the news that makes a pulse wrong.
    /// This bounds how long a flood can put timers off.
    private static let longestDeferral = Duration.milliseconds(10)

    let worker = Worker()
    var onHangUp: (() -> Void)?
    private let scheduler: Scheduler
    private var watches: [Int32: Watch] = [:] {
        didSet { inOrder = watches.sorted(by: \.key).map { ($0.key, $0.value) } }
    }
    private var inOrder: [(descriptor: Int32, watch: Watch)] = []
    private var polled: [pollfd] = []
    private var isRunning = true

    /// Call this before any thread starts, so that each inherits the blocked signals.
    init(clock: any HubClock) throws(Failure) {
        scheduler = Scheduler(clock: clock)
        var signals = sigset_t()
        for number in [SIGTERM, SIGINT, SIGHUP] { sigaddset(&signals, number) }
        sigprocmask(SIG_BLOCK, &signals, nil)
        signal(SIGPIPE, SIG_IGN)
        let descriptor = signalfd(-1, &signals, Int32(SFD_CLOEXEC))
        guard descriptor >= 0, worker.descriptor >= 0 else { throw Failure("Cannot set up the loop: \(OS.lastError).") }
        watch(descriptor) { [unowned self] in
            var news = signalfd_siginfo()
            _ = read(descriptor, &news, MemoryLayout<signalfd_siginfo>.size)
            if news.ssi_signo == SIGHUP, let onHangUp { onHangUp() } else { stop() }
        }
        watch(worker.descriptor, ready: worker.deliverResults)
    }

    func timer() -> HubTimer { HubTimer(scheduler) }

    func watch(
        _ descriptor: Int32, wantsToRead: @escaping () -> Bool = { true },
        wantsToWrite: @escaping () -> Bool = { false }, ready: @escaping () -> Void
    ) {
        watches[descriptor] = Watch(wantsToRead: wantsToRead, wantsToWrite: wantsToWrite, ready: ready)
    }

    func unwatch(_ descriptor: Int32) { watches[descriptor] = nil }

    /// Calls `handler` when the wall clock is set, which would otherwise go unnoticed until the next event.
    func onClockSet(_ handler: @escaping () -> Void) {
        let descriptor = timerfd_create(CLOCK_REALTIME, Int32(TFD_CLOEXEC | TFD_NONBLOCK))
        var never = itimerspec(it_interval: timespec(), it_value: timespec(tv_sec: .max, tv_nsec: 0))
        timerfd_settime(descriptor, Int32(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET), &never, nil)
        watch(descriptor) {
            _ = OS.readSome(from: descriptor)
            handler()
        }
    }

    func stop() { isRunning = false }

    /// Returns on SIGTERM, SIGINT or `stop`.
    func run(alongside other: Scheduler) {
        var deferredSince: Duration?
        while isRunning {
            let due = scheduler.nextDue.map { min($0, other.nextDue ?? $0) } ?? other.nextDue
            let hadInput = wait(until: due)
            let now = scheduler.clock.uptime
            guard isRunning, let due, due <= now else {
                deferredSince = nil
                continue
            }
            if hadInput, now < (deferredSince ?? now) + Self.longestDeferral {
                deferredSince = deferredSince ?? now
                continue
            }
            deferredSince = nil
            // One of the loop's own timers may wait for the disk, so the timers of `other` go first. Both are judged by
            // `now`.
            other.fireDue(by: now)
            scheduler.fireDue(by: now)
        }
    }

    private func wait(until due: Duration?) -> Bool {
        polled.removeAll(keepingCapacity: true)
        for (descriptor, watch) in inOrder {
            let events = (watch.wantsToRead() ? POLLIN : 0) | (watch.wantsToWrite() ? POLLOUT : 0)
            polled.append(pollfd(fd: descriptor, events: Int16(events), revents: 0))
        }
        let milliseconds = due.map { max(0, (($0 - scheduler.clock.uptime).seconds * 1000).rounded(.up)) } ?? -1
        guard poll(&polled, nfds_t(polled.count), Int32(clamping: Int(milliseconds))) > 0 else {
            return false
        }
        let start = scheduler.clock.uptime
        for descriptor in polled where descriptor.revents != 0 { watches[descriptor.fd]?.ready() }
        // Long work, such as taking in a house's devices, frees megabytes that glibc would otherwise keep.
        if scheduler.clock.uptime > start + .milliseconds(25) { malloc_trim(0) }
        return true
    }
}
