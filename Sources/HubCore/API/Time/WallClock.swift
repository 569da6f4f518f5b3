/// Whether the time of day can be trusted. A Pi has no battery clock, and wakes at the time at which it lost power.
///
///     hub.clock.relyOnTimeOfDay()
///     if LocalTime.weekTime(hub.now.date).minute < 6 * 60 { … }
public struct WallClock {
    unowned let runtime: Hub
    let lifetime: Lifetime?

    /// No time server has set the clock since the boot, so it may be hours behind.
    public var isUnset: Bool { runtime.boot.isClockUnset }

    /// The clock is unset, and the machine has only just booted, so a time server may be about to answer.
    public var awaitsTimeServer: Bool { runtime.boot.awaitsTimeServer }

    /// Makes the cause of what follows doubtful if the clock is unset. Call this where the time of day decides
    /// something.
    public func relyOnTimeOfDay() { if isUnset { runtime.bus.cause.isDoubtful = true } }

    /// Does what ``relyOnTimeOfDay()`` does if the entity, or one that it is worked out from, follows the clock.
    public func rely(on entity: Entity) {
        guard entity.isFromClock || entity.changes.derivation != nil, isUnset else { return }
        var waiting = [entity]
        var seen = Set([entity.id])
        while let next = waiting.popLast() {
            if next.isFromClock { return relyOnTimeOfDay() }
            waiting += next.changes.derivation?.sources.filter { seen.insert($0.id).inserted } ?? []
        }
    }

    /// Calls `handler` after the wall clock was set, so that stored and published dates can follow.
    public func onStep(_ handler: @escaping () -> Void) {
        runtime.hooks.clockStep.append((lifetime, handler))
        lifetime?.onEnd { [unowned runtime, weak lifetime] in
            runtime.hooks.clockStep.removeAll { $0.owner === lifetime }
        }
    }
}
