import HubCore

/// The changes of about a minute, by entity.
struct Batch {
    let changes: [String: [Point]]
    /// The time until which the hub was running. It is nil for renames, which may come before the clock is right.
    let until: Int?
    /// The new ids of entities by their old ones. The renames are applied before the changes.
    var renames: [String: String] = [:]
    /// The units that entities have from some moment on, each as the state of a point.
    var units: [(entity: String, point: Point)] = []

    var count: Int { changes.values.reduce(0) { $0 + $1.count } }
    /// About what the changes take in the file.
    var bytes: Int { changes.values.joined().reduce(0) { $0 + 24 + ($1.state?.utf8.count ?? 0) } }
}

extension Batch {
    /// Keeps only each entity's last state, after a gap for all that is lost.
    init(lastOf batches: [Batch]) {
        var latest: [String: [Point]] = [:]
        for (entity, points) in batches.flatMap(\.changes) {
            latest[entity] = [Point(time: (latest[entity] ?? points)[0].time)] + points.suffix(1)
        }
        self.init(
            changes: latest, until: batches.last?.until, renames: Dictionary(batches.flatMap(\.renames)) { $1 },
            units: Array(batches.flatMap(\.units).suffix(100_000)))
    }
}
