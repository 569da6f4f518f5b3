/// How an entity is worked out from others, as a group or a template is.
///
///     let derivation = total.derive { total.state = "\(rooms.count { $0.state == "on" })" }
///     derivation.follow(rooms)
///
/// After a change the hub updates each derived entity once, after all those that it follows.
public final class Derivation {
    /// The cap on `rank`. Without it, the ranks of entities that follow each other in a circle would rise without end.
    private static let highestRank = 200

    let entity: Entity
    let update: () -> Void
    /// The rank is above that of each derivation that this one follows, so updating in rank order needs one pass.
    private(set) var rank = 0
    /// What led to the changes that the derivation has not seen yet. Nil while it is up to date.
    var pendingCause: Cause?
    private(set) var sources: [Entity] = []

    fileprivate init(of entity: Entity, update: @escaping () -> Void) {
        self.entity = entity
        self.update = update
    }

    /// Makes these the entities on whose changes it is updated. With none it is never updated again.
    public func follow(_ entities: [Entity]) {
        for source in sources { source.changes.dependents[ObjectIdentifier(self)] = nil }
        sources = entities.filter { $0 !== entity }
        for source in sources { source.changes.dependents[ObjectIdentifier(self)] = self }
        if entity.changes.isRemembered { for source in sources { source.remember() } }
        raise(above: sources.compactMap(\.changes.derivation?.rank).max() ?? 0)
    }

    private func raise(above other: Int) {
        guard rank <= other, other < Self.highestRank else { return }
        rank = other + 1
        for dependent in entity.changes.dependents.values { dependent.raise(above: rank) }
    }
}

extension Entity {
    /// Has `update` work out the entity whenever one that the result follows has changed.
    public func derive(with update: @escaping () -> Void) -> Derivation {
        let derivation = Derivation(of: self, update: update)
        changes.derivation?.follow([])
        changes.derivation = derivation
        onRemove { [changes] in
            derivation.follow([])
            changes.derivation = nil
        }
        return derivation
    }

    /// Whether the entity is worked out from others.
    public var isDerived: Bool { changes.derivation != nil }

    /// Has all that follows the entity worked out again, although its state is the same. A group must learn at once
    /// that a member reaches a door, and an integral that its source has been read again.
    public func updateDependents() {
        guard runtime.isRunning else { return }
        for derivation in changes.dependents.values.sorted(by: \.entity.id.description) {
            runtime.bus.enqueue(about: id.description) {
                if derivation.entity.changes.derivation === derivation { derivation.update() }
            }
        }
    }

    /// Like ``observe(_:)``, but also heard in ``Entities/settle()``, and so in the middle of another handler.
    ///
    /// Have `handler` only take note of the change.
    public func observeOnceSettled(_ handler: @escaping (Change) -> Void) { changes.settledObservers.append(handler) }
}

extension Entities {
    /// Brings the derived entities up to date at once. Otherwise that waits until the handler in hand has returned.
    public func settle() { runtime.settling.settle() }
}
