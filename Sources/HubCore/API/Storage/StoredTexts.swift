/// Many long texts by name, which stay on disk. Only a hash of each is kept in memory.
public final class StoredTexts {
    private struct Digest {
        let hash: Int
        let bytes: Int

        init(_ text: String, as name: String) {
            hash = StoredTexts.hash(text)
            bytes = name.utf8.count + text.utf8.count
        }
    }

    private let prefix: String
    private let store: Store
    /// What is known of each text, by the hash of its name.
    private var digests: [Int: Digest] = [:]
    private var isIndexed = false
    private var total = 0

    /// `prefix` ends in a dot.
    init(prefix: String, store: Store) {
        self.prefix = prefix
        self.store = store
    }

    /// The size of all names and texts.
    public var bytes: Int {
        index()
        return total
    }

    /// Reads a text from the disk.
    public subscript(name: String) -> String? { store.latestText(prefix + name) }

    /// Whether this very text is stored under the name or, for nil, none is.
    public func holds(_ text: String?, as name: String) -> Bool {
        index()
        return digests[Self.hash(name)]?.hash == text.map(Self.hash)
    }

    /// Changes or removes a text. It goes to disk within seconds.
    public func setSoon(_ text: String?, as name: String) {
        guard !holds(text, as: name) else { return }
        note(text.map { Digest($0, as: name) }, as: name)
        store.write(prefix + name, text, .soon)
    }

    /// Calls `handle` with what `prepare` makes of each text on disk, in the order of the names.
    ///
    /// Another core prepares the next texts meanwhile, since this is much of the work of a start.
    public func forEach<Prepared: Sendable>(
        preparing prepare: @escaping @Sendable (_ name: String, _ text: String) -> Prepared,
        _ handle: (_ name: String, Prepared) -> Void
    ) {
        typealias Row = (name: String, content: (digest: Digest, prepared: Prepared)?)
        let isFirst = !exchange(&isIndexed, with: true)
        var earlier: Background<[Row]>?
        func handleEarlier(_ rows: [Row]?) {
            for (name, content) in rows ?? [] {
                guard let content else {
                    store.noteUnreadable(prefix + name)
                    continue
                }
                if isFirst { note(content.digest, as: name) }
                handle(name, content.prepared)
            }
        }
        store.forEachBatch(below: prefix) { rows in
            let next = Background {
                rows.map { name, json in
                    (name, (try? JSON(parsing: json))?.string.map { (Digest($0, as: name), prepare(name, $0)) }) as Row
                }
            }
            handleEarlier(exchange(&earlier, with: next)?.take())
        }
        handleEarlier(earlier?.take())
    }

    private func index() {
        if !isIndexed {
            forEach { _, _ in
            } _: { _, _ in
            }
        }
    }

    private func note(_ digest: Digest?, as name: String) {
        total += (digest?.bytes ?? 0) - (exchange(&digests[Self.hash(name)], with: digest)?.bytes ?? 0)
    }

    /// `Hasher` has a secret seed, so nobody can make two texts pass for each other.
    private static func hash(_ text: String) -> Int {
        var hasher = Hasher()
        text.withBytes { hasher.combine(bytes: UnsafeRawBufferPointer($0)) }
        return hasher.finalize()
    }
}
