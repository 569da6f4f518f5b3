/// One open connection on the loop. It notices a broker that has gone silent.
final class Line {
    /// libmosquitto pings after three silent beats, and would wait three more for the answer.
    private static let mostSilentBeats = 5

    let connection: Connection
    /// Messages sent since the socket last took all that there was.
    var backlog: Int { unsent > 0 && connection.wantsToWrite ? unsent : 0 }

    private var unsent = 0
    private let socket: Int32
    private let loop: EventLoop
    private let watchdog: HubTimer
    private let onLoss: (Failure) -> Void
    private var isWatching = false
    private var isOpen = true
    private var hasMovedSinceWatch = false
    private var silentBeats = 0

    init(
        _ connection: Connection, loop: EventLoop, mayRead: @escaping () -> Bool,
        onNews: @escaping (Connection.News) -> Void, onLoss: @escaping (Failure) -> Void
    ) {
        (self.connection, self.loop, self.onLoss) = (connection, loop, onLoss)
        socket = connection.socket
        watchdog = loop.timer()
        loop.watch(
            socket, wantsToRead: mayRead, wantsToWrite: { connection.wantsToWrite },
            ready: { self.exchangeData(reading: mayRead(), onNews) })
    }

    func send(_ message: Message) {
        unsent = connection.send(message) ? 0 : unsent + 1
        if message.isConfirmed { watchConfirmations() }
    }

    /// Call it every third of `Connection.keepAlive`.
    func beat() throws(Failure) {
        silentBeats += 1
        guard silentBeats < Self.mostSilentBeats else { throw Connection.silence }
        try connection.keepAlive()
    }

    func abandon() {
        isOpen = false
        loop.unwatch(socket)
        watchdog.cancel()
    }

    private func exchangeData(reading: Bool, _ onNews: (Connection.News) -> Void) {
        (hasMovedSinceWatch, silentBeats) = (true, 0)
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
        (isWatching, hasMovedSinceWatch) = (true, false)
        watchdog.start(after: Connection.patience / 2) { [self] in
            isWatching = false
            if hasMovedSinceWatch { watchConfirmations() } else { onLoss(Failure("it stopped confirming messages")) }
        }
    }
}
