import Glibc
import HubCore

/// A channel of an Industrial Quad Relay Bricklet, reached through a Brick Daemon.
final class TinkerforgeOutput: Output {
    /// An unknown UID is never answered. The protocol's own bindings wait this long.
    private static let patience = Duration.milliseconds(2500)

    var onChange: () -> Void = {}
    /// In virtual time there is no connection, and the output counts as working.
    var isOnline: Bool { link != nil || !hub.isLive }

    private let hub: Context
    private let health: DeviceHealth
    private let timer: HubTimer
    private let open: @Sendable () throws(Failure) -> Link
    private var link: Link?
    private var isOn = false
    private var whenAnswered: [() -> Void] = []

    private struct Link {
        let socket: Int32
        var relay: QuadRelay

        /// Connects, and blocks until the device has shown what it is. It switches nothing.
        init(host: String, port: Int, relay: QuadRelay) throws(Failure) {
            socket = try OS.connectTCP(host: host, port: port, patience: patience)
            self.relay = relay
            let deadline = ContinuousClock.now + patience * 2
            do throws(Failure) {
                while self.relay.model == nil {
                    try flush()
                    guard ContinuousClock.now < deadline, try read() else { throw self.relay.silence(wasClosed: false) }
                }
            } catch {
                close(socket)
                throw error
            }
            _ = fcntl(socket, F_SETFL, O_NONBLOCK)
        }

        /// Sends the outgoing bytes. It never waits for room in the socket, since a pulse must never come late.
        mutating func flush() throws(Failure) {
            let bytes = exchange(&relay.outgoing, with: [])
            guard bytes.isEmpty || send(socket, bytes, bytes.count, Int32(MSG_NOSIGNAL)) == bytes.count else {
                throw Failure("the connection broke: \(OS.lastError)")
            }
        }

        /// Returns whether anything came.
        mutating func read() throws(Failure) -> Bool {
            guard let bytes = OS.readSome(from: socket) else { return false }
            guard !bytes.isEmpty else { throw relay.silence(wasClosed: true) }
            try relay.take(bytes)
            return true
        }
    }

    init(_ config: Config, hub: Context) {
        self.hub = hub
        health = DeviceHealth(config.path, hub: hub)
        timer = hub.timer()
        let host = config.value("host", .line, default: "localhost")
        let port = config.value("port", .integer(1...65535), default: 4223)
        let uid = config.value("uid", Self.uid)
        let channel = UInt8(config.value("channel", .integer(0...3), default: 0))
        let secret = config.optional("secret", .line.secret)
        let number = QuadRelay.uid(from: uid) ?? 0
        if number != 0 { config.claim("channel \(channel) of the bricklet \(uid)") }
        open = { @Sendable () throws(Failure) in
            try Link(
                host: host, port: port,
                relay: QuadRelay(uid: number, channel: channel, secret: secret, clientNonce: OS.randomBytes(4)))
        }
        hub.onStart(connect)
        hub.onStop { [self] in set(on: false) }
        hub.status.addCheck(config.path, needsBroker: false) { [open] in
            let link = try open()
            close(link.socket)
            return
                "\(uid) at \(host):\(port) is an Industrial Quad Relay \(link.relay.model == .first ? "1.0" : "2.0")."
        }
    }

    func set(on: Bool) {
        isOn = on
        tell { $0.set(on: on) }
    }

    func probe(then: @escaping () -> Void) {
        guard hub.isLive else { return hub.afterCommit(then) }
        whenAnswered.append(then)
        tell { $0.askIdentity() }
    }

    /// A daemon that has stalled would carry the pulse out whenever it wakes, so it must answer promptly first.
    func pulse(for length: Duration, to direction: Direction) {
        hub.afterCommit { [self] in
            let deadline = hub.now.uptime + .milliseconds(500)
            probe { [self] in
                guard hub.now.uptime <= deadline else {
                    return hub.log("The relay was not pulsed: its bricklet answered late.")
                }
                tell { $0.pulse(for: length) }
            }
        }
    }

    private func connect() {
        hub.io?.run(open) { [self] result in
            do throws(Failure) { link = try result.get() } catch { return health.failed(error, retrying: connect) }
            if let link { hub.io?.watch(link.socket, ready: read) }
            health.recovered()
            set(on: isOn)
            onChange()
        }
    }

    private func tell(_ order: @escaping (inout QuadRelay) -> Void) {
        hub.afterCommit { [self] in
            guard var current = link else { return }
            let wasWaiting = current.relay.isWaiting
            order(&current.relay)
            do throws(Failure) { try current.flush() } catch { return lose(error) }
            link = current
            if !wasWaiting { keepWatch() }
        }
    }

    private func read() {
        let wasWaiting = link?.relay.isWaiting
        do throws(Failure) { _ = try link?.read() } catch { return lose(error) }
        guard wasWaiting == true, link?.relay.isWaiting == false else { return }
        keepWatch()
        for action in exchange(&whenAnswered, with: []) { action() }
    }

    private func keepWatch() {
        guard let relay = link?.relay else { return }
        if relay.isWaiting { return timer.start(after: Self.patience) { self.lose(relay.silence(wasClosed: false)) } }
        timer.start(after: .seconds(5)) { self.tell { $0.sendProbe() } }
    }

    private func lose(_ failure: Failure) {
        guard let socket = exchange(&link, with: nil)?.socket else { return }
        hub.io?.unwatch(socket)
        close(socket)
        timer.cancel()
        whenAnswered = []
        health.failed(failure, retrying: connect)
        onChange()
    }

    private static var uid: Format<String> {
        Format(example: "dXj", placeholder: "") { text throws(BadValue) in
            guard QuadRelay.uid(from: text) != nil else {
                throw BadValue("is not a UID", fix: "Copy it from Brick Viewer")
            }
            return text
        }
    }
}
