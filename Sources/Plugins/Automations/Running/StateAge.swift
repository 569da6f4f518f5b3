import FoundationEssentials
import HubCore

/// How long an entity has been in its state, across restarts and outages, for the `for` of a condition.
final class StateAge {
    struct Saved: Codable, Equatable {
        let state: String
        let since: Date
    }

    private let entity: Entity
    private unowned let engine: Engine
    private var known: (state: String, since: Duration)?

    var age: Duration {
        engine.hub.now.uptime
            - (known.flatMap { $0.state == entity.state ? $0.since : nil } ?? entity.snapshot.times.changed)
    }

    init(_ entity: Entity, engine: Engine) {
        self.entity = entity
        self.engine = engine
        let now = engine.hub.now
        known = engine.changedAt.rows["\(entity.id)"].map {
            ($0.state, now.uptime - .seconds(max(0, now.date.timeIntervalSince($0.since))))
        }
        engine.hub.onStart { [self] in engine.hub.afterCommit { self.take(entity.snapshot, isNews: false) } }
        engine.hub.onStart { [self] in if entity.isSecret { save() } }
        engine.hub.clock.onStep(save)
        entity.observe { [self] in if $0.old.state != $0.new.state { take($0.new, isNews: $0.isNews) } }
    }

    private func take(_ snapshot: Entity.Snapshot, isNews: Bool) {
        guard snapshot.isKnown, isNews || snapshot.state != known?.state else { return }
        known = (snapshot.state, snapshot.times.changed)
        save()
    }

    private func save() {
        let saved = known.map { Saved(state: $0, since: engine.hub.now.date(atUptime: $1)) }
        // A code must not lie in the database in the clear, so its age counts anew after a restart.
        engine.changedAt.force(entity.isSecret ? nil : saved, as: "\(entity.id)")
    }
}
