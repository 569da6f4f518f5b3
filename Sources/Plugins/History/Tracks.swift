import Glibc
import HubCore

/// The changes of state that the loop has noted, and has not yet handed to the recorder.
final class Tracks {
    private static let (mostChanges, mostChangesOfOne) = (100_000, 2000)

    private struct Note {
        let entity: Entity
        let uptime: Duration
        let state: String
    }

    /// One entity's changes since the last write.
    private final class Track {
        let isKept: Bool
        /// Until its first reading an entity is `unknown` or `unavailable`, which says nothing of the house.
        var hasBeenKnown = false
        var changes: [(uptime: Duration, state: String?)] = []
        var unit: String?

        init(isKept: Bool) { self.isKept = isKept }
    }

    private let hub: Context
    private let excluded: [String]
    private var tracks: [EntityID: Track] = [:]
    /// The changes that are not in their tracks yet. Sorting many into those at once costs far less than each alone.
    private var unsorted: [Note] = []
    private var newUnits: [(id: EntityID, uptime: Duration, unit: String)] = []
    private var waiting = 0

    init(excluding excluded: [String], hub: Context) {
        self.excluded = excluded
        self.hub = hub
    }

    // MARK: Noting

    func noteArrival(of entity: Entity) {
        noteAll(of: entity)
        guard let track = tracks[entity.id], track.isKept, let unit = entity.unit,
            exchange(&track.unit, with: unit) != unit
        else { return }
        newUnits.append((entity.id, hub.now.uptime, unit))
    }

    func noteChange(of entity: Entity, _ change: Entity.Change) {
        if entity.id.domain != .sensor { noteAttributes(of: entity.id, from: change.old, to: change.new) }
        guard change.old.state != change.new.state else { return }
        unsorted.append(Note(entity: entity, uptime: change.new.times.changed, state: entity.shown(change.new.state)))
        if unsorted.count >= 200 { sortChanges() }
    }

    func noteRemoval(of entity: Entity) { for id in entity.id.withKeptAttributes { note(nil, of: id) } }

    func noteAll(of entity: Entity) {
        note(entity.shown(entity.state), of: entity.id)
        noteAttributes(of: entity.id, from: nil, to: entity.snapshot)
    }

    func forget(_ id: EntityID) { tracks[id] = nil }

    /// Notes a change of state. `state` is nil once the entity is gone.
    private func note(_ state: String?, of id: EntityID) {
        sortChanges()
        add(state, of: id, at: hub.now.uptime)
    }

    private func noteAttributes(of id: EntityID, from old: Entity.Snapshot?, to new: Entity.Snapshot) {
        for name in id.keptAttributes where old?.attributes[name] != new.attributes[name] {
            add(
                new.attributes[name]?.number.map { JSON.number($0).text }, of: id.series(of: name),
                at: new.times.updated)
        }
    }

    private func sortChanges() {
        for note in unsorted { add(note.state, of: note.entity.id, at: note.uptime) }
        unsorted.removeAll(keepingCapacity: true)
    }

    private func add(_ state: String?, of id: EntityID, at uptime: Duration) {
        // An entity that a reload has renamed is removed after that, and must not end a history under its old id.
        guard state != nil || tracks[id] != nil else { return }
        let track = tracks[id] ?? addTrack(for: id)
        guard track.isKept, track.hasBeenKnown || state != nil && state != "unknown" && state != "unavailable" else {
            return
        }
        track.hasBeenKnown = true
        if track.changes.count >= Self.mostChangesOfOne || waiting >= Self.mostChanges, track.changes.popLast() != nil {
            waiting -= 1
            hub.complain(
                "States change too often for the history, so it leaves some out. Add the busiest entities to history.exclude."
            )
        }
        track.changes.append((uptime, state))
        waiting += 1
    }

    private func addTrack(for id: EntityID) -> Track {
        let isSecret = Privacy.isNamedLikeAPlace(id) || hub.entities[id]?.isSecret == true
        let track = Track(
            isKept: !isSecret && !excluded.contains { fnmatch($0, String(id.description.prefix { $0 != ":" }), 0) == 0 }
        )
        tracks[id] = track
        return track
    }

    // MARK: Handing over

    /// Whether no entity has been noted yet.
    var isEmpty: Bool { tracks.isEmpty && unsorted.isEmpty }

    /// Whether any change waits to be written.
    func hasChanges() -> Bool {
        sortChanges()
        return waiting > 0
    }

    func takeBatch() -> Batch {
        sortChanges()
        var changes: [String: [Point]] = [:]
        for (id, track) in tracks where !track.changes.isEmpty {
            changes[id.description] = points(of: track)
            track.changes = []
        }
        waiting = 0
        defer { newUnits = [] }
        return Batch(changes: changes, until: hub.now.date.milliseconds, units: unitChanges)
    }

    /// Returns what has been noted of one of an entity's series, or nil if no history is kept of it.
    func unwritten(of series: EntityID, entity: EntityID) -> (points: [Point], units: [Point])? {
        sortChanges()
        let track = tracks[series]
        guard (track ?? tracks[entity])?.isKept != false, hub.entities[entity]?.isSecret != true else { return nil }
        return (track.map(points) ?? [], unitChanges.filter { $0.entity == "\(series)" }.map(\.point))
    }

    private var unitChanges: [(entity: String, point: Point)] {
        let now = hub.now
        return newUnits.map {
            ($0.id.description, Point(time: now.date(atUptime: $0.uptime).milliseconds, state: $0.unit))
        }
    }

    private func points(of track: Track) -> [Point] {
        let now = hub.now
        return track.changes.map {
            Point(time: now.date(atUptime: $0.uptime).milliseconds, state: $0.state.map(Privacy.keepable))
        }
    }
}
