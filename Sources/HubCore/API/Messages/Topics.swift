import CMosquitto

/// The hub's own topics, and the rules for which of them the broker may send or see.
package struct Topics {
    /// Messages below this never leave the hub and are never taken from the broker. In MQTT no `#` matches a `$`.
    package static let local = "$local/"

    package let prefix: String
    private let ownRoot: String
    private let pinRoot: String

    init(prefix: String) {
        self.prefix = prefix
        ownRoot = "\(prefix)/"
        pinRoot = "\(prefix)-pin/"
    }

    package var status: String { "\(ownRoot)status" }
    /// Where the private broker says 1 or 0 for whether its bridge is up.
    var bridgeState: String { "\(ownRoot)bridge" }
    /// The hub writes here to learn that the broker works, where it must not write to the device itself.
    package var probe: String { "\(ownRoot)probe" }
    var commands: String { "\(ownRoot)+/+/set" }

    package func of(_ entity: EntityID, _ leaf: String) -> String {
        "\(ownRoot)\(entity.domain.word)/\(entity.name)/\(leaf)"
    }
    package func event(_ type: String) -> String { "\(ownRoot)events/\(type)" }
    func pin(_ door: String) -> String { pinRoot + door }

    func entity(commandedOn topic: String) -> EntityID {
        let words = Array(topic.topicLevels.suffix(3))
        return EntityID(EntityID.Domain(word: words[0]), words.count > 1 ? words[1] : "")
    }

    func isPin(_ topic: String) -> Bool { topic.begins(with: pinRoot) }

    package func isUnderPrefix(_ topic: String) -> Bool { isPin(topic) || topic.begins(with: ownRoot) }

    func isCommand(_ topic: String) -> Bool { isPin(topic) || topic.begins(with: ownRoot) && topic.ends(with: "/set") }

    /// What only the hub may say, so that nobody can forge it through the broker.
    func isHubsOwn(_ topic: String) -> Bool {
        if topic.begins(with: Self.local) { return true }
        guard topic.begins(with: ownRoot) else { return false }
        return topic == status || topic.begins(with: event(""))
            || ["/state", "/attributes", "/reply"].contains(where: topic.ends)
    }

    /// Commands stay in too: a recording of the broker would otherwise replay them as a stranger's.
    func staysInside(_ topic: String) -> Bool { topic.begins(with: Self.local) || isCommand(topic) }

    static func filter(_ filter: String, matches topic: String) -> Bool {
        var matches = false
        mosquitto_topic_matches_sub(filter, topic, &matches)
        return matches
    }

    package static func isFilter(_ filter: String) -> Bool {
        isText(filter) && mosquitto_sub_topic_check(filter) == MOSQ_ERR_SUCCESS.rawValue
    }

    package static func isPublishable(_ topic: String) -> Bool {
        isText(topic) && mosquitto_pub_topic_check(topic) == MOSQ_ERR_SUCCESS.rawValue
    }

    private static func isText(_ topic: String) -> Bool {
        !topic.isEmpty && !topic.begins(with: "$")
            && mosquitto_validate_utf8(topic, Int32(topic.utf8.count)) == MOSQ_ERR_SUCCESS.rawValue
    }
}

// Topics are bytes. As characters, a combining mark would swallow the slash before it.
extension String {
    package var topicLevels: [String] {
        utf8.split(separator: UInt8(ascii: "/"), omittingEmptySubsequences: false).map { String(Substring($0)) }
    }

    func begins(with prefix: String) -> Bool { utf8.starts(with: prefix.utf8) }
    func ends(with suffix: String) -> Bool { utf8.reversed().starts(with: suffix.utf8.reversed()) }
}
