import Glibc

/// One open connection on the loop. It notices a broker that has gone silent.
final class Line {
    /// libmosquitto pings after three silent beats, and would wait three more for the answer.
    private static let mostSilentBeats = 5

    let connection: Connection
    /// How many messages were sent since the socket last took all pending data.
    var backlog: Int { unsent > 0 && connection.wantsToWrite ? unsent : 0 }

    /// Called now and then, once the connection has lasted a while.
    var onLasting: () -> Void = {}

    private var unsent = 0
    private let patience: Duration
    private let heartbeat: HubTimer
    private let socket: Int32
    private let loop: EventLoop
    private let watchdog: HubTimer
    private let onLoss: (Failure) -> Void
    private var isWatching = false
    private var isOpen = true
    private var hasMovedSinceWatch = false
    private var silentBeats = 0

    /// `patience` is how long sent data may go unconfirmed.
    init(
        _ connection: Connection, loop: EventLoop, patience: Duration, mayRead: @escaping () -> Bool = { true },
        onNews: @escaping (Connection.News) -> Void, onLoss: @escaping (Failure) -> Void
    ) {
        self.connection = connection
        self.loop = loop
        self.onLoss = onLoss
        socket = connection.socket
        self.patience = patience
        watchdog = loop.timer()
        heartbeat = loop.timer()
        setOption(socket, Int32(IPPROTO_TCP), TCP_USER_TIMEOUT, to: Int32(patience.seconds * 1000))
        heartbeat.start(after: Connection.keepAlive / 3, beat)
        loop.watch(
            socket, wantsToRead: mayRead, wantsToWrite: { connection.wantsToWrite },
            ready: { self.exchangeData(reading: mayRead(), onNews) })
    }

    func send(_ message: Message) {
        unsent = connection.send(message) ? 0 : unsent + 1
        if message.isConfirmed { watchConfirmations() }
    }

    private func beat() {
        onLasting()
        heartbeat.start(after: Connection.keepAlive / 3, beat)
        silentBeats += 1
        guard silentBeats < Self.mostSilentBeats else { return onLoss(Connection.silence) }
        do { try connection.keepAlive() } catch { onLoss(error) }
    }

    func abandon() {
        isOpen = false
        loop.unwatch(socket)
        watchdog.cancel()
        heartbeat.cancel()
    }

    private func exchangeData(reading: Bool, _ onNews: (Connection.News) -> Void) {
        hasMovedSinceWatch = true
        silentBeats = 0
        do {
            for news in try connection.exchangeData(reading: reading) where isOpen { onNews(news) }
        } catch {
            onLoss(error)
        }
    }

    /// TCP notices a dead network, but not a frozen broker whose kernel still takes the data.
    /// In a flood a confirmation comes late, behind the rest, so any sign of life will do.
    private func watchConfirmations() {
        guard !isWatching, connection.awaitsConfirmation else { return }
        isWatching = true
        hasMovedSinceWatch = false
        watchdog.start(after: patience / 2) { [self] in
            isWatching = false
            if hasMovedSinceWatch { watchConfirmations() } else { onLoss(Failure("it stopped confirming messages")) }
        }
    }
}
