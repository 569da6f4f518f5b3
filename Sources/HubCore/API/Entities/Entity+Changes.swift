// Following an entity, for plugins that work on any.
extension Entity {
    /// An entity at one moment.
    public struct Snapshot {
        public let state: String
        public let attributes: [String: JSON]
        /// The uptimes at which its state last changed, and at which its state or its attributes did.
        public let times: (changed: Duration, updated: Duration)
        /// Where its last change came from.
        public let provenance: Provenance

        /// Whether its state is other than `unknown` and `unavailable`.
        public var isKnown: Bool { state != "unknown" && state != "unavailable" }
    }

    /// What has become of an entity.
    public final class Change {
        public let old: Snapshot
        public fileprivate(set) var new: Snapshot
        /// Whether the change is news. The first reading after a start is news only if it differs from
        /// `stateBeforeStart`, and a retained message only if it differs from a remembered state.
        public let isNews: Bool
        /// The last state known before the start, if it was remembered. Only the first reading after a start has it.
        public let stateBeforeStart: String?

        /// Whether a command or an event brought the change about, which makes it more than a first reading.
        let isDeliberate: Bool
        /// Whether those who observe all entities had been told of this one.
        fileprivate let isOfShownEntity: Bool

        /// `old`, with the state from before the start in place of `unknown`.
        public var lastKnown: Snapshot {
            Snapshot(
                state: stateBeforeStart ?? old.state, attributes: old.attributes, times: old.times,
                provenance: old.provenance)
        }

        fileprivate init(
            old: Snapshot, new: Snapshot, isNews: Bool, stateBeforeStart: String?, isDeliberate: Bool,
            isOfShownEntity: Bool
        ) {
            self.isOfShownEntity = isOfShownEntity
            self.isDeliberate = isDeliberate
            self.old = old
            self.new = new
            self.isNews = isNews
            self.stateBeforeStart = stateBeforeStart
        }
    }

    /// The entity as it is now.
    public var snapshot: Snapshot { changes.snapshot(state: state, attributes: attributes) }

    /// Calls `handler` after each change. A state and attributes that are set together are one change.
    public func observe(_ handler: @escaping (Change) -> Void) { changes.observers.append(handler) }

    /// Keeps its state across restarts, to tell whether the first reading after one is news.
    public func remember() {
        guard changes.remembered == nil, id.domain != .event else { return }
        changes.remembered = Stored(key: "hub.states.\(id)", initial: nil, store: runtime.store)
        changes.remember(snapshot)
        for source in changes.derivation?.sources ?? [] { source.remember() }
    }

    /// Tells observers that the device has reported the same state again.
    public func repeatState() { changes.noteChange(of: self, from: snapshot, isRepeat: true) }

    /// Says that the state is truly `unknown`, and not just unread, so that the first value is news.
    public func countFirstValueAsNews() { changes.hasBeenKnown = true }
}

/// Works out whether an entity's changes are news, and hands them to its observers.
final class EntityChanges {
    private(set) var times: (changed: Duration, updated: Duration)
    fileprivate var observers: [(Entity.Change) -> Void] = []
    var settledObservers: [(Entity.Change) -> Void] = []
    /// The derivations that follow this entity. `derivation` is the entity's own.
    var dependents: [ObjectIdentifier: Derivation] = [:]
    var derivation: Derivation?
    /// The entity's last known state, kept across restarts. Nil unless someone has called `remember()`.
    fileprivate var remembered: Stored<String?>?
    private var rememberedUnit: String?
    private var undelivered: Entity.Change?
    /// Whether a command is being carried out. A state that a command sets is no first reading, even if the state was
    /// unknown before, as a button's is.
    var isObeying = false
    /// Whether changes go unreported, because a reload is setting the entity up anew.
    var isMuted = false
    fileprivate var hasBeenKnown = false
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

    fileprivate func remember(_ snapshot: Entity.Snapshot) {
        guard let remembered, snapshot.isKnown else { return }
        // A measurement changes all day, and is not worth a write of its own.
        if !snapshot.state.isPlainNumber, Double(snapshot.state) == nil {
            remembered.setSoon(snapshot.state)
        } else {
            remembered.setLazily(snapshot.state)
        }
    }
}
