import FoundationEssentials
import HubCore

/// Calls back at times on the wall clock.
final class Schedule {
    /// If the clock is set past a scheduled time by no more than this, that time still fires.
    private static let grace: TimeInterval = 60
    /// Setting the clock back by up to this does not repeat a daily time.
    private static let memory: TimeInterval = 12 * 3600

    private let hub: Context
    private let timer: HubTimer
    private let isDaily: Bool
    private let next: (Date) -> Date?
    private let action: () -> Void
    private var target: Date?
    private(set) var fired = Date.distantPast

    /// `next` gives the first time after a date.
    @discardableResult
    init(for watch: Watch, isDaily: Bool, next: @escaping (Date) -> Date?, action: @escaping () -> Void) {
        hub = watch.engine.hub
        self.isDaily = isDaily
        self.next = next
        self.action = action
        timer = hub.timer()
        watch.engine.onClockStep[ObjectIdentifier(self)] = { [self] in
            let missedBy = target.map(hub.now.date.timeIntervalSince) ?? -1
            if (0...Self.grace).contains(missedBy) { arm(for: target) } else { plan() }
        }
        watch.onCancel { [self, unowned engine = watch.engine] in
            timer.cancel()
            engine.onClockStep[ObjectIdentifier(self)] = nil
        }
        plan()
    }

    func plan() {
        let now = hub.now.date
        arm(for: next(fired.timeIntervalSince(now) < (isDaily ? Self.memory : 1) ? max(now, fired) : now))
    }

    /// A time that has just come fires first, and the next is planned then.
    func planUnlessDue() { if target.map({ $0 > hub.now.date }) != false { plan() } }

    private func arm(for date: Date?) {
        target = date
        // The timer waits a millisecond more, so that the clock does not read 06:59:59.999 at seven.
        timer.start(at: date.map { hub.now.uptime + .seconds(max(0, $0.timeIntervalSince(hub.now.date)) + 0.001) }) {
            [self] in
            fired = date ?? fired
            plan()
            hub.clock.relyOnTimeOfDay()
            action()
        }
    }
}
