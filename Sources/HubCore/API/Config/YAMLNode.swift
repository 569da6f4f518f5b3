/// A YAML value and where it was written. Scalars stay text until a key says what type it expects.
public struct YAMLNode {
    /// A key and its value. It is a class since readers pass entries round, and a copy would cost six references.
    public final class Entry {
        public let key: String
        let place: Place
        public let value: YAMLNode

        init(key: String, place: Place, value: YAMLNode) {
            self.key = key
            self.place = place
            self.value = value
        }
    }

    /// What a node holds.
    public enum Content {
        case empty
        case scalar(String)
        case list([YAMLNode])
        case map([Entry])
        /// The node's fault has been reported, so readers say no more about it.
        case broken
    }

    /// What stood in the file in place of its content.
    package indirect enum Reference {
        case secret(String)
        case input(String)
        case include(String)
        /// A folder whose files each hold a part of the list or the map.
        case includeFolder(String)
    }

    public let content: Content
    let place: Place
    package var isSecret = false
    /// Whether the node is a section or a blueprint that the page has made.
    var isConfined = false
    package var reference: Reference?
    /// A mark that the faults of everything below this node carry, so that an import can tell whose they are.
    package var mark: Int32?
    /// Whether a scalar stood in quotes, and so is surely text.
    public internal(set) var isQuoted = false
    /// How many values the node holds with aliases expanded. A long text counts as several.
    var size = 1
    /// How many levels lie below the node.
    var height = 0
    /// Where each key is among the entries of a map, so that a look-up need not go through them all.
    var positions: [String: Int]?

    /// The entries of a map, in the order of the file.
    public var entries: [Entry] { if case .map(let entries) = content { entries } else { [] } }
    /// The items of a list. A single value counts as a list of one.
    public var items: [YAMLNode] {
        switch content {
        case .list(let items): items
        case .empty, .broken: []
        case .scalar, .map: [self]
        }
    }
    package var isBroken: Bool { if case .broken = content { true } else { false } }

    var holdsSecret: Bool {
        guard case .list(let items) = content else { return isSecret || entries.contains(where: \.value.holdsSecret) }
        return isSecret || items.contains(where: \.holdsSecret)
    }

    /// The text of a scalar, or nil for any other node.
    public var text: String? { if case .scalar(let text) = content { text } else { nil } }

    /// The node as JSON, with secrets hidden.
    var shown: JSON {
        guard !isSecret else { return "(hidden)" }
        return switch content {
        case .empty, .broken: .null
        case .scalar(let text): .string(text)
        case .list(let items): .array(items.map(\.shown))
        case .map(let entries): .object(Dictionary(entries.map { ($0.key, $0.value.shown) }) { $1 })
        }
    }

    /// A hash that is equal for equal content, wherever that is written. It leaves out secrets, since it may be stored.
    public func fingerprint(ignoring key: String) -> String {
        String(shown.without(key).text.utf8.stableHash, radix: 36)
    }

    /// A hash of the content, secrets and quotes included, without the top-level `keys`. Do not store it.
    func contentHash(ignoring keys: [String] = []) -> UInt64 {
        var hash = UInt64.emptyHash
        mix(into: &hash, ignoring: keys)
        return hash
    }

    /// The marks between the parts are bytes that UTF-8 does not have.
    private func mix(into hash: inout UInt64, ignoring keys: [String] = []) {
        switch content {
        case .empty, .broken: hash.mix(0xF8)
        case .scalar(let text):
            hash.mix(isQuoted ? 0xF9 : 0xFA)
            text.withBytes { for byte in $0 { hash.mix(byte) } }
        case .list(let items):
            hash.mix(0xFB)
            for item in items { item.mix(into: &hash) }
        case .map(let entries):
            hash.mix(0xFC)
            for entry in entries where !keys.contains(entry.key) {
                entry.key.withBytes { for byte in $0 { hash.mix(byte) } }
                entry.value.mix(into: &hash)
            }
        }
        hash.mix(0xFF)
    }

    func wrapped(in key: String) -> YAMLNode {
        YAMLNode(content: .map([Entry(key: key, place: place, value: self)]), place: place, isSecret: isSecret)
    }

    /// The entry of a map.
    public subscript(key: String) -> Entry? {
        guard case .map(let entries) = content else { return nil }
        return (positions.map { $0[key] } ?? entries.indices.first { entries[$0].key == key }).map { entries[$0] }
    }
}

// These methods make new nodes, whose faults are reported at this node's place in the file.
extension YAMLNode {
    public func making(_ text: String) -> YAMLNode { YAMLNode(content: .scalar(text), place: place) }

    public func making(_ items: [YAMLNode]) -> YAMLNode { YAMLNode(content: .list(items), place: place) }

    /// Makes a map. A key without a value is left out. A key that is given twice keeps its first place and last value.
    public func making(members: [(String, YAMLNode?)]) -> YAMLNode {
        var last = Dictionary(members) { $1 }
        return making(
            entries: members.compactMap { key, _ in
                (last.removeValue(forKey: key) ?? nil).map { Entry(key: key, place: $0.place, value: $0) }
            })
    }

    func making(entries: [Entry]) -> YAMLNode {
        YAMLNode(
            content: .map(entries), place: place,
            positions: entries.count > 16 ? Dictionary(zip(entries.map(\.key), 0...)) { $1 } : nil)
    }

    package func making(json: JSON) -> YAMLNode {
        if let items = json.array { return making(items.map(making(json:))) }
        if let members = json.object {
            return making(members: members.sorted(by: \.key).map { ($0, $1 == .null ? nil : making(json: $1)) })
        }
        return YAMLNode(
            content: json.scalarText.map(Content.scalar) ?? .empty, place: place, isQuoted: json.string?.isEmpty == true
        )
    }

    /// Returns a copy in which each node is replaced, from the top down, if `change` returns another for it.
    package func replacing(_ change: (YAMLNode) -> YAMLNode?) -> YAMLNode {
        if let new = change(self) { return new }
        switch content {
        case .list(let items): return with(.list(items.map { $0.replacing(change) }))
        case .map(let entries):
            return with(.map(entries.map { Entry(key: $0.key, place: $0.place, value: $0.value.replacing(change)) }))
        case .scalar, .empty, .broken: return self
        }
    }

    package func with(_ content: Content) -> YAMLNode {
        YAMLNode(
            content: content, place: place, isSecret: isSecret, reference: reference, mark: mark, isQuoted: isQuoted,
            size: size, height: height, positions: positions)
    }

    /// The file and the line at which the node is written.
    package var location: String { place.text }
}
