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
        (ownRoot, eventRoot, signalRoot) = ("\(prefix)/", "\(prefix)/events/", "\(prefix)/signals/")
    }

    /// Where the hub says `online` or `offline`.
    public var status: String { "\(ownRoot)status" }
    /// Where the hub says 1 or 0 for whether its bridge is up.
    var bridgeState: String { "\(ownRoot)bridge" }
    /// A driver writes here to learn that the broker works, where it must not write to the device itself.
    public var probe: String { "\(ownRoot)probe" }
    var commands: String { "\(ownRoot)+/+/set" }

    /// One of an entity's topics, such as `hub/light/porch/state` for the leaf `state`.
    public func of(_ entity: EntityID, _ leaf: String) -> String {
        "\(ownRoot)\(entity.domain.word)/\(entity.name)/\(leaf)"
    }

    /// Where signals of one kind are shown. `subject` may be a filter.
    public func signal(_ kind: String, about subject: String) -> String { "\(signalRoot)\(kind)/\(subject)" }

    func event(_ type: String) -> String { eventRoot + type }

    func entity(commandedOn topic: String) -> EntityID {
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

    /// Whether a broker would accept a subscription to the filter.
    public static func isFilter(_ filter: String) -> Bool {
        isText(filter) && mosquitto_sub_topic_check(filter) == MOSQ_ERR_SUCCESS.rawValue
    }

    /// Whether a broker would accept a message on the topic.
    public static func isPublishable(_ topic: String) -> Bool {
        isText(topic) && mosquitto_pub_topic_check(topic) == MOSQ_ERR_SUCCESS.rawValue
    }

    private static func isText(_ topic: String) -> Bool {
        !topic.isEmpty && !topic.begins(with: "$")
            && mosquitto_validate_utf8(topic, Int32(topic.utf8.count)) == MOSQ_ERR_SUCCESS.rawValue
    }
}

// Topics are bytes. As characters, a combining mark would swallow the slash before it.
extension String {
    /// The parts of a topic between its slashes.
    public var topicLevels: [String] {
        utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map { String(Substring($0)) }
    }

    /// The topic itself, and each that it lies below.
    public var topicAncestors: [String] {
        utf8.indices.filter { utf8[$0] == UInt8(ascii: "/") }.map { String(Substring(utf8[..<$0])) } + [self]
    }

    /// Whether it is a filter with `+` or `#`.
    public var hasWildcard: Bool { utf8.contains(where: "+#".utf8.contains) }

    func begins(with prefix: String) -> Bool { utf8.starts(with: prefix.utf8) }
    func ends(with suffix: String) -> Bool { utf8.reversed().starts(with: suffix.utf8.reversed()) }
}
