/// Works out whether an entity's changes are news, and hands them to its observers.
final class EntityChanges {
    private(set) var times: (changed: Duration, updated: Duration)
    var observers: [(Entity.Change) -> Void] = []
    var settledObservers: [(Entity.Change) -> Void] = []
    /// The derivations that follow this entity. `derivation` is the entity's own.
    var dependents: [ObjectIdentifier: Derivation] = [:]
    var derivation: Derivation?
    /// The entity's last known state, kept across restarts. Nil unless someone has called `remember()`.
    var remembered: Stored<String?>?
    private var rememberedUnit: String?
    private var undelivered: Entity.Change?
    /// Whether a command is being carried out. A state that a command sets is no first reading, even if the state was
    /// unknown before, as a button's is.
    var isObeying = false
    /// Whether changes go unreported, because a reload is setting the entity up anew.
    var isMuted = false
    var hasBeenKnown = false
    private var provenance = Provenance.unknown
    private var lastCommand: LastCommand?

    /// Home Assistant takes what an entity does within five seconds of a command as the effect of that command.
    private final class LastCommand {
        let provenance: Provenance
        let ends: Duration

        init(_ provenance: Provenance, at uptime: Duration) {
            self.provenance = provenance
            ends = uptime + .seconds(5)
        }
    }

    var isRemembered: Bool { remembered != nil }

    init(at uptime: Duration) { times = (uptime, uptime) }

    func snapshot(state: String, attributes: [String: JSON]) -> Entity.Snapshot {
        Entity.Snapshot(state: state, attributes: attributes, times: times, provenance: provenance)
    }

    func noteCommand(_ provenance: Provenance, at uptime: Duration) {
        lastCommand = LastCommand(provenance, at: uptime)
    }

    func noteChange(of entity: Entity, from old: Entity.Snapshot, isRepeat: Bool = false) {
        guard !isMuted else { return }
        let runtime = entity.runtime
        let state = entity.state
        let isEvent = entity.id.domain == .event
        let now = runtime.surroundings.clock.uptime
        times = (old.state == state && !isRepeat ? times.changed : now, now)
        if derivation != nil, !isObeying, runtime.bus.cause.provenance.id != 0 {
            provenance = runtime.bus.cause.provenance
        } else if let lastCommand, now <= lastCommand.ends {
            provenance = lastCommand.provenance
        } else {
            provenance = runtime.newProvenance()
        }
        let new = entity.snapshot
        if remembered != nil, new.isKnown, entity.unit != rememberedUnit { followUnit(of: entity) }
        let before = !hasBeenKnown && new.isKnown ? remembered?.value : nil
        let isNews =
            (hasBeenKnown || isObeying || isEvent && entity.presence == .shown || before ?? state != state)
            && (!runtime.bus.cause.isOldNews
                || entity.hasLateNews && new.isKnown && remembered?.value ?? state != state)
        hasBeenKnown = entity.isPresent && (hasBeenKnown || new.isKnown)
        remember(new)
        let isShown = entity.presence == .shown
        let needsSettling = !dependents.isEmpty || !settledObservers.isEmpty
        guard runtime.isRunning, needsSettling || !observers.isEmpty || isShown && !runtime.registry.onChange.isEmpty
        else { return }
        if let change = undelivered, before == nil, old.state == state || change.old.state == change.new.state {
            change.new = new
            return
        }
        let change = Entity.Change(
            old: old, new: new, isNews: isNews, stateBeforeStart: before, isDeliberate: isEvent || isObeying,
            isOfShownEntity: isShown)
        guard runtime.bus.enqueue(change, of: entity) else { return }
        undelivered = change
        if needsSettling { runtime.settling.add(change, of: entity) }
    }

    func tell(_ change: Entity.Change, of entity: Entity) {
        let runtime = entity.runtime
        runtime.settling.settle()
        close(change)
        runtime.bus.cause = runtime.bus.cause.leading(to: change)
        for observer in observers { observer(change) }
        guard change.isOfShownEntity else { return }
        for observer in runtime.registry.onChange where entity.isPresent { observer(entity, change) }
    }

    /// Stops merging further changes into this one, since an observer has heard of it.
    func close(_ change: Entity.Change) { if undelivered === change { undelivered = nil } }

    /// Converts the remembered state when the unit has changed, since the same warmth in another unit is no news.
    private func followUnit(of entity: Entity) {
        let stored = Stored<String?>(key: "hub.units.\(entity.id)", initial: nil, store: entity.runtime.store)
        if let old = stored.value, old != entity.unit, let state = remembered?.value {
            remembered?.setSoon(UnitConversion(from: old, to: entity.unit ?? "")?(state: state))
        }
        stored.setLazily(entity.unit)
        rememberedUnit = entity.unit
    }

    func remember(_ snapshot: Entity.Snapshot) {
        guard let remembered, snapshot.isKnown else { return }
        // A measurement changes all day, and is not worth a write of its own.
        if !snapshot.state.isPlainNumber, Double(snapshot.state) == nil {
            remembered.setSoon(snapshot.state)
        } else {
            remembered.setLazily(snapshot.state)
        }
    }
}
