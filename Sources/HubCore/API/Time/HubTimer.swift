/// A timer on the monotonic clock. It holds one pending action at most, so a stale one can never fire.
public final class HubTimer {
    private unowned let scheduler: Scheduler
    private let owner: String?
    private var ticket: Scheduler.Ticket?
    private var generation = 0

    init(_ scheduler: Scheduler, owner: String? = nil) {
        self.scheduler = scheduler
        self.owner = owner
    }

    /// Runs `action` once after `delay`, in place of whatever was pending.
    public func start(after delay: Duration, _ action: @escaping () -> Void) {
        start(at: scheduler.clock.uptime + delay, action)
    }

    /// Runs `action` once at an uptime, in place of whatever was pending. With nil it only cancels.
    public func start(at uptime: Duration?, _ action: @escaping () -> Void) {
        cancel()
        // The generation is checked because a step of the clock may set the timer anew after the scheduler has taken
        // its action, but before that action runs.
        ticket = uptime.map {
            scheduler.add(at: $0) { [self, mine = generation] in
                guard generation == mine else { return }
                owner.map(scheduler.noteOwner)
                action()
            }
        }
    }

    /// Forgets the pending action, if there is one.
    public func cancel() {
        if let ticket { scheduler.remove(ticket) }
        ticket = nil
        generation += 1
    }
}
