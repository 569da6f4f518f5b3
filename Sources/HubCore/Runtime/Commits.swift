/// Decides when the store is written, and holds back what must not happen before that.
///
/// A sync can take an SD card a second. So a live hub first handles the input that is already waiting, and then
/// commits all of it together.
final class Commits {
    /// How long a change that is wanted `soon` waits for another commit to take it along.
    private static let soon = Duration.seconds(2)
    /// The longest that a slow commit puts off the next.
    private static let longestPause = Duration.seconds(1)

    var outbox: [Message] = []
    var actions: [(cause: Cause, run: () -> Void)] = []
    /// Whether the commit must not wait for further input, because the outbox holds a pulse or someone awaits an
    /// answer.
    var isPressing = false

    private let store: Store
    private let log: Log
    private let clock: any HubClock
    /// The timer that ends a burst. It is one of the loop's own, which fire once the waiting input has been read. It is
    /// nil in virtual time.
    private let burstEnd: HubTimer?
    private let soonTimer: HubTimer
    private var isGathering = false
    private var isWaitingForSoon = false
    private var restsUntil = Duration.zero

    init(store: Store, scheduler: Scheduler, surroundings: Surroundings) {
        self.store = store
        (log, clock) = (surroundings.log, surroundings.clock)
        burstEnd = surroundings.loop?.timer()
        soonTimer = HubTimer(scheduler)
    }

    /// Returns true if the commit is put off. `finish` is then called when the burst is over.
    func putOff(until finish: @autoclosure () -> () -> Void) -> Bool {
        guard let burstEnd, !isPressing, isGathering || store.needsCommit else { return false }
        if !exchange(&isGathering, with: true) { burstEnd.start(at: max(restsUntil, clock.uptime), finish()) }
        return true
    }

    func commit() {
        if exchange(&isGathering, with: false) { burstEnd?.cancel() }
        isPressing = false
        if store.needsCommit {
            let start = clock.uptime
            // The house must stay safe when the disk is full, so a failed commit stops nothing.
            do { try store.commit() } catch { log.complain(about: "store", "\(error) A restart would lose changes.") }
            // However slow the disk, the loop keeps half its time for input.
            restsUntil = clock.uptime + min(clock.uptime - start, Self.longestPause)
        }
        guard store.needsCommitSoon, !exchange(&isWaitingForSoon, with: true) else { return }
        soonTimer.start(after: Self.soon) { [unowned self] in
            isWaitingForSoon = false
            if store.needsCommitSoon { store.includeLazyChanges() }
        }
    }
}
