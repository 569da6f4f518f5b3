/// Remembers which entities the broker has been told of, so that the retained topics of those that have gone are cleared.
final class PastEntities: Encodable {
    private static let key = "hub.entities"

    private let store: Store
    /// The topic roots of the entities that the broker has been told of.
    private(set) var known: Set<String>
    private var gone: Set<String>

    init(_ store: Store) {
        self.store = store
        known = store.read(Self.key) ?? []
        gone = known
    }

    static func clearings(of root: String) -> [Message] {
        ["state", "attributes"].map { Message(root + $0, [], retained: true) }
    }

    func noteShown(_ root: String) {
        gone.remove(root)
        if known.insert(root).inserted { store.write(Self.key, self, .soon) }
    }

    func noteGone(_ root: String, isCleared: Bool) {
        if isCleared { forget([root]) } else { gone.insert(root) }
    }

    /// Returns the topic roots of the entities that have gone, and forgets them. Call it when the broker is connected.
    func takeGone() -> [String] {
        forget(gone)
        return exchange(&gone, with: []).sorted()
    }

    /// The store holds this object until its next commit, so that a thousand new entities cost one encoding.
    func encode(to encoder: any Encoder) throws { try known.sorted().encode(to: encoder) }

    private func forget(_ roots: Set<String>) {
        guard !roots.isEmpty else { return }
        known.subtract(roots)
        store.write(Self.key, self, .lazy)
    }
}
