import Drivers
import ESPHomeAPI
import HubCore

/// A device as its entities and its drivers see it. It exists before its settings are read, since a driver may come first.
final class Node {
    /// An entity that a driver has taken for a section of the configuration.
    struct Claim {
        let section: String
        let movesDoor: Bool
        let part: (Contents) -> Part?
    }

    /// An order that has not arrived by then is thrown away with its connection, since a pulse must never come late.
    private static let longestDelivery = Duration.seconds(1)

    let name: String
    /// What the device last listed, in this connection or an earlier one.
    var contents: Contents? { didSet { for tell in onContents { tell() } } }
    /// The connection, once the device has given its list.
    var session: Session?
    /// Whether the device is connected, and has reported its states.
    private(set) var isOnline = false
    /// Whether the device has left in good order, to sleep.
    private(set) var isAsleep = false
    var claims: [Claim] = []

    var onContents: [() -> Void] = []
    var onChange: [() -> Void] = []
    var onState: [(Part, Record) -> Void] = []
    /// The handlers for messages that are no states, by their ids.
    private(set) var onMessage: [Int: [([UInt8]) -> Void]] = [:]
    private let hub: Context

    /// Whether there is no network, as in a replay. An output then counts as working.
    var isImaginary: Bool { !hub.isLive && Dialer.of(hub) == nil }

    static func named(_ name: String, in hub: Context) -> Node {
        hub.services.shared("node \(name)") { Node(name, hub: $0) }
    }

    /// The device that a driver's key `node` names.
    static func named(in config: Config, hub: Context) -> Node {
        named(config.value("node", config.reference(to: ESPHome.key)), in: hub)
    }

    private init(_ name: String, hub: Context) {
        self.name = name
        self.hub = hub
    }

    func on(_ schema: Schema, _ handle: @escaping (Record) -> Void) {
        onMessage[schema.id, default: []].append { schema.unpack($0).map(handle) }
    }

    func show(isOnline: Bool, isAsleep: Bool = false) {
        self.isOnline = isOnline
        self.isAsleep = isAsleep
        for tell in onChange { tell() }
    }

    /// Throws the refusal for a command while the device cannot be reached.
    func requireOnline() throws(Reply) {
        guard isOnline else { throw .refused("unavailable", "\(name) is \(isAsleep ? "asleep" : "offline").") }
    }

    /// Sends a message once the hub's changes are on disk, unless the connection has ended by then.
    func send(_ schema: Schema, _ values: [String: JSON] = [:]) {
        hub.afterCommit { [session] in session?.send(schema, values) }
    }

    func order(_ part: Part, _ values: [String: JSON]) {
        if let schema = part.kind.messages.order { send(schema, part.address.merging(values) { $1 }) }
    }

    /// Calls back once the device has just shown that it is there, and never if it does not.
    func probe(then: @escaping () -> Void) {
        guard !isImaginary else { return hub.afterCommit(then) }
        hub.afterCommit { [session] in session?.ping(then: then) }
    }

    /// Gives an order that moves a door, now or not at all. `ending` follows after its delay, whatever the loop does.
    ///
    /// One that `isUrgent` does not wait for a sign of life, since it is the last chance to keep the door from moving.
    func orderAtOnce(
        _ part: Part, _ values: [String: JSON], ending: (values: [String: JSON], delay: Duration)? = nil,
        isUrgent: Bool = false
    ) {
        hub.afterCommit { [self, session] in
            guard let session, let schema = part.kind.messages.order else { return }
            let deadline = hub.now.uptime + .milliseconds(500)
            func send() {
                guard hub.now.uptime <= deadline else {
                    return hub.log("\(name) was not told to move its door: it answered late.")
                }
                session.send(schema, part.address.merging(values) { $1 })
                let watchdog = hub.timer()
                watchdog.start(after: Self.longestDelivery) {
                    session.end(Failure("it did not confirm an order to its door"))
                }
                session.pingAnew(then: watchdog.cancel)
                if let ending { session.send(schema, part.address.merging(ending.values) { $1 }, after: ending.delay) }
            }
            if isUrgent || hub.now.uptime <= session.lastHeard + .milliseconds(100) {
                send()
            } else {
                session.ping(then: send)
            }
        }
    }
}
