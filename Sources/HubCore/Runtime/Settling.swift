/// Carries changes of entities to all that is derived from them, in the order of dependency, and only then tells the
/// observers.
final class Settling {
    /// An entity that is due more often than this in one pass follows itself through others.
    private static let mostUpdates = 10

    private struct Entry {
        let entity: Entity
        let change: Entity.Change
        let cause: Cause
    }

    private unowned let runtime: Hub
    private var changes: [Entry] = []
    private var isUnderWay = false

    init(_ runtime: Hub) { self.runtime = runtime }

    func add(_ change: Entity.Change, of entity: Entity) {
        changes.append(Entry(entity: entity, change: change, cause: runtime.bus.cause))
    }

    func settle() {
        guard !changes.isEmpty, !isUnderWay else { return }
        isUnderWay = true
        let outer = runtime.bus.cause
        Commands(runtime: runtime).acting(for: nil) {
            updateDerived()
            for entry in exchange(&changes, with: []) {
                runtime.bus.cause = entry.cause.leading(to: entry.change)
                runtime.bus.cause.depth += 1
                for observer in entry.entity.changes.settledObservers { observer(entry.change) }
            }
        }
        runtime.bus.cause = outer
        isUnderWay = false
    }

    private func updateDerived() {
        var dueByRank: [Int: [Derivation]] = [:]
        var updates: [ObjectIdentifier: Int] = [:]
        var seen = 0
        while true {
            for entry in changes[seen...] {
                entry.entity.changes.close(entry.change)
                for derivation in entry.entity.changes.dependents.values {
                    if derivation.pendingCause == nil { dueByRank[derivation.rank, default: []].append(derivation) }
                    derivation.pendingCause = entry.cause.leading(to: entry.change).joined(
                        with: derivation.pendingCause)
                }
            }
            seen = changes.count
            guard !dueByRank.isEmpty, let due = dueByRank.keys.min().flatMap({ dueByRank.removeValue(forKey: $0) })
            else { return }
            // The order within a rank is arbitrary, but must be the same on each run.
            for derivation in due.sorted(by: \.entity.id.description) {
                runtime.bus.cause = exchange(&derivation.pendingCause, with: nil) ?? runtime.bus.cause
                updates[ObjectIdentifier(derivation), default: 0] += 1
                if updates[ObjectIdentifier(derivation), default: 0] <= Self.mostUpdates {
                    derivation.update()
                } else {
                    runtime.log.complain(
                        "\(derivation.entity.id) keeps changing, since it follows itself through others.")
                }
            }
        }
    }
}

extension Cause {
    /// A change to or from an unknown state only tells what the hub can see, and not that anything has happened.
    func leading(to change: Entity.Change) -> Cause {
        var cause = self
        cause.provenance = change.new.provenance
        if change.isNews, cause.isOldNews {
            cause.isOldNews = false
            cause.isDoubtful = true
        }
        if !change.new.isKnown || !change.old.isKnown && !change.isDeliberate { cause.isDoubtful = true }
        return cause
    }

    /// What follows from two causes is as doubtful as either, and is news if either is.
    fileprivate func joined(with other: Cause?) -> Cause {
        guard let other else { return self }
        var cause = other.chain.count > chain.count ? other : self
        cause.isOldNews = isOldNews && other.isOldNews
        cause.isDoubtful = isDoubtful || other.isDoubtful || isOldNews != other.isOldNews
        cause.depth = max(depth, other.depth)
        return cause
    }
}
