import CMosquitto

/// The names of the hub's own topics, and MQTT's rules for topics and filters.
public struct Topics {
    /// Messages below this never leave the hub and are never taken from the broker. In MQTT no `#` matches a `$`.
    static let local = "$local/"

    /// The setting `mqtt.prefix`.
    public let prefix: String
    private let ownRoot: String
    private let eventRoot: String
    private let signalRoot: String

    init(prefix: String) {
        self.prefix = prefix
        status = "\(prefix)/status"
        (ownRoot, eventRoot, signalRoot) = ("\(prefix)/", "\(prefix)/events/", "\(prefix)/signals/")
    }

    /// Where the hub says `online` or `offline`.
    public let status: String
    /// Where the hub says 1 or 0 for whether its bridge is up.
    var bridgeState: String { "\(ownRoot)bridge" }
    /// A driver writes here to learn that the broker works, where it must not write to the device itself.
    public var probe: String { "\(ownRoot)probe" }
    var commands: String { "\(ownRoot)+/+/set" }

    /// One of an entity's topics, such as `hub/light/porch/state` for the leaf `state`.
    public func of(_ entity: EntityID, _ leaf: String) -> String {
        String(joining: ownRoot, entity.domain.word, "/", entity.name, "/", leaf)
    }

    /// Where signals of one kind are shown. `subject` may be a filter.
    public func signal(_ kind: String, about subject: String) -> String { "\(signalRoot)\(kind)/\(subject)" }

    func event(_ type: String) -> String { eventRoot + type }

    /// The entity that a topic such as `hub/light/porch/state` is about.
    func entity(of topic: String) -> EntityID {
        let words = Array(topic.topicLevels.suffix(3))
        return EntityID(EntityID.Domain(word: words[0]), words.count > 1 ? words[1] : "")
    }

    /// Whether the topic lies below the hub's prefix.
    public func isUnderPrefix(_ topic: String) -> Bool { topic.begins(with: ownRoot) }

    func isCommand(_ topic: String) -> Bool {
        topic.begins(with: ownRoot) && topic.ends(with: "/set") && !topic.begins(with: signalRoot)
    }

    /// Whether only the hub may publish on the topic, so that nobody can forge such a message through the broker.
    func isHubsOwn(_ topic: String) -> Bool {
        if topic.begins(with: Self.local) { return true }
        guard topic.begins(with: ownRoot) else { return false }
        return topic == status || topic.begins(with: eventRoot) || topic.begins(with: signalRoot)
            || ["/state", "/attributes", "/reply"].contains(where: topic.ends)
    }

    /// Whether a subscription to `filter` gets the messages on `topic`.
    public static func filter(_ filter: String, matches topic: String) -> Bool {
        var matches = false
        mosquitto_topic_matches_sub(filter, topic, &matches)
        return matches
    }

    /// Whether a broker would accept a subscription to the filter, and it is none of the broker's own.
    public static func isFilter(_ filter: String) -> Bool { !filter.begins(with: "$") && isWellFormed(filter: filter) }

    /// Whether a broker would accept a message on the topic, and it is none of the broker's own.
    public static func isPublishable(_ topic: String) -> Bool { !topic.begins(with: "$") && isWellFormed(topic: topic) }

    static func isWellFormed(filter: String) -> Bool {
        isText(filter) && mosquitto_sub_topic_check(filter) == MOSQ_ERR_SUCCESS.rawValue
    }

    static func isWellFormed(topic: String) -> Bool { isText(topic) && !topic.hasWildcard }

    private static func isText(_ topic: String) -> Bool {
        (1...65535).contains(topic.utf8.count)
            && (topic.isPrintableASCII
                || mosquitto_validate_utf8(topic, Int32(topic.utf8.count)) == MOSQ_ERR_SUCCESS.rawValue)
    }

    /// Whether the filter could match a topic below the hub's prefix.
    func mayReachOwn(_ filter: String) -> Bool {
        filter.withBytes { filter in
            ownRoot.withBytes { root in
                var place = 0
                while place < min(filter.count, root.count), filter[place] == root[place] { place += 1 }
                return place == root.count
                    || place < filter.count
                        && (filter[place] == UInt8(ascii: "+") || filter[place] == UInt8(ascii: "#"))
            }
        }
    }
}

// Topics are bytes. As characters, a combining mark would swallow the slash before it.
extension String {
    /// The parts of a topic between its slashes.
    public var topicLevels: [String] {
        withBytes { bytes in
            var levels: [String] = []
            var start = 0
            for index in bytes.indices where bytes[index] == UInt8(ascii: "/") {
                levels.append(String(utf8: bytes[exchange(&start, with: index + 1)..<index]))
            }
            levels.append(String(utf8: bytes[start...]))
            return levels
        }
    }

    /// The topic itself, and each that it lies below.
    public var topicAncestors: [String] {
        withBytes { bytes in bytes.indices.filter { bytes[$0] == UInt8(ascii: "/") }.map { String(utf8: bytes[..<$0]) }
        } + [self]
    }

    /// Whether it is a filter with `+` or `#`.
    public var hasWildcard: Bool { withBytes { $0.contains { $0 == UInt8(ascii: "+") || $0 == UInt8(ascii: "#") } } }

}
