/// One connection of the bridge. It takes in and sends out the topics of its plan, and no others.
final class BridgeLink {
    struct Plan {
        let name: String
        /// Whether messages wait at either end while the line is down.
        let isKept: Bool
        let incoming: [String]
        let outgoing: [String]
    }

    private static let longestWait = Duration.seconds(30)
    /// How many messages may wait for a slow line before the hub drops it, and sends the current states afresh.
    private static let longestBacklog = 50_000

    let plan: Plan
    /// Why the link is down.
    private(set) var failure: Failure?
    var isUp: Bool { line != nil }

    private let login: BrokerLogin
    private let hub: Hub
    private let loop: EventLoop
    private let onChange: () -> Void
    private let retry: HubTimer
    private var line: Line?
    private var hasStarted = false
    private var failures = 0
    /// The latest message on each topic that the outside broker has not confirmed, if the plan keeps messages.
    private var unconfirmed: [String: Message] = [:]
    /// The topics that were cleared while the line was down, such as those of an entity that is gone.
    private var clearings: Set<String> = []

    init(_ plan: Plan, login: BrokerLogin, hub: Hub, loop: EventLoop, onChange: @escaping () -> Void) {
        self.plan = plan
        self.login = login
        self.hub = hub
        self.loop = loop
        self.onChange = onChange
        retry = loop.timer()
    }

    func start() { if !exchange(&hasStarted, with: true) { connect() } }

    func close() { line?.connection.close() }

    func send(_ messages: [Message]) {
        for message in messages where goesOut(message.topic) {
            var copy = Message(message.topic, message.payload, retained: message.isRetained)
            if !plan.isKept, let correlation = message.extras.correlation { copy.extras.correlation = correlation }
            copy.isConfirmed = plan.isKept
            if plan.isKept { unconfirmed[copy.topic] = copy }
            if line == nil, copy.isRetained, copy.payload.isEmpty { clearings.insert(copy.topic) }
            line?.queue(copy)
        }
        line?.flush()
        if line?.backlog ?? 0 > Self.longestBacklog { lose(Failure("the line is too slow for the hub's messages")) }
    }

    private func goesOut(_ topic: String) -> Bool { plan.outgoing.contains { Topics.filter($0, matches: topic) } }

    private func connect() {
        let clientID = "hubd-\(hub.topics.prefix.filter { $0.isLetter || $0.isNumber })-\(plan.name)"
        let status = goesOut(hub.topics.status) ? hub.topics.status : nil
        loop.worker.run { [login, isKept = plan.isKept] () throws(Failure) in
            try Connection(
                login, clientID: clientID, will: status.map { Message($0, "offline".utf8) }, keepsSession: isKept)
        } then: { [self] result in
            switch result {
            case .success(let connection): adopt(connection)
            case .failure(let failure): tryAgain(after: failure)
            }
        }
    }

    private func adopt(_ connection: Connection) {
        line = Line(connection, loop: loop, patience: Connection.keepAlive, onNews: take, onLoss: lose)
        line?.onLasting = { [unowned self] in failures = 0 }
        failure = nil
        for filter in plan.incoming {
            let subscription = Connection.Subscription(
                filter: filter, identifier: nil, keepsRetainFlag: true, isConfirmed: plan.isKept)
            line?.request(.subscribe(subscription))
        }
        send(exchange(&clearings, with: []).map { Message($0, [], retained: true) })
        let status = Message(hub.topics.status, "online".utf8, retained: true)
        send(Array(unconfirmed.values) + hub.bus.retained(where: goesOut) + [status])
        onChange()
    }

    private func take(_ news: Connection.News) {
        switch news {
        case .message(var message, _):
            guard plan.incoming.contains(where: { Topics.filter($0, matches: message.topic) }) else {
                return hub.log.complain(
                    "The outside broker sent a topic that the bridge does not share. It is dropped.")
            }
            // A response topic would have the hub publish at home for a stranger.
            message.extras.replyRoute = nil
            hub.receive(message)
            guard !hub.claims.isSecret(message.topic), message.payload.count <= Limit.payloadBytes else { return }
            hub.uplink?.send([Message(message.topic, message.payload, retained: message.isRetained)])
        case .confirmed(let message, _):
            if unconfirmed[message.topic]?.payload == message.payload { unconfirmed[message.topic] = nil }
        case .subscriptionRefused(let filter): lose(Failure("it does not let the hub subscribe to \(filter)"))
        }
    }

    private func lose(_ cause: Failure) {
        guard let lost = exchange(&line, with: nil) else { return }
        lost.abandon()
        // The loss may show while the hub sends a turn's messages, and reporting it starts another turn, so the report
        // waits for a timer.
        retry.start(after: .zero) { [self] in
            onChange()
            tryAgain(after: cause)
        }
    }

    private func tryAgain(after cause: Failure) {
        failure = cause
        hub.log.complain("The bridge cannot reach \(login.address): \(cause). The hub keeps trying.")
        retry.start(after: min(.seconds(1 << min(failures, 5)), Self.longestWait), connect)
        failures += 1
    }
}
