import HubCore
import Signals

/// A contact behind the broker.
final class MQTTInput: Witness {
    /// Some devices send their state just before `online`, by this much at most.
    private static let greeting = Duration.seconds(5)

    /// A report that is lost on the way to a gateway is not sent again, and nothing shows the loss.
    private static let intervalBehindGateway = Duration.seconds(300)

    var onChange: () -> Void = {}
    var onWord: () -> Void = {}
    /// Called when the device has just said that it is online, after any `onChange`.
    var onConnection: () -> Void = {}
    private(set) var reading = Reading.offline
    var proof: Proof { dialect.question != nil && dialect.canBeAsked() ? .answer : .lastWord }

    private let dialect: InputDialect
    private let availability: Availability
    private let hub: Context
    /// The last reading. It is forgotten when the device goes offline, because the door may move unseen meanwhile.
    private var latest = Reading.silent
    private var latestAt = Duration.zero
    private var source = Source.device
    /// When the hub sent the oldest question that the device has not answered.
    private var unansweredSince: Duration?

    /// Whether the broker may have been down. What it has kept is then from before a gap in which the device could not
    /// report, and no will tells of that.
    private var mayHaveLostBroker = false

    private enum Source { case device, deviceSaidToBeOffline, brokersStore }

    /// Whether a live `online` means that `latest` is from before a gap. No will tells of a gap if the broker restarted.
    private var hasReconnectedUnseen: Bool {
        switch source {
        case .brokersStore: hub.now.uptime > latestAt
        case .device where dialect.mayRepeatOnline: false
        case .device, .deviceSaidToBeOffline: hub.now.uptime > latestAt + Self.greeting
        }
    }

    init(_ dialect: InputDialect, config: Config, part: String = "", hub: Context) {
        self.dialect = dialect
        self.hub = hub
        availability = Availability(dialect.availability, hub: hub)
        (dialect.availability.topics + dialect.topics).forEach(hub.claims.prioritize)
        if let question = dialect.question { hub.claims.prioritize(topic: question.topic) }
        if let number = dialect.number {
            RelaySettings.Contacts.of(dialect.availability, in: hub).numbers.append(number)
        }
        availability.onWord = { [unowned self] word in
            let wasAway =
                dialect.cache?.noteAvailability(word)
                ?? (word.isLive && hasReconnectedUnseen)
            defer { if word.isLive, reading == .silent { onConnection() } }
            guard wasAway else { return }
            latest = .silent
            if availability.isOnline, word != .offline { ask() }
            update()
        }
        availability.onChange = { [unowned self] in
            if !availability.isOnline || hub.now.uptime > latestAt + Self.greeting { latest = .silent }
            if availability.isOnline { ask() }
            update()
        }
        hub.onStart { [self] in mayHaveLostBroker = hub.lifecycle.hasRebooted }
        hub.onBrokerChange { [self] in if !hub.isBrokerConnected { mayHaveLostBroker = true } }
        if dialect.cache != nil { hub.onStart { [self] in keepAsking(hub.timer()) } }
        let orders = OrderTopics.shared(in: hub)
        for topic in dialect.topics {
            hub.claims.claim(topic: topic)
            hub.broker.subscribe(topic) { [self] message in
                // An empty payload is someone clearing the topic.
                guard !message.payload.isEmpty, !orders.isEcho(message) else { return }
                // A gateway's cache has its own account of such gaps.
                if message.isRetained, mayHaveLostBroker, dialect.cache == nil { return }
                if let reading = try dialect.read(message) { take(reading, from: message) }
            } ifUnreadable: { [self] message in
                let wasDefinite = latest.isDefinite
                take(.unclear, from: message)
                if wasDefinite { ask() }
            }
        }
        hub.status.addCheck(config.path + part, needsBroker: true, finding)
    }

    private func take(_ new: Reading, from message: Message) {
        // What an absent device left on the broker is stale.
        guard availability.isOnline || !message.isRetained else { return }
        // A gateway that repeats its cache is not the device speaking.
        let isFirstHand = !message.isRetained && dialect.cache?.wasFirstHand != false
        latest = new
        latestAt = hub.now.uptime
        source = message.isRetained ? .brokersStore : availability.isOnline ? .device : .deviceSaidToBeOffline
        // A device that reports is there, even if its `offline` was never taken back.
        if new.isDefinite { availability.noteSignOfLife() }
        update()
        guard new.isDefinite, isFirstHand else { return }
        unansweredSince = nil
        onWord()
    }

    func ask() {
        guard proof == .answer, let (topic, payload) = dialect.question else { return }
        dialect.cache?.noteQuestion()
        unansweredSince = unansweredSince ?? hub.now.uptime
        hub.publish(topic, payload)
    }

    private func keepAsking(_ timer: HubTimer) {
        timer.start(after: Self.intervalBehindGateway) { [self] in
            if availability.isOnline { ask() }
            keepAsking(timer)
        }
    }

    private func update() {
        let new = availability.isOnline ? latest : .offline
        if exchange(&reading, with: new) != new { onChange() }
    }

    private func finding() throws(Failure) -> String {
        let presence = try availability.finding()
        if hub.isLive, reading != .unclear, let since = unansweredSince, hub.now.uptime > since + .seconds(2) {
            throw Failure(
                "It does not answer the hub's questions. Check its power, its network and its account's topics.")
        }
        if reading.isDefinite { return "It reads \(reading)." }
        if !dialect.isExpected() { return "It has none, as far as the hub knows." }
        if dialect.cache?.isInDoubt == true {
            throw Failure("Zigbee2MQTT has been away, so its reading may be old. Move the door once.")
        }
        if reading == .unclear { throw Failure("Its last report on \(dialect.topics[0]) is neither closed nor open.") }
        guard proof != .answer else { return presence }
        throw Failure(
            "It has not reported on \(dialect.topics[0]). Check that topic, and have the device retain its state and say it each time it connects."
        )
    }
}
