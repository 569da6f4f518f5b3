/// Keeps the hub connected to its broker, with new connections after each loss.
final class BrokerLink: Uplink {
    private static let longestWait = Duration.seconds(30)
    /// How long sent data may go unconfirmed. It is less than the shortest warning, so that a warning that never
    /// reached the broker is void before its pulse.
    private static let patience = Duration.seconds(4)
    /// How many answers may wait to be sent before the hub stops reading even its urgent topics.
    private static let longestBacklog = 10_000

    /// Called when the broker takes a connection, and then says nothing on it.
    var onSilence: () -> Void = {}

    private let login: BrokerLogin
    private let isPrivate: Bool
    private let address: NetworkAddress
    private let hub: Hub
    private let loop: EventLoop
    private let retry: HubTimer
    private var lanes = Lanes(urgentTopics: [])
    private var general: Line?
    /// The connection for urgent topics. It is nil while the broker is away, and also where no topic is urgent.
    private var urgent: Line?
    /// How much of what came with the subscriptions has yet to be handled.
    private var firstNews = 0
    private var failures = 0
    private var lastComplaint: Failure?

    var isCatchingUp: Bool { firstNews > 0 || hub.longWork.holdsMessages }

    private var lines: [Line] { [urgent, general].compactMap(\.self) }

    init(_ login: BrokerLogin, hub: Hub, loop: EventLoop) {
        self.login = login
        isPrivate = hub.settings.privateBroker != nil
        address = hub.settings.mqtt.login.address
        self.hub = hub
        self.loop = loop
        retry = loop.timer()
        connect()
    }

    func subscribe(_ filter: Bus.Filter) {
        let new = lanes.add(filter, in: hub)
        for (line, entries) in [(general, new.general), (urgent, new.urgent)] {
            for entry in entries { line?.request(.subscribe(entry)) }
        }
    }

    /// An urgent topic stays subscribed, since it was claimed for as long as the hub runs.
    func unsubscribe(_ filter: Bus.Filter) { general?.request(.unsubscribe(filter.text)) }

    func send(_ messages: [Message]) {
        var hasUrgent = false
        for message in messages {
            let isUrgent = lanes.urgentTopics.contains(message.topic)
            hasUrgent = hasUrgent || isUrgent
            (isUrgent ? urgent : general)?.queue(message)
        }
        if hasUrgent { urgent?.flush(isUrgent: true) }
        general?.flush(isUrgent: hub.settings.hasOneConnection)
    }

    func close() { for line in lines { line.connection.close() } }

    private func isUrgent(_ message: Message) -> Bool { urgent != nil && lanes.urgentTopics.contains(message.topic) }

    private func connect() {
        // A fixed id replaces the hub's own dead session. But whoever takes that id cuts the hub off, so at the
        // private broker, where no session outlives the hub, it has a random one.
        let clientID = isPrivate ? nil : "hubd-\(hub.topics.prefix)"
        lanes = Lanes(urgentTopics: hub.settings.hasOneConnection ? [] : hub.claims.urgentTopics)
        let wanted = hub.bus.filters.map { lanes.add($0, in: hub) }
        let needsTwo = !lanes.urgentTopics.isEmpty
        let lists = hub.claims.largeTopics
        loop.worker.run { [login, status = hub.topics.status] () throws(Failure) -> (Connection, Connection?) in
            let general = try Connection(
                login, clientID: clientID, will: Message(status, "offline".utf8), largeTopics: lists)
            try general.subscribeAndWait(wanted.flatMap(\.general))
            // The urgent connection opens last, so that no urgent command grows old while the hub subscribes to
            // thousands of sensors.
            let urgent = needsTwo ? try Connection(login, clientID: clientID.map { "\($0)-doors" }, will: nil) : nil
            try urgent?.subscribeAndWait(wanted.flatMap(\.urgent))
            return (general, urgent)
        } then: { [self] result in
            switch result {
            case .success(let (general, urgent)): adopt(general, urgent)
            case .failure(let failure): tryAgain(after: failure)
            }
        }
    }

    private func adopt(_ generalConnection: Connection, _ urgentConnection: Connection?) {
        // A hub that read faster than the broker takes its answers would fill the memory with them.
        func line(_ connection: Connection, isUrgent: Bool) -> Line {
            let room = isUrgent ? Self.longestBacklog : 0
            return Line(
                connection, loop: loop, patience: Self.patience,
                takesNews: { [unowned self] in
                    general?.backlog ?? 0 <= room && (isUrgent || !hub.longWork.holdsMessages)
                },
                onNews: { [unowned self] in pass($0, fromUrgentLine: isUrgent) }, onLoss: lose)
        }
        general = line(generalConnection, isUrgent: false)
        urgent = urgentConnection.map { line($0, isUrgent: true) }
        firstNews = generalConnection.newsCount
        lastComplaint = nil
        // Only a connection that has lasted ends the back-off, so a broker that drops each one at once is spared.
        general?.onLasting = { [unowned self] in failures = 0 }
        hub.log.write("Connected to the \(isPrivate ? "private " : "")broker at \(address).")
        hub.brokerConnected(self)
        // A door learns how it stands before the house's thousands of retained messages are handled.
        while let news = urgent?.connection.nextNews() { pass(news, fromUrgentLine: true) }
        loop.meter.work = .other("the new connection to the broker")
    }

    private func pass(_ news: Connection.News, fromUrgentLine: Bool) {
        if !fromUrgentLine, firstNews > 0 { firstNews -= 1 }
        switch news {
        case .message(let message, _) where fromUrgentLine: hub.receive(message)
        // A wide filter brings a second copy of an urgent message, or the echo of the hub's own.
        case .message(let message, let identifier):
            if !isUrgent(message) { hub.receive(message, identifier: identifier) }
        case .confirmed(let message, let delivery):
            if delivery == .refused { hub.log.complain("The broker does not let the hub publish on \(message.topic).") }
            if let confirm = message.extras.onConfirmation { hub.turn { confirm(delivery) } }
        case .subscriptionRefused(let filter):
            hub.log.complain("The broker does not let the hub subscribe to \(filter).")
        }
    }

    private func lose(_ failure: Failure) {
        guard general != nil else { return }
        for line in lines { line.abandon() }
        general = nil
        urgent = nil
        hub.log.write("Lost the broker at \(address): \(failure). Its devices are offline until it is back.")
        loop.meter.work = .other("the loss of the broker")
        hub.brokerDisconnected()
        tryAgain(after: nil)
    }

    private func tryAgain(after failure: Failure?) {
        // The private broker takes a moment to listen, which is no news.
        if let failure, failure != lastComplaint, !isPrivate || failures > 8 {
            hub.log.write("Cannot reach the broker at \(address): \(failure). The hub keeps trying.")
            lastComplaint = failure
        }
        if failure == Connection.silence { onSilence() }
        let first = Duration.milliseconds(isPrivate ? 4 : 250)
        retry.start(after: min(first * (1 << min(failures, 16)), Self.longestWait), connect)
        failures += 1
    }
}
