/// Remembers which entities the broker has been told of, so that those that have left the configuration are cleared.
final class PastEntities {
    /// The roots of their topics.
    private let known: Stored<Set<String>>
    private var gone: [String] = []

    init(_ store: Store) { known = Stored(key: "hub.entities", initial: [], store: store) }

    func note(_ current: [String]) {
        gone = known.value.subtracting(current).sorted()
        known.value.formUnion(current)
    }

    /// Call it when the broker is there.
    func clearings() -> [Message] {
        known.setLazily(known.value.subtracting(gone))
        return exchange(&gone, with: []).flatMap { root in
            ["state", "attributes"].map { Message(root + $0, [], retained: true) }
        }
    }
}
