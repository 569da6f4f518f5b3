/// Remembers which entities the broker has been told of, so that the retained topics of those that have gone are cleared.
///
/// It goes by their state topics, which the entities keep anyway. What is stored lacks the last level.
final class PastEntities {
    private static let key = "hub.entities"
    private static let leaf = "state"

    private let store: Store
    private(set) var known: Set<String>
    private var gone: Set<String>

    init(_ store: Store) {
        self.store = store
        known = Set(store.readTexts(Self.key).map { String(joining: $0, Self.leaf) })
        gone = known
    }

    static func clearings(of stateTopic: String) -> [Message] {
        [stateTopic, root(of: stateTopic) + "attributes"].map { Message($0, [], retained: true) }
    }

    func noteShown(_ stateTopic: String) {
        gone.remove(stateTopic)
        if known.update(with: stateTopic) == nil { save() }
    }

    func noteGone(_ stateTopic: String, isCleared: Bool) {
        if isCleared { forget([stateTopic]) } else { gone.insert(stateTopic) }
    }

    /// Returns the state topics of the entities that have gone, and forgets them. Call it when the broker is connected.
    func takeGone() -> [String] {
        forget(gone)
        return exchange(&gone, with: []).sorted()
    }

    private func save() {
        store.writeOnceSettled(Self.key) { [self] in .array(known.map { .string(Self.root(of: $0)) }) }
    }

    private static func root(of stateTopic: String) -> String {
        stateTopic.withBytes { String(utf8: $0.dropLast(leaf.utf8.count)) }
    }

    private func forget(_ topics: Set<String>) {
        guard !topics.isEmpty else { return }
        known.subtract(topics)
        save()
    }
}
