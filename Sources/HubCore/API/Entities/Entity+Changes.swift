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
        public internal(set) var new: Snapshot
        /// Whether the change is news. The first reading after a start is news only if it differs from
        /// `stateBeforeStart`, and a retained message only if it differs from a remembered state.
        public let isNews: Bool
        /// The last state known before the start, if it was remembered. Only the first reading after a start has it.
        public let stateBeforeStart: String?

        /// Whether a command or an event brought the change about, which makes it more than a first reading.
        let isDeliberate: Bool
        /// Whether those who observe all entities had been told of this one.
        let isOfShownEntity: Bool

        /// `old`, with the state from before the start in place of `unknown`.
        public var lastKnown: Snapshot {
            Snapshot(
                state: stateBeforeStart ?? old.state, attributes: old.attributes, times: old.times,
                provenance: old.provenance)
        }

        init(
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
