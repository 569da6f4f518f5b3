/// Keeps the hub connected to its broker, with a new connection after each loss.
final class BrokerLink: Uplink {
    private static let longestWait = Duration.seconds(30)

    private let login: BrokerLogin
    private let isPrivate: Bool
    private let address: NetworkAddress
    private let hub: Hub
    private let loop: EventLoop
    private let retry: Alarm
    private let heartbeat: Alarm
    private let watchdog: Alarm
    private var live: (connection: Connection, socket: Int32)?
    /// What the broker owed when the watchdog was set.
    private var awaited: Set<Int32>?
    private var failures = 0
    private var lastComplaint: Failure?

    init(_ login: BrokerLogin, hub: Hub, loop: EventLoop) {
        self.login = login
        isPrivate = hub.settings.privateBroker != nil
        address = hub.settings.mqtt.login.address
        self.hub = hub
        self.loop = loop
        (retry, heartbeat, watchdog) = (loop.timer(), loop.timer(), loop.timer())
        connect()
    }

    func subscribe(_ subscription: Bus.Subscription) {
        // Only for commands does it matter that the sender set the retain flag. Phones set it on live positions.
        live?.connection.subscribe(
            subscription.filter, identifier: subscription.identifier, keepingRetainFlag: subscription.takesCommands)
    }

    func send(_ message: Message) {
        live?.connection.send(message)
        watchConfirmations()
    }

    func close() { live?.connection.close() }

    private func connect() {
        // A fixed id replaces the hub's own dead session. But whoever takes that id cuts the hub off, so at the
        // private broker, where no session outlives the hub, it has a random one.
        let clientID = isPrivate ? nil : "hubd-\(hub.topics.prefix)"
        loop.worker.run { [login, status = hub.topics.status] () throws(Failure) in
            try Connection(login, clientID: clientID, will: Message(status, "offline".utf8))
        } then: { [self] result in
            switch result {
            case .success(let connection): adopt(connection)
            case .failure(let failure): tryAgain(after: failure)
            }
        }
    }

    private func adopt(_ connection: Connection) {
        live = (connection, connection.socket)
        lastComplaint = nil
        loop.watch(connection.socket, wantsToWrite: { connection.wantsToWrite }, ready: exchangeData)
        heartbeat.start(after: Connection.keepAlive / 3, beat)
        hub.log.write("Connected to the \(isPrivate ? "private " : "")broker at \(address).")
        hub.brokerConnected(self)
    }

    private func exchangeData() {
        guard let connection = live?.connection else { return }
        do {
            for news in try connection.exchangeData() { pass(news) }
        } catch {
            lose(error)
        }
    }

    private func pass(_ news: Connection.News) {
        switch news {
        case .message(let message, let identifiers): hub.receive(message, identifiers: identifiers)
        case .confirmed(let message, let wasAccepted):
            if !wasAccepted { hub.log.complain("The broker does not let the hub publish on \(message.topic).") }
            if let confirm = message.onConfirmation { hub.turn { confirm(wasAccepted) } }
        case .subscriptionRefused(let filter):
            hub.log.complain("The broker does not let the hub subscribe to \(filter).")
        }
    }

    private func beat() {
        // Only a connection that has lasted ends the back-off, so a broker that drops each one at once is spared.
        failures = 0
        heartbeat.start(after: Connection.keepAlive / 3, beat)
        do { try live?.connection.keepAlive() } catch { lose(error) }
    }

    /// TCP notices a dead network, but not a frozen broker whose kernel still takes the data.
    private func watchConfirmations() {
        guard awaited == nil, let connection = live?.connection, !connection.unconfirmed.isEmpty else { return }
        awaited = Set(connection.unconfirmed.keys)
        watchdog.start(after: Connection.patience / 2) { [self] in
            if exchange(&awaited, with: nil)?.isSubset(of: connection.unconfirmed.keys) == true {
                return lose(Failure("it stopped confirming messages"))
            }
            watchConfirmations()
        }
    }

    private func lose(_ failure: Failure) {
        guard let socket = exchange(&live, with: nil)?.socket else { return }
        loop.unwatch(socket)
        heartbeat.cancel()
        watchdog.cancel()
        awaited = nil
        hub.log.write("Lost the broker at \(address): \(failure). Its devices are offline until it is back.")
        hub.brokerDisconnected()
        tryAgain(after: nil)
    }

    private func tryAgain(after failure: Failure?) {
        // The private broker takes a moment to listen, which is no news.
        if let failure, failure != lastComplaint, !isPrivate || failures > 8 {
            hub.log.write("Cannot reach the broker at \(address): \(failure). The hub keeps trying.")
            lastComplaint = failure
        }
        let first = Duration.milliseconds(isPrivate ? 4 : 250)
        retry.start(after: min(first * (1 << min(failures, 16)), Self.longestWait), connect)
        failures += 1
    }
}
