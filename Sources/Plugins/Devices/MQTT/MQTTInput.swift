import HubCore

/// A contact behind the broker.
final class MQTTInput: Input {
    var onChange: () -> Void = {}
    private(set) var reading = Reading.offline

    private let availability: Availability
    /// Forgotten on going offline, because the door may move unseen meanwhile.
    private var latest = Reading.silent
    private var latestAt = Duration.zero

    init(_ dialect: InputDialect, config: Config, part: String = "", hub: Context) {
        availability = Availability(topics: dialect.availability, hub: hub)
        availability.onChange = { [unowned self] in
            // Some devices send their state just before `online`.
            if !availability.isOnline || hub.now.uptime > latestAt + .seconds(5) { latest = .silent }
            if availability.isOnline, let (topic, payload) = dialect.question { hub.publish(topic, payload) }
            update()
        }
        for topic in dialect.topics {
            config.claim(topic: topic)
            hub.subscribe(topic) { [self] message in
                guard !message.payload.isEmpty, let reading = try dialect.read(message, latest) else { return }
                // What an absent device left on the broker is stale.
                if availability.isOnline || !message.isRetained { (latest, latestAt) = (reading, hub.now.uptime) }
                update()
            }
        }
        hub.addCheck(config.path + part, needsBroker: true) { [self] in
            let presence = try availability.finding()
            if reading.isDefinite { return "It reads \(reading)." }
            guard dialect.question == nil else { return presence }
            throw Failure(
                "It has not reported on \(dialect.topics[0]). Check that topic, and have the device retain its state.")
        }
    }

    private func update() {
        let new = availability.isOnline ? latest : .offline
        if exchange(&reading, with: new) != new { onChange() }
    }
}
