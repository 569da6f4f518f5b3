import FoundationEssentials
import HubCore

/// Keeps what MQTT entities have last reported across a new start of the hub, with its age.
///
/// After a reload every entity gets its reading back. After any other start only one with `expire_after` does, since
/// that says how long the reading is good for.
final class LastReadings {
    struct Reading: Codable, Equatable {
        let state: String
        let time: Date?
        /// These are kept only for a reload: its attributes as JSON, and what its availability topics last said.
        var attributes: String?
        var reports: [Bool]?
    }

    /// Sensors report all day, and a write for each would wear out an SD card.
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
        hub.entities.onRename(expiring.follow)
        hub.onStart { [self] in hub.afterCommit { self.handedOver.setSoon([:]) } }
        hub.onStop { [self] in
            guard hub.lifecycle.occasion == .reload else { return }
            handedOver.value = Dictionary(
                uniqueKeysWithValues: entities.compactMap { id, wired in wired.wholeReading.map { ("\(id)", $0) } })
        }
    }

    subscript(id: EntityID, expires expires: Bool) -> Reading? {
        (hub.lifecycle.occasion == .reload ? handedOver.value["\(id)"] : nil)
            ?? (expires ? expiring.rows["\(id)"] : nil)
    }

    func keep(_ reading: Reading?, of id: EntityID) {
        guard hub.now.uptime >= nextWrite else { return expiring.force(reading, as: "\(id)", lazily: true) }
        nextWrite = hub.now.uptime + Self.writeInterval
        expiring.setSoon(reading, as: "\(id)")
    }
}

extension MQTTEntity {
    /// Its state, or the one that an `off_delay` is about to bring, since that timer does not outlast the hub.
    private var lastingState: String { pending["off_delay"] == nil ? state : "off" }

    fileprivate var wholeReading: LastReadings.Reading? {
        guard let entity, !entity.isSecret else { return nil }
        let shown = [attributes, furtherAttributes].map(entity.shown)
        return LastReadings.Reading(
            state: lastingState, time: presence.lastReport.map { hub.now.date(atUptime: $0.time) },
            attributes: JSON.array(shown).text, reports: presence.reports)
    }

    func keepReading() {
        guard let entity, !entity.isSecret else { return }
        commons.lastReadings.keep(LastReadings.Reading(state: lastingState, time: hub.now.date), of: entity.id)
    }

    func restoreReading(of id: EntityID) {
        guard let reading = commons.lastReadings[id, expires: presence.lifetime != nil] else { return }
        state = reading.state
        if let parts = reading.attributes.flatMap({ try? JSON(parsing: Array($0.utf8)) })?.array?.compactMap(\.object),
            parts.count == 2
        {
            takeReported(parts[0], further: parts[1])
        }
        if let reports = reading.reports, reports.count == presence.reports.count { presence.reports = reports }
        guard let time = reading.time, let lifetime = presence.lifetime else { return }
        // A clock that is unset or has been set back cannot tell the age, so the reading counts as expired.
        let age = hub.now.date.timeIntervalSince(time)
        let isAgeKnown = age >= 0 && !hub.clock.isUnset
        startExpiry(of: state, reportedAt: hub.now.uptime - (isAgeKnown ? min(.seconds(age), lifetime) : lifetime))
    }
}
