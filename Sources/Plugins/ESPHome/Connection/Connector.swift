import Drivers
import ESPHomeAPI
import Glibc
import HubCore

/// Keeps a device connected, makes sure that it is the right one, and hands its messages to its ``Node``.
final class Connector {
    /// A device whose first states take longer than this counts as online without the rest.
    private static let longestGreeting = Duration.seconds(3)

    private let node: Node
    private let address: NetworkAddress
    private let key: [UInt8]?
    private let mac: String?
    private let hub: Context
    private let health: DeviceHealth
    private let timer: HubTimer
    private let stored: Stored<[Contents.Entry]>
    private var session: Session?
    private var failure: Failure?
    private var failures = 0
    private var connectedAt: Duration?
    /// How many entities have yet to report in this connection.
    private var unreported = 0

    init(_ node: Node, address: NetworkAddress, key: [UInt8]?, mac: String?, hub: Context) {
        self.node = node
        self.address = address
        self.key = key
        self.mac = mac
        self.hub = hub
        health = DeviceHealth("The ESPHome device \(node.name)", hub: hub)
        timer = hub.timer()
        stored = hub.stored("contents", default: [])
        Connectors.shared(in: hub).all.append(self)
        hub.onStart(start)
        // The goodbye waits for the drivers, which switch their outputs off.
        hub.onStop { [self] in hub.later(about: node.name) { hub.afterCommit { self.session?.leave() } } }
        hub.status.addRow(to: ESPHome.key, status)
        hub.status.addCheck("\(ESPHome.key).\(node.name)", needsBroker: true, finding)
    }

    private func start() throws(Failure) {
        guard Schema.isAvailable else { throw Failure("it needs the package libprotobuf-c1") }
        node.contents = Contents(stored.value).flatMap { $0.mac == mac ?? $0.mac ? $0 : nil }
        if node.contents?.sleeps == true { node.show(isOnline: false, isAsleep: true) }
        connect()
    }

    private func connect() {
        Dialer.of(hub)?.connect(address) { [self] result in
            switch result {
            case .success(let stream): begin(Session(stream, key: key, hub: hub))
            case .failure where node.isAsleep: retry(after: .seconds(2))
            case .failure(let failure): lose(failure)
            }
        }
    }

    private func begin(_ new: Session) {
        session = new
        new.onIdentity = check
        new.onList = take
        new.onMessage = take
        new.onEnd = lose
        new.begin()
    }

    private func check(name: String, mac found: String) throws(Failure) {
        guard let expected = mac ?? node.contents?.mac, expected != found else { return }
        throw Failure(
            "another device answers at \(address): \(name.abridged(to: 60).printable), which is \(found) and not \(expected). Correct `host`, or if you have replaced it, write `mac: \(found)`"
        )
    }

    /// Two sections may name one device, by its name and by its address. Only the one that a door knows of is guarded.
    private func standAlone(as mac: String) throws(Failure) {
        for rival in Connectors.shared(in: hub).all where rival !== self && rival.node.contents?.mac == mac {
            guard rival.node.claims.isEmpty, !node.claims.isEmpty else { throw rival.sameDevice }
            rival.session?.end(sameDevice)
            rival.stored.setSoon([])
            rival.node.contents = nil
        }
    }

    private var sameDevice: Failure {
        Failure("it is the same device as \(ESPHome.key).\(node.name). Remove one of the two")
    }

    private func take(_ entries: [Contents.Entry]) throws(Failure) {
        if entries != node.contents?.entries {
            let contents = Contents(entries)
            try standAlone(as: contents?.mac ?? "")
            node.contents = contents
            stored.setSoon(entries)
        }
        node.session = session
        unreported = node.contents?.parts.count { $0.kind.reportsAtOnce } ?? 0
        for request in [Schema.askStates, .askForCalls, .askForWishes] { session?.send(request) }
        timer.start(after: unreported == 0 ? .zero : Self.longestGreeting, arrive)
    }

    private func take(_ id: Int, _ body: [UInt8]) {
        guard let schema = Kind.stateSchemas[id] else {
            for handle in node.onMessage[id] ?? [] { handle(body) }
            return
        }
        guard let state = schema.unpack(body), let part = node.contents?.part(reportedBy: id, state) else { return }
        let isFirst = exchange(&part.state, with: state) == nil && part.kind.reportsAtOnce
        let cause = hub.cause
        // A first report tells how things are, which may have been so for long.
        if isFirst { hub.cause.isDoubtful = true }
        for tell in node.onState { tell(part, state) }
        if isFirst { unreported -= 1 }
        if isFirst, unreported == 0 { arrive() }
        hub.cause = cause
    }

    private func arrive() {
        guard !node.isOnline else { return }
        timer.cancel()
        failure = nil
        connectedAt = hub.now.uptime
        health.recovered()
        node.show(isOnline: true)
    }

    /// `cause` is nil if the device has said goodbye, as it does before it restarts or sleeps.
    private func lose(_ cause: Failure?) {
        session = nil
        node.session = nil
        for part in node.contents?.parts ?? [] { part.state = nil }
        let sleeps = node.contents?.sleeps == true
        node.show(isOnline: false, isAsleep: sleeps && cause == nil)
        // A device that drops each connection at once must not be dialled in a tight loop.
        let hasLasted = exchange(&connectedAt, with: nil).map { hub.now.uptime > $0 + .seconds(10) } ?? false
        failures = hasLasted ? 0 : min(failures + 1, 10)
        failure = cause
        if let cause { health.failed(cause) {} }
        // A sleeper is awake for seconds only, and a door should not be out of sight for long.
        let longest = sleeps ? 2.0 : node.claims.isEmpty ? 60 : 10
        retry(after: .seconds(min(cause == nil ? 5 : pow(1.8, Double(failures)), longest)))
    }

    private func retry(after delay: Duration) { timer.start(after: delay, connect) }

    private func status() -> KeyValuePairs<String, JSON> {
        [
            "name": .string(node.name), "address": "\(address)",
            "state": node.isOnline ? "connected" : node.isAsleep ? "asleep" : "offline",
            "version": JSON(node.contents?.device.text("version").abridged(to: 30).printable),
            "encrypted": .bool(key != nil),
        ]
    }

    private func finding() throws(Failure) -> String {
        guard hub.isLive else { return "Start the hub to see whether it answers." }
        if let failure { throw failure }
        return node.isOnline ? "It is connected." : node.isAsleep ? "It is asleep." : "The hub is connecting to it."
    }
}

private final class Connectors {
    var all: [Connector] = []

    static func shared(in hub: Context) -> Connectors {
        hub.services.shared("esphome connectors") { _ in Connectors() }
    }
}
