import FoundationEssentials
import HubCore
import Services
import Templates

/// What a template looked at when it was last rendered, so that it is rendered again when that changes.
final class Reads {
    /// Called when the time alone may have changed the result.
    var onTime: () -> Void = {}
    /// Called with all the entities that the template now depends on. The watch is cancelled when they change again.
    var onNewEntities: ([Entity], Watch) -> Void = { _, _ in }

    private unowned let engine: Engine
    private var known: World.Reads?
    private var listening: Watch?
    private lazy var retry = engine.hub.timer()

    var includesTime: Bool { known?.time == true }

    init(for watch: Watch) {
        engine = watch.engine
        watch.onCancel { [self] in
            listening?.cancel()
            retry.cancel()
            onTime = {}
            onNewEntities = { _, _ in }
        }
    }

    func note<Outcome>(during work: () -> Outcome) -> Outcome {
        let (outcome, reads) = engine.world.reads(during: work)
        // A template that was cut off may not have looked at anything. It is retried in an event with a fresh budget.
        guard !engine.isOverBudget else {
            retry.start(after: .seconds(1)) { [self] in onTime() }
            return outcome
        }
        guard exchange(&known, with: reads) != reads else { return outcome }
        let watch = Watch(engine)
        exchange(&listening, with: watch)?.cancel()
        let entities = reads.entities.sorted().compactMap { EntityID($0).flatMap(engine.hub.entities.expect) }
        onNewEntities(entities, watch)
        if reads.members || entities.count < reads.entities.count { lookAgainAtNewMembers(for: watch) }
        if reads.time { Schedule(for: watch, isDaily: false, next: Date.nextMinute) { [self] in onTime() } }
        return outcome
    }

    /// A reload or a gateway may bring an entity that the template has asked for in vain, or one more of those it goes through.
    private func lookAgainAtNewMembers(for watch: Watch) {
        let key = ObjectIdentifier(watch)
        engine.onNewMembers[key] = { [self] in
            known = nil
            onTime()
        }
        watch.onCancel { [unowned engine] in engine.onNewMembers[key] = nil }
    }
}
