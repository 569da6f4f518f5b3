/// The name of an entity, such as `cover.main`.
public struct EntityID: Hashable, Sendable, CustomStringConvertible {
    /// What kind of thing an entity is. The names are Home Assistant's.
    public struct Domain: Hashable, Sendable {
        /// The domain's name, such as `binary_sensor`.
        public let word: String

        /// Give a new domain a ``DomainDescriptor`` too.
        public init(word: String) { self.word = word }

        public static let binarySensor = Domain(word: "binary_sensor")
        public static let button = Domain(word: "button")
        public static let cover = Domain(word: "cover")
        public static let event = Domain(word: "event")
        public static let group = Domain(word: "group")
        public static let light = Domain(word: "light")
        public static let number = Domain(word: "number")
        public static let person = Domain(word: "person")
        public static let sensor = Domain(word: "sensor")
        public static let `switch` = Domain(word: "switch")
    }

    public let domain: Domain
    public let name: String

    public init(_ domain: Domain, _ name: String) {
        self.domain = domain
        self.name = name
    }

    /// Reads a text such as `cover.main`.
    public init?(_ text: String) {
        let parts: (domain: String, name: String)? = text.withBytes { bytes in
            guard let dot = bytes.firstIndex(of: UInt8(ascii: ".")), dot == bytes.lastIndex(of: UInt8(ascii: "."))
            else { return nil }
            return (String(utf8: bytes[..<dot]), String(utf8: bytes[(dot + 1)...]))
        }
        guard let parts else { return nil }
        self.init(Domain(word: parts.domain), parts.name)
    }

    /// Whether its name can be a level of a topic.
    public var isWellFormed: Bool {
        (1...255).contains(name.utf8.count)
            && name.utf8.allSatisfy { (97...122).contains($0) || (48...57).contains($0) || $0 == UInt8(ascii: "_") }
    }

    /// The id among `known` that this one is most likely a slip for. The domain, which is no slip, does not count as likeness.
    public func nearest(of known: some Sequence<String>) -> String? {
        let start = domain.word + "."
        return name.nearest(of: known.lazy.filter { $0.begins(with: start) }.map { String($0.dropFirst(start.count)) })
            .map { start + $0 }
    }

    public var description: String { String(joining: domain.word, ".", name) }
}
