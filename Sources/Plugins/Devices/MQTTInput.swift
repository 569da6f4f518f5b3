import HubCore

/// A contact that sends one payload for closed and another for open.
final class MQTTInput: Input {
    var onChange: () -> Void = {}
    private(set) var reading = Reading.offline

    private let availability: Availability
    /// Forgotten on going offline, because the door may move unseen meanwhile.
    private var latest = Reading.silent
    private var latestAt = Duration.zero

    init(_ config: Config, hub: Context) {
        let topic = config.value("topic", .topic)
        let closed = config.value("closed", .text, default: "closed")
        let open = config.value("open", .text, default: "open")
        let readings = Dictionary([(closed.lowercased(), Reading.closed), (open.lowercased(), .open)]) { $1 }
        if readings.count == 1 { config.fault("open", "it is the same as closed", fix: "Give each its own payload") }
        config.claim(topic: topic)

        availability = Availability(topic: config.optional("availability", .topic), hub: hub)
        availability.onChange = { [unowned self] in
            // Some devices send their state just before `online`.
            if !availability.isOnline || hub.now.uptime > latestAt + .seconds(5) { latest = .silent }
            update()
        }
        hub.subscribe(topic) { [self] message in
            guard !message.payload.isEmpty else { return }
            guard let reading = readings[message.text.trimmed.lowercased()] else {
                throw Failure("it is neither \"\(closed)\" nor \"\(open)\"")
            }
            // What an absent device left on the broker is stale.
            if availability.isOnline || !message.isRetained { (latest, latestAt) = (reading, hub.now.uptime) }
            update()
        }
    }

    private func update() {
        let new = availability.isOnline ? latest : .offline
        if exchange(&reading, with: new) != new { onChange() }
    }
}
