/// A YAML value and where it was written. Scalars stay text until a key says what type it expects.
public struct YAMLNode {
    /// A key and its value.
    public struct Entry {
        public let key: String
        let place: Place
        public let value: YAMLNode
    }

    /// What it holds.
    public enum Content {
        case empty
        case scalar(String)
        case list([YAMLNode])
        case map([Entry])
        /// Its fault has been reported, so readers say no more about it.
        case broken
    }

    public let content: Content
    let place: Place
    var isSecret = false
    /// Whether a scalar stood in quotes, and so is surely text.
    public internal(set) var isQuoted = false
    /// How many values it holds with aliases expanded. A long text counts as several.
    var size = 1
    /// How many levels lie below it.
    var height = 0
    /// Where each key is among the entries of a map, so that a look-up need not go through them all.
    var positions: [String: Int]?

    /// Those of a map, in the order of the file.
    public var entries: [Entry] { if case .map(let entries) = content { entries } else { [] } }
    var isBroken: Bool { if case .broken = content { true } else { false } }

    /// That of a scalar.
    public var text: String? { if case .scalar(let text) = content { text } else { nil } }

    /// With secrets hidden.
    var shown: JSON {
        guard !isSecret else { return "(hidden)" }
        return switch content {
        case .empty, .broken: .null
        case .scalar(let text): .string(text)
        case .list(let items): .array(items.map(\.shown))
        case .map(let entries): .object(Dictionary(entries.map { ($0.key, $0.value.shown) }) { $1 })
        }
    }

    /// The same for the same content, wherever it is written. Secrets stay out, since it may be stored.
    public func fingerprint(ignoring key: String) -> String {
        String(shown.without(key).text.utf8.stableHash, radix: 36)
    }

    func wrapped(in key: String) -> YAMLNode {
        YAMLNode(content: .map([Entry(key: key, place: place, value: self)]), place: place, isSecret: isSecret)
    }

    /// The entry of a map.
    public subscript(key: String) -> Entry? {
        guard let positions else { return entries.first { $0.key == key } }
        return positions[key].map { entries[$0] }
    }
}
