import FoundationEssentials
import HubCore

/// The end of a wait, which can be stored and taken up again after a restart.
final class Deadline {
    struct Saved: Codable, Equatable {
        let due: Date
        let seconds: Double
        let isDoubtful: Bool
    }

    /// How late a wait may end. This allows for a reboot or an upgrade, and later the household no longer expects it.
    private static let longOverdue: TimeInterval = 5 * 60

    private unowned let engine: Engine
    private let timer: HubTimer
    private let length: Duration
    private let lineage: Lineage
    private var due: Duration
    /// Whether the cause that began the wait was doubtful. What follows the wait inherits that.
    private var isDoubtful: Bool
    /// The stored due date. It still counts when the clock is set forward, since a Pi boots with its clock behind.
    private var restoredDate: Date?

    var saved: Saved {
        Saved(
            due: min(restoredDate ?? .distantFuture, engine.hub.now.date(atUptime: due)), seconds: length.seconds,
            isDoubtful: isDoubtful)
    }
    var remaining: Duration { max(.zero, due - engine.hub.now.uptime) }

    init(after length: Duration, engine: Engine) {
        self.engine = engine
        self.length = length
        timer = engine.hub.timer()
        lineage = Lineage(engine)
        due = engine.hub.now.uptime + length
        isDoubtful = engine.hub.cause.isDoubtful || engine.hub.cause.isOldNews
    }

    convenience init(_ saved: Saved, engine: Engine) {
        self.init(after: .seconds(saved.seconds), engine: engine)
        restoredDate = saved.due
        isDoubtful = saved.isDoubtful
    }

    /// Starts the timer. `moved` is called when the clock was set, so that the owner can store the deadline anew.
    func start(moved: @escaping () -> Void, then action: @escaping (_ isLongOverdue: Bool) -> Void) {
        func arm() {
            if let restoredDate { due = min(due, engine.hub.now.uptime(at: restoredDate, within: length)) }
            timer.start(at: due) { [self] in
                guard restoredDate == nil || engine.isSettled else {
                    engine.whenSettled[ObjectIdentifier(self)] = arm
                    return
                }
                cancel()
                let lateness = restoredDate.map(engine.hub.now.date.timeIntervalSince) ?? 0
                engine.hub.cause.isDoubtful = isDoubtful || lateness > 1
                if restoredDate != nil { engine.hub.clock.relyOnTimeOfDay() }
                lineage.carryOver(after: length)
                action(lateness > Self.longOverdue)
            }
        }
        arm()
        engine.onClockStep[ObjectIdentifier(self)] = {
            arm()
            moved()
        }
    }

    func cancel() {
        timer.cancel()
        engine.onClockStep[ObjectIdentifier(self)] = nil
        engine.whenSettled[ObjectIdentifier(self)] = nil
    }
}
