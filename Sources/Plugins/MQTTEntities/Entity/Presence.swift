import Drivers
import HubCore

/// What is known of whether an entity's device can be reached.
struct Presence {
    /// For each availability topic: whether it last said online. With the mode `latest` they all share one.
    var reports: [Bool] = []
    var needsAll = true
    /// A written entity with a plain `availability_topic` is online until it is told otherwise, in any usual word.
    var lenient: Availability?
    var isExpired = false
    var expiry: Expiry?

    var lifetime: Duration? { expiry?.lifetime }
    var lastReport: (state: String, time: Duration)? { expiry?.lastReport }
}

/// What an entity with `expire_after` keeps. It is a class so that it takes little room in the others.
final class Expiry {
    let lifetime: Duration
    /// The state that was last reported, and when.
    var lastReport: (state: String, time: Duration)?

    init(lifetime: Duration) { self.lifetime = lifetime }
}

extension MQTTEntity {
    var isAvailable: Bool {
        guard hub.isBrokerConnected || link != nil, !presence.isExpired, presence.lenient?.isOnline != false else {
            return false
        }
        return presence.reports.isEmpty
            || (presence.needsAll ? !presence.reports.contains(false) : presence.reports.contains(true))
    }

    func brokerChanged() { changePresence { _ in } }

    /// Restarts the expiry after a report. A retained copy of the last reading is no newer, so it does not count.
    func noteReport(isRetained: Bool) {
        guard presence.lifetime != nil, !isRetained || presence.lastReport?.state != state else { return }
        startExpiry(of: state, reportedAt: hub.now.uptime)
        keepReading()
    }

    func startExpiry(of state: String, reportedAt time: Duration) {
        guard let lifetime = presence.lifetime else { return }
        presence.expiry?.lastReport = (state, time)
        presence.isExpired = time + lifetime <= hub.now.uptime
        after(presence.isExpired ? nil : time + lifetime - hub.now.uptime, as: "expiry") {
            $0.presence.isExpired = true
        }
    }

    fileprivate func hear(_ word: String, at slot: Int, as words: (online: String, offline: String)) {
        guard word == words.online || word == words.offline else { return }
        changePresence { $0.reports[slot] = word == words.online }
        if word == words.online { onOnline?(self) }
    }

    /// Changes the presence and shows it. The state of an event or a button is the time of its last use, so its return
    /// from an outage must not pass for a further press.
    fileprivate func changePresence(by change: (inout Presence) -> Void) {
        let cause = hub.cause
        change(&presence)
        if let domain = entity?.id.domain.word,
            domain == "event" || domain == "button" || domain == "scene" || domain == "image"
        {
            hub.cause.isOldNews = true
        }
        show()
        hub.cause = cause
    }
}

extension Wiring {
    func wirePresence() {
        let strictKeys = [
            "availability", "availability_mode", "availability_template", "payload_available", "payload_not_available",
        ]
        guard wired.readsAsDiscovered || !strictKeys.filter(settings.has).isEmpty else { return wireLenientPresence() }
        let mode = settings.value("availability_mode", .word("latest", "all", "any"), default: "latest")
        var sources = settings.sections("availability").map { ($0, "topic", "value_template") }
        if settings.has("availability_topic") {
            sources.append((settings, "availability_topic", "availability_template"))
        }
        wired.presence.needsAll = mode != "any"
        wired.presence.reports = Array(
            repeating: false, count: mode == "latest" ? min(sources.count, 1) : sources.count)
        for (index, (source, topicKey, templateKey)) in sources.enumerated() {
            source.require(topicKey)
            let online = source.text("payload_available", "online")
            let offline = source.text("payload_not_available", "offline")
            let slot = mode == "latest" ? 0 : index
            let reader = reader(templateKey, in: source)
            if slot == 0, online == "online", offline == "offline" {
                // Nearly all entities have these, and a closure that captures nothing takes no memory.
                readEach(topicKey, in: source, with: reader, onlySets: false) {
                    $0.hear($1, at: 0, as: ("online", "offline"))
                }
            } else {
                readEach(topicKey, in: source, with: reader, onlySets: false) {
                    $0.hear($1, at: slot, as: (online, offline))
                }
            }
        }
        for index in wired.inlets.indices { wired.inlets[index].isAvailability = true }
    }

    /// Wires `expire_after`: the entity is unavailable until it reports, and again once it is silent for that long.
    func wireExpiry() {
        wired.presence.expiry = settings.seconds("expire_after").map(Expiry.init)
        wired.presence.isExpired = wired.presence.lifetime != nil
    }

    private func wireLenientPresence() {
        let availability = Availability(topics: settings.list("availability_topic", .topic), hub: wired.hub)
        wired.presence.lenient = availability
        availability.onChange = { [wired, unowned availability] in
            // The device's state may change unseen while it is offline.
            if !availability.isOnline, !wired.remembersState { wired.state = "unknown" }
            wired.changePresence { _ in }
        }
    }
}
