import Glibc

/// One open connection on the loop. It notices a broker that has gone silent.
final class Line {
    /// The line pings at every third beat, so after this many silent ones a ping has gone unanswered for a whole beat.
    private static let mostSilentBeats = 5
    /// How long the line handles what has come before the loop looks at its other descriptors.
    private static let share = Duration.milliseconds(2)

    let connection: Connection
    /// How many messages were sent since the socket last took all pending data.
    var backlog: Int { connection.wantsToWrite ? unsent : 0 }

    /// Called now and then, once the connection has lasted a while.
    var onLasting: () -> Void = {}

    private var unsent = 0
    private let patience: Duration
    private let heartbeat: HubTimer
    private let loop: EventLoop
    private let watchdog: HubTimer
    private let takesNews: () -> Bool
    private let onNews: (Connection.News) -> Void
    private let onLoss: (Failure) -> Void
    private var isWatching = false
    private var isOpen = true
    /// Whether the line is handing out what one read has brought. The answers to all of that go in one write.
    private var isHandingOut = false
    private var hasMovedSinceWatch = false
    private var silentBeats = 0
    private var beats = 0

    /// `patience` is how long sent data may go unconfirmed.
    init(
        _ connection: Connection, loop: EventLoop, patience: Duration, takesNews: @escaping () -> Bool = { true },
        onNews: @escaping (Connection.News) -> Void, onLoss: @escaping (Failure) -> Void
    ) {
        self.connection = connection
        self.loop = loop
        self.takesNews = takesNews
        self.onNews = onNews
        self.onLoss = onLoss
        self.patience = patience
        watchdog = loop.timer()
        heartbeat = loop.timer()
        setOption(connection.socket, Int32(IPPROTO_TCP), TCP_USER_TIMEOUT, to: Int32(patience.seconds * 1000))
        heartbeat.start(after: connection.terms.keepAlive / 3, beat)
        loop.watch(connection.socket, for: "the broker", ready: exchangeData)
        attendIfBusy()
    }

    /// Leaves a message for `flush`.
    func queue(_ message: Message) {
        unsent = connection.wantsToWrite ? unsent + 1 : 1
        connection.queue(message)
        if message.isConfirmed { watchConfirmations() }
    }

    /// Sends what is queued. Unless it `isUrgent`, that may wait the moment until the line's share is over.
    func flush(isUrgent: Bool = false) {
        guard isUrgent || !isHandingOut else { return }
        connection.flush()
        attendIfBusy()
    }

    func request(_ request: Connection.Request) {
        connection.request(request)
        attendIfBusy()
    }

    func abandon() {
        isOpen = false
        loop.unwatch(connection.socket)
        watchdog.cancel()
        heartbeat.cancel()
    }

    private func attendIfBusy() {
        if isOpen, connection.hasNews || connection.wantsToWrite {
            loop.attend(to: connection.socket, interest: interest)
        }
    }

    private func interest() -> EventLoop.Interest {
        let input: EventLoop.Interest = !connection.hasNews ? .reading : takesNews() ? .goingOn : []
        return connection.wantsToWrite ? input.union(.writing) : input
    }

    private func exchangeData() {
        hasMovedSinceWatch = true
        silentBeats = 0
        // A broken socket is always ready, so it is read even if its news cannot be taken.
        do { if !connection.hasNews || !takesNews() && !connection.wantsToWrite { try connection.read() } } catch {
            return onLoss(error)
        }
        isHandingOut = true
        while isOpen, takesNews(), let news = connection.nextNews() {
            onNews(news)
            if connection.hasNews, loop.stretch > Self.share { break }
        }
        isHandingOut = false
        flush()
    }

    private func beat() {
        onLasting()
        heartbeat.start(after: connection.terms.keepAlive / 3, beat)
        beats += 1
        silentBeats += 1
        guard silentBeats < Self.mostSilentBeats else { return onLoss(Connection.silence) }
        if beats.isMultiple(of: 3) { connection.ping() }
        attendIfBusy()
    }

    /// TCP notices a dead network, but not a frozen broker whose kernel still takes the data.
    /// In a flood a confirmation comes late, behind the rest, so any sign of life will do.
    private func watchConfirmations() {
        guard !isWatching, connection.awaitsConfirmation else { return }
        isWatching = true
        hasMovedSinceWatch = false
        watchdog.start(after: patience / 2) { [self] in
            isWatching = false
            guard hasMovedSinceWatch || connection.hasNews else {
                return onLoss(Failure("it stopped confirming messages"))
            }
            watchConfirmations()
        }
    }
}
