import HubCore

/// Keeps discovered entities off the topics that they must not read or write.
///
/// Anyone who can announce a device could describe a "light" whose word for on unlocks the front door. So the command topics
/// of doors, locks and alarms are remembered, also after the announcement that named them has been withdrawn.
final class TopicGuards {
    struct Guard: Codable, Equatable {
        /// The id of the entity that first had the topic.
        let entity: String
        /// What that entity's commands were then. Nil if no discovered entity may use the topic.
        let fingerprint: String?
    }

    /// Those of announcements, where a write could rewrite other devices.
    var announcementRoots: [String] = []
    private let hub: Context
    private let announced: StoredTable<Guard>
    private var written: [String: Guard] = [:]

    init(hub: Context) { (self.hub, announced) = (hub, hub.storage.table("guards")) }

    var isFull: Bool { announced.rows.count >= DiscoveryLimit.entities }

    /// Also for phones that the configuration does not name.
    func isPrivate(_ topic: String) -> Bool {
        topic.utf8.starts(with: "owntracks/".utf8) || hub.claims.isPrivate(topic: topic)
    }

    func objection(toReading filter: String) -> String? {
        if isPrivate(filter) { return "it would read the hub's own topics, PINs or positions" }
        let levels = filter.topicLevels
        return levels[0].hasWildcard && levels[levels.count - 1].hasWildcard
            ? "a filter must start or end with a word" : nil
    }

    /// With `isTrusted` the owner has vouched for the entity, which opens a lock's topics to it, but never a garage's.
    func objection(toWriting topic: String, fingerprint: String, isTrusted: Bool) -> String? {
        let ancestors = topic.topicAncestors
        if isPrivate(topic) || hub.claims.isOffLimitsToStrangers(topic: topic)
            || ancestors.contains(where: announcementRoots.contains)
        {
            return "its command topic belongs to the hub, a phone or one of the hub's own devices"
        }
        for found in ancestors.compactMap({ written[$0] ?? announced.rows[$0] }) where found.fingerprint != fingerprint
        {
            if found.fingerprint == nil { return "it could move \(found.entity), which must be under garage for that" }
            if !isTrusted {
                return
                    "it could open \(found.entity) in a new way. If that is safe, give it trust_broker: true under discovery"
            }
        }
        return nil
    }

    func protect(_ topics: [String], for entity: EntityID, fingerprint: String?) {
        for topic in topics where announced.rows[topic] == nil || fingerprint == nil {
            announced.setSoon(Guard(entity: entity.description, fingerprint: fingerprint), as: topic)
        }
    }

    func protectWritten(_ topics: [String], for entity: EntityID) {
        for topic in topics { written[topic] = Guard(entity: entity.description, fingerprint: "written") }
    }

    /// Returns whether any of these entities had a topic kept for it.
    func release(_ entities: Set<String>) -> Bool {
        let topics = announced.rows.filter { entities.contains($0.value.entity) }.map(\.key)
        for topic in topics { announced.setSoon(nil, as: topic) }
        return !topics.isEmpty
    }
}
