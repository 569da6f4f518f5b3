import FoundationEssentials
import HubCore

/// Keeps what MQTT entities have last reported across a new start of the hub, with its age.
///
/// After a reload every entity gets its reading back. After any other start only one with `expire_after` does, since
/// that says how long the reading is good for.
final class LastReadings {
    struct Reading: Codable, Equatable {
        let state: String
        /// The state as it was reported, which an `off_delay` has since changed.
        let reported: String?
        let time: Date?
        /// The topics that the reading came from. An entity that now has other topics stands for another device.
        let source: String
        /// The entity's attributes as JSON, and what its availability topics last said. Both are kept only for a
        /// reload.
        var attributes: String?
        var reports: [Bool]?
        /// The unit of `state`, which the owner may have changed since.
        var unit: String?
    }

    /// The least time between writes. Sensors report all day, and a write for each report would wear out an SD card.
    private static let writeInterval = Duration.seconds(300)

    /// The entities that are there, by their ids.
    var entities: [EntityID: MQTTEntity] = [:]
    private let hub: Context
    private let expiring: StoredTable<Reading>
    private let handedOver: Stored<[String: Reading]>
    private var nextWrite = Duration.zero

    init(hub: Context) {
        self.hub = hub
        expiring = hub.storage.table("readings")
        handedOver = hub.stored("handed_over", default: [:])
        hub.onStart { [self] in hub.afterCommit { self.handedOver.setSoon([:]) } }
        hub.onStop { [self] in
            guard hub.lifecycle.occasion == .reload else { return }
            handedOver.value = Dictionary(entities.values.compactMap(\.wholeReading)) { $1 }
        }
    }

    /// Readings go by the unique id, since an entity is set up before the hub knows of its rename.
    fileprivate static func key(of entity: Entity) -> String {
        "\(entity.id.domain.word) \(entity.uniqueID.abridged(to: 300).printable)"
    }

    subscript(entity: Entity, expires expires: Bool) -> Reading? {
        (hub.lifecycle.occasion == .reload ? handedOver.value[Self.key(of: entity)] : nil)
            ?? (expires ? expiring.rows[Self.key(of: entity)] : nil)
    }

    func keep(_ reading: Reading?, of entity: Entity) {
        let key = Self.key(of: entity)
        guard hub.now.uptime >= nextWrite else { return expiring.force(reading, as: key, lazily: true) }
        nextWrite = hub.now.uptime + Self.writeInterval
        expiring.setSoon(reading, as: key)
    }
}

extension MQTTEntity {
    /// The entity's state, or the one that an `off_delay` is about to bring, since that timer does not outlast the hub.
    private var lastingState: String { pending["off_delay"] == nil ? state : "off" }

    private var reading: LastReadings.Reading {
        LastReadings.Reading(
            state: lastingState, reported: presence.lastReport.flatMap { $0.state == lastingState ? nil : $0.state },
            time: presence.lastReport.map { hub.now.date(atUptime: $0.time) }, source: source,
            unit: entity?.unit)
    }

    private var source: String { (readTopics.isEmpty ? outlets.map(\.topic) : readTopics).joined(separator: " ") }

    fileprivate var wholeReading: (key: String, reading: LastReadings.Reading)? {
        guard let entity, !entity.isSecret else { return nil }
        var whole = reading
        whole.attributes = JSON.array([attributes, furtherAttributes].map(entity.shown)).text
        whole.reports = presence.reports
        return (LastReadings.key(of: entity), whole)
    }

    func keepReading() {
        if let entity, !entity.isSecret { parts.lastReadings.keep(reading, of: entity) }
    }

    func restoreReading(of entity: Entity) {
        guard let reading = parts.lastReadings[entity, expires: presence.lifetime != nil], reading.source == source
        else { return }
        take(reading.state, in: reading.unit)
        isRestored = true
        if let parts = reading.attributes.flatMap({ try? JSON(parsing: Array($0.utf8)) })?.array?.compactMap(\.object),
            parts.count == 2, parts[0]["temperature_unit"] == attributes["temperature_unit"]
        {
            takeReported(parts[0], further: parts[1])
        }
        if let reports = reading.reports, reports.count == presence.reports.count { presence.reports = reports }
        guard let time = reading.time, let lifetime = presence.lifetime else { return }
        // A clock that is unset or has been set back cannot tell the age, so the reading counts as expired.
        let age = hub.now.date.timeIntervalSince(time)
        let isAgeKnown = age >= 0 && !hub.clock.isUnset
        startExpiry(
            of: reading.reported ?? state,
            reportedAt: hub.now.uptime - (isAgeKnown ? min(.seconds(age), lifetime) : lifetime))
    }
}
