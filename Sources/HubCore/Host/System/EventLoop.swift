import CLinux
import Glibc

/// Sleeps until a descriptor or a timer needs attention.
final class EventLoop {
    struct Interest: OptionSet {
        let rawValue: UInt32

        static let reading = Interest(rawValue: EPOLLIN.rawValue)
        static let writing = Interest(rawValue: EPOLLOUT.rawValue)
        /// The watcher has work left, and is called in the next round whatever its descriptor does.
        static let goingOn = Interest(rawValue: 1 << 27)
    }

    private final class Watch {
        let descriptor: Int32
        let owner: String
        /// What the watcher waits for, or nil if that is always input.
        var interest: (() -> Interest)?
        let ready: () -> Void
        var registered = Interest.reading
        var isAttendedForNow = false
        var isDue = false

        init(_ descriptor: Int32, owner: String, interest: (() -> Interest)?, ready: @escaping () -> Void) {
            self.descriptor = descriptor
            self.owner = owner
            self.interest = interest
            self.ready = ready
        }
    }

    /// Waiting input is read before a timer fires, since it may be the news that makes a pulse wrong.
    /// This bounds how long a flood can put timers off.
    private static let longestDeferral = Duration.milliseconds(10)

    let worker = Worker()
    let meter: TurnMeter
    var onHangUp: (() -> Void)?
    private let scheduler: Scheduler
    private let poller = epoll_create1(Int32(EPOLL_CLOEXEC))
    /// The watches, each at the index of its descriptor.
    private var watches: [Watch?] = []
    private var changeable: [Watch] = []
    private var events = [epoll_event](repeating: epoll_event(), count: 64)
    private var due: [Watch] = []
    /// Parts of long work, of which each round does one.
    private var parts: ArraySlice<() -> Void> = []
    private var isRunning = true

    /// How long the work in hand has held the loop.
    var stretch: Duration { scheduler.clock.uptime - meter.start }

    /// Call this before any thread starts, so that each inherits the blocked signals.
    init(clock: any HubClock, log: Log) throws(Failure) {
        scheduler = Scheduler(clock: clock)
        meter = TurnMeter(clock: clock, log: log)
        var signals = sigset_t()
        for number in [SIGTERM, SIGINT, SIGHUP] { sigaddset(&signals, number) }
        sigprocmask(SIG_BLOCK, &signals, nil)
        signal(SIGPIPE, SIG_IGN)
        let descriptor = signalfd(-1, &signals, Int32(SFD_CLOEXEC))
        guard descriptor >= 0, worker.descriptor >= 0, poller >= 0 else {
            throw Failure("Cannot set up the loop: \(OS.lastError).")
        }
        watch(descriptor, for: "a signal") { [unowned self] in
            var news = signalfd_siginfo()
            _ = read(descriptor, &news, MemoryLayout<signalfd_siginfo>.size)
            if news.ssi_signo == SIGHUP, let onHangUp { onHangUp() } else { stop() }
        }
        watch(worker.descriptor, for: "a thread") { [unowned self] in
            worker.deliverResults()
            // Work on a thread, such as the history's write or a long answer, leaves free memory behind unseen.
            meter.isTrimDue = true
        }
    }

    func timer() -> HubTimer { HubTimer(scheduler) }

    /// `owner` names the watcher in the log, if it holds the loop for long.
    func watch(_ descriptor: Int32, for owner: String, interest: (() -> Interest)? = nil, ready: @escaping () -> Void) {
        guard descriptor >= 0 else { return }
        unwatch(descriptor)
        let watch = Watch(descriptor, owner: owner, interest: interest, ready: ready)
        // epoll takes no plain file, since such a file is always ready.
        if !register(watch, EPOLL_CTL_ADD) { watch.interest = { .goingOn } }
        watches += repeatElement(nil, count: max(0, Int(descriptor) + 1 - watches.count))
        watches[Int(descriptor)] = watch
        if watch.interest != nil { changeable.append(watch) }
    }

    /// Asks `interest` before each round for what the descriptor is watched, until that is input alone again.
    func attend(to descriptor: Int32, interest: @escaping () -> Interest) {
        guard let watch = watches[Int(descriptor)], watch.interest == nil else { return }
        watch.interest = interest
        watch.isAttendedForNow = true
        changeable.append(watch)
    }

    func unwatch(_ descriptor: Int32) {
        guard watches.indices.contains(Int(descriptor)), let watch = exchange(&watches[Int(descriptor)], with: nil)
        else { return }
        watch.isDue = false
        changeable.removeAll { $0 === watch }
        epoll_ctl(poller, EPOLL_CTL_DEL, descriptor, nil)
    }

    /// Runs a part of some long work in a later round, after the input that is waiting by then.
    func later(_ part: @escaping () -> Void) { parts.append(part) }

    /// Calls `handler` when the wall clock is set, which would otherwise go unnoticed until the next event.
    func onClockSet(_ handler: @escaping () -> Void) {
        let descriptor = timerfd_create(CLOCK_REALTIME, Int32(TFD_CLOEXEC | TFD_NONBLOCK))
        var never = itimerspec(it_interval: timespec(), it_value: timespec(tv_sec: .max, tv_nsec: 0))
        timerfd_settime(descriptor, Int32(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET), &never, nil)
        watch(descriptor, for: "the clock") {
            _ = OS.readSome(from: descriptor)
            handler()
        }
    }

    func stop() { isRunning = false }

    /// Returns on SIGTERM, SIGINT or `stop`.
    func run(alongside other: Scheduler) {
        var deferredSince: Duration?
        other.noteOwner = { [meter] in meter.work = .timer($0) }
        meter.begin()
        while isRunning {
            let next = scheduler.nextDue.map { min($0, other.nextDue ?? $0) } ?? other.nextDue
            let hadInput = handleInput(waitingUntil: next)
            let now = meter.start
            let isTimerDue = isRunning && next.map { $0 <= now } == true
            deferredSince = isTimerDue && hadInput ? deferredSince ?? now : nil
            if isTimerDue, deferredSince.map({ now >= $0 + Self.longestDeferral }) ?? true {
                deferredSince = nil
                // One of the loop's own timers may wait for the disk, so the timers of `other` go first. Both are
                // judged by `now`.
                meter.measure(.timer("the hub")) {
                    other.fireDue(by: now) { stretch < Self.longestDeferral }
                    scheduler.fireDue(by: now)
                }
            }
            if isRunning, let part = parts.popFirst() {
                if parts.isEmpty { parts = [] }
                meter.measure(.other("long work"), part)
            }
        }
    }

    private func handleInput(waitingUntil next: Duration?) -> Bool {
        for watch in changeable {
            let interest = watch.interest?() ?? .reading
            if interest.contains(.goingOn) { markDue(watch) }
            let wanted = interest.subtracting(.goingOn)
            if exchange(&watch.registered, with: wanted) != wanted { register(watch, EPOLL_CTL_MOD) }
            guard watch.isAttendedForNow, interest == .reading else { continue }
            watch.interest = nil
            changeable.removeAll { $0 === watch }
        }
        let mayRest = due.isEmpty && parts.isEmpty && next.map { $0 > meter.start } != false
        if mayRest { meter.rest() }
        let milliseconds =
            mayRest ? next.map { max(0, Int((($0 - meter.start).seconds * 1000).rounded(.up))) } ?? -1 : 0
        let count = epoll_wait(poller, &events, Int32(events.count), Int32(clamping: milliseconds))
        meter.begin()
        if count == 1, due.isEmpty, let watch = watches[Int(events[0].data.fd)] {
            meter.measure(.input(watch.owner), watch.ready)
            return true
        }
        for event in events.prefix(max(0, Int(count))) { watches[Int(event.data.fd)].map(markDue) }
        guard !due.isEmpty else { return false }
        for watch in due where exchange(&watch.isDue, with: false) { meter.measure(.input(watch.owner), watch.ready) }
        due.removeAll(keepingCapacity: true)
        return true
    }

    private func markDue(_ watch: Watch) { if !exchange(&watch.isDue, with: true) { due.append(watch) } }

    @discardableResult
    private func register(_ watch: Watch, _ operation: Int32) -> Bool {
        var event = epoll_event(events: watch.registered.rawValue, data: epoll_data_t(fd: watch.descriptor))
        return epoll_ctl(poller, operation, watch.descriptor, &event) == 0
    }
}
