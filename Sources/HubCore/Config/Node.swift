/// A YAML value and where it was written. Scalars stay text until a key says what type it expects.
struct Node {
    struct Entry {
        let key: String
        let place: Place
        let value: Node
    }

    enum Content {
        case empty
        case scalar(String)
        case list([Node])
        case map([Entry])
        /// Its fault has been reported, so readers say no more about it.
        case broken
    }

    let content: Content
    let place: Place
    var isSecret = false
    /// How many values it holds with aliases expanded.
    var size = 1

    var entries: [Entry] { if case .map(let entries) = content { entries } else { [] } }
    var isBroken: Bool { if case .broken = content { true } else { false } }

    subscript(key: String) -> Entry? { entries.first { $0.key == key } }
}
