import HubCore

/// Keeps discovered entities off the topics that they must not read or write.
///
/// Anyone who can announce a device could describe a "light" whose word for on unlocks the front door. So the command topics
/// of doors, locks and alarms are remembered, also after the announcement that named them has been withdrawn.
final class TopicGuards {
    /// What is remembered of one entity.
    struct Guard: Codable, Equatable {
        enum Kind: String, Codable {
            /// The entity moves a garage door or a gate. No discovered entity may use its topics.
            case opener
            /// The entity is a lock or an alarm. Other entities need the owner's trust to use its topics.
            case entrance
            /// The entity has the owner's trust, for the commands that it had when it got that trust.
            case trusted
        }

        var kind: Kind
        var topics: Set<String>
        /// A hash of the topics and words that the entity's commands first had.
        let fingerprint: String
        /// Guards are numbered in order, so that the first entity to have a topic stays the first.
        let serial: Int
    }

    /// The roots of the announcement topics, where a write could rewrite other devices.
    var announcementRoots: [String] = []
    private let hub: Context
    /// The guards of announced entities, by entity id.
    private let announced: StoredTable<Guard>
    /// The entities that have each topic, earliest first.
    private var owners: [String: [String]] = [:]
    private var lastSerial = 0
    private var written: Set<String> = []

    init(hub: Context) {
        self.hub = hub
        announced = hub.storage.table("guards")
        for (entity, found) in announced.rows.sorted(by: \.value.serial) {
            index(found, of: entity)
            lastSerial = found.serial
        }
        hub.entities.onRename { [self] renames in
            announced.follow(renames)
            owners = [:]
            for (entity, found) in announced.rows.sorted(by: \.value.serial) { index(found, of: entity) }
        }
    }

    var isFull: Bool { announced.rows.count >= DiscoveryLimit.entities }
    var guardedEntities: some Sequence<String> { announced.rows.keys }

    // MARK: Reading

    /// Whether the topic is private. That includes the topics of phones that the configuration does not name.
    func isPrivate(_ topic: String) -> Bool {
        topic.begins(with: "owntracks/") || hub.claims.isPrivate(topic: topic)
    }

    /// Whether the topic takes another entity's commands to a lock or an alarm, which can hold its code.
    func carriesCodes(_ topic: String, notFor entity: EntityID?) -> Bool {
        written.contains(topic)
            || owners[topic]?.contains { $0 != entity?.description && announced.rows[$0]?.kind == .entrance } == true
    }

    func objection(toReading filter: String) -> String? {
        if isPrivate(filter) { return "it would read the hub's own topics, PINs or positions" }
        guard filter.hasWildcard else { return nil }
        let levels = filter.topicLevels
        return levels[0].hasWildcard && levels[levels.count - 1].hasWildcard
            ? "a filter must start or end with a word" : nil
    }

    // MARK: Writing

    func objection(toCommandsOf entity: String, on topics: [String], fingerprint: String, isTrusted: Bool) -> String? {
        let own = announced.rows[entity]
        if own?.kind == .opener {
            return "it could move a garage door, which must be under garage for that. `hubd devices` prints the lines"
        }
        if let own, own.fingerprint != fingerprint {
            return "its commands have changed. If that is as it should be, run `hubd devices forget \(entity)`"
        }
        return topics.lazy.compactMap { self.objection(toWriting: $0, as: entity, isTrusted: isTrusted) }.first
    }

    func objection(toWriting topic: String, as entity: String, isTrusted: Bool) -> String? {
        let aliases = Self.aliases(of: topic)
        let isOthers = aliases.contains { written.contains($0) || hub.claims.isOffLimitsToStrangers(topic: $0) }
        if isOthers || isPrivate(topic) || Self.reachesAnyDevice(topic)
            || topic.topicAncestors.contains(where: announcementRoots.contains)
        {
            return "its command topic could reach the hub, a phone or a device that is not its own"
        }
        for alias in aliases {
            let all = owners[alias] ?? []
            if let door = all.first(where: { announced.rows[$0]?.kind == .opener }) {
                return "it could move \(door), which must be under garage for that"
            }
            guard let first = all.first, first != entity, !isTrusted else { continue }
            return "it could open \(first). If it does not, give it trust_broker: true under discovery"
        }
        return nil
    }

    /// Returns the topic with those that it may stand for: Zigbee2MQTT takes `DEVICE/set/PROPERTY` and
    /// `DEVICE/ENDPOINT/set` as forms of `DEVICE/set`.
    private static func aliases(of topic: String) -> [String] {
        topic.topicAncestors.suffix(2).flatMap { candidate in
            guard candidate.utf8.count(where: { $0 == UInt8(ascii: "/") }) > 2, case let levels = candidate.topicLevels,
                levels.last == "set"
            else { return [candidate] }
            return [candidate, (levels.dropLast(2) + ["set"]).joined(separator: "/")]
        }
    }

    /// Whether the topic is Tasmota's fallback topic, Shelly's broadcast, or a request with which Zigbee2MQTT renames,
    /// binds or groups devices.
    private static func reachesAnyDevice(_ topic: String) -> Bool {
        topic.includes("_fb/") || topic.begins(with: "shellies/command")
            || topic.lowercased().includes("/bridge/request/")
                && ["group/", "action", "extension/", "converter/"].contains {
                    topic.lowercased().includes("/bridge/request/\($0)")
                }
            || topic.includes("/bridge/request/device/") && !topic.includes("/bridge/request/device/ota_update/")
    }

    // MARK: Remembering

    /// Remembers an entity's command topics. Its first fingerprint stands, and an opener always stays an opener.
    func protect(_ topics: [String], for entity: String, as kind: Guard.Kind, fingerprint: String = "") {
        lastSerial += 1
        var found =
            announced.rows[entity]
            ?? Guard(kind: kind, topics: Set(topics), fingerprint: fingerprint, serial: lastSerial)
        guard !topics.isEmpty, !isFull || announced.rows[entity] != nil else { return }
        if kind == .opener || found.kind != .opener && found.fingerprint == fingerprint { found.kind = kind }
        if kind == .opener, found.topics.count < DiscoveryLimit.topicsPerEntity { found.topics.formUnion(topics) }
        announced.setSoon(found, as: entity)
        index(found, of: entity)
    }

    func protectWritten(_ topics: [String]) { written.formUnion(topics) }

    /// Drops the `trusted` guard of an entity that the owner no longer trusts.
    func endTrust(in entity: String) { if announced.rows[entity]?.kind == .trusted { release(entity) } }

    func release(_ entity: String) {
        for topic in announced.rows[entity]?.topics ?? [] {
            owners[topic] = owners[topic].flatMap { $0 == [entity] ? nil : $0.filter { $0 != entity } }
        }
        announced.setSoon(nil, as: entity)
    }

    private func index(_ found: Guard, of entity: String) {
        for topic in found.topics where found.kind != .trusted && owners[topic]?.contains(entity) != true {
            owners[topic, default: []].append(entity)
        }
    }
}
