import Glibc
import HubCore

/// Takes connections, and hands over their requests in turn.
///
/// The server runs on the hub's loop. It rests after each request, so that no client can keep the loop from the door.
final class Server {
    private static let rest = Duration.milliseconds(5)
    private static let (mostVerified, mostStrangers) = (32, 16)
    /// How long an unverified connection may stay, which is time enough to find the setup code and type it.
    private static let strangersStay = Duration.seconds(180)

    private let hub: Context
    private let answer: (Request, Connection, _ finish: @escaping (Response) -> Void) -> Void
    private let resting: HubTimer
    private let sweeping: HubTimer
    private var isResting = false
    private var all: [Connection] = []
    private var waiting: [Connection] = []

    var connections: [Connection] { all.filter(\.isOpen) }

    init(hub: Context, answer: @escaping (Request, Connection, _ finish: @escaping (Response) -> Void) -> Void) {
        self.hub = hub
        self.answer = answer
        resting = hub.timer()
        sweeping = hub.timer()
    }

    func listen(on address: NetworkAddress) throws(Failure) {
        guard let listener = try SocketAddress(address)?.bound() else { throw Failure("that is no IP address") }
        _ = fcntl(listener, F_SETFL, O_NONBLOCK)
        Glibc.listen(listener, 16)
        hub.io?.watch(listener) { self.accept(from: listener) }
    }

    private func accept(from listener: Int32) {
        let descriptor = Glibc.accept(listener, nil, nil)
        guard descriptor >= 0 else { return }
        _ = (fcntl(descriptor, F_SETFL, O_NONBLOCK), fcntl(descriptor, F_SETFD, FD_CLOEXEC))
        // Keep-alive finds dead connections, since a phone that leaves the house does not say so.
        for (level, option) in [(SOL_SOCKET, SO_KEEPALIVE), (Int32(IPPROTO_TCP), TCP_NODELAY)] {
            setsockopt(descriptor, level, option, [Int32(1)], 4)
        }
        all.append(Connection(descriptor, hub: hub, onInput: enqueue))
        sweep()
    }

    /// Makes room by closing the connections that have been idle longest. A stranger never pushes out a verified
    /// controller.
    private func sweep() {
        let newestFirst = connections.sorted(by: \.lastActive).reversed()
        let strangers = newestFirst.filter { $0.controller == nil }
        let now = hub.now.uptime
        for idle in newestFirst.filter({ $0.controller != nil }).dropFirst(Self.mostVerified) { idle.close() }
        for (index, stranger) in strangers.enumerated()
        where index >= Self.mostStrangers || now >= stranger.lastActive + Self.strangersStay { stranger.close() }
        (all, waiting) = (connections, waiting.filter(\.isOpen))
        sweeping.start(at: strangers.last(where: \.isOpen).map { $0.lastActive + Self.strangersStay }, sweep)
    }

    private func enqueue(_ connection: Connection) {
        if !waiting.contains(where: { $0 === connection }) { waiting.append(connection) }
        if !isResting { serveNext() }
    }

    private func serveNext() {
        waiting.removeAll { !$0.isOpen || $0.isAwaitingAnswer }
        isResting = !waiting.isEmpty
        guard isResting else { return }
        serve(waiting.removeFirst())
        resting.start(after: Self.rest, serveNext)
    }

    private func serve(_ connection: Connection) {
        do {
            guard let request = try connection.wire.nextRequest() else { return }
            if connection.controller != nil { connection.lastActive = hub.now.uptime }
            connection.isAwaitingAnswer = true
            answer(request, connection) { [self] response in
                connection.send(response)
                connection.isAwaitingAnswer = false
                if connection.wire.hasInput { enqueue(connection) }
            }
        } catch {
            hub.complain("A HomeKit connection was closed: \(error).")
            connection.close()
        }
    }
}
