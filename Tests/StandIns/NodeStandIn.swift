import Drivers
import ESPHomeAPI
import HubCore

/// The device's end of ESPHome's protocol, in virtual time, for the tests and the simulation.
///
/// It shares the hub's schemas, so it proves nothing about those. Tests/ESPHome does, with the real firmware.
public final class NodeStandIn {
    /// One of the device's entities. It reports each change of `state`.
    public final class Part {
        public var state: [String: JSON] { didSet { if state != oldValue { node?.report(self) } } }
        public var onOrder: (Record) -> Void = { _ in }
        fileprivate let kind: EntityMessages
        fileprivate let listing: [String: JSON]
        fileprivate weak var node: NodeStandIn?

        fileprivate init(_ kind: EntityMessages, listing: [String: JSON], state: [String: JSON], node: NodeStandIn) {
            (self.kind, self.listing, self.state, self.node) = (kind, listing, state, node)
        }
    }

    /// The devices by their hosts' names. Each test or household sets its own.
    @TaskLocal public static var network = Network()

    public final class Network: @unchecked Sendable {
        public var nodes: [String: NodeStandIn] = [:]
        public init() {}
    }

    public var identity: [String: JSON]
    public var parts: [Part] = []
    /// Gets every message of the hub's.
    public var onMessage: (_ id: Int, _ body: [UInt8]) -> Void = { _, _ in }
    /// Carries out something that travels over the network. Without it, that takes no time.
    public var travel: ((@escaping () -> Void) -> Void)?
    /// While this is false, what either side sends waits, as it does in TCP.
    public var isReachable = true { didSet { connection?.flush() } }
    /// When the hub has tried to connect, by its uptime.
    public private(set) var dialled: [Duration] = []
    private var connection: Connection?

    public var isConnected: Bool { isReachable && connection?.isOpen == true && connection?.isForgotten == false }

    public init(_ name: String, project: String = "") {
        let mac = String(String(name.utf8.stableHash | 1 << 63, radix: 16).suffix(12))
        identity = ["name": .string(name), "mac": .string(mac), "project": .string(project)]
        Self.network.nodes[name] = self
    }

    @discardableResult
    public func add(
        _ kind: EntityMessages, _ name: String, _ listing: [String: JSON] = [:], state: [String: JSON] = [:]
    ) -> Part {
        let own: [String: JSON] = ["name": .string(name), "key": JSON(Int(name.utf8.stableHash >> 33))]
        parts.append(Part(kind, listing: listing.merging(own) { $1 }, state: state, node: self))
        return parts[parts.count - 1]
    }

    public func send(_ schema: Schema, _ values: [String: JSON] = [:]) {
        send(bytes: Frames().writer.frame(schema, values))
    }

    public func send(bytes: [UInt8]) { if connection?.isForgotten == false { connection?.toHub(bytes) } }

    /// The device forgets its connection, and tells the hub only when that next sends something.
    public func forgetConnection() { connection?.forget() }

    /// The hub has lost its power, and with it all that it had yet to send.
    public func loseHub() { connection?.close(discarding: true) }

    private func report(_ part: Part) {
        guard connection?.wantsStates == true, let schema = part.kind.state else { return }
        send(schema, part.state.merging(["key": part.listing["key"] ?? 0]) { $1 })
    }

    fileprivate func accept(_ hub: Context, then answer: @escaping Dialer.Answer) {
        dialled = dialled.suffix(99) + [hub.now.uptime]
        guard isReachable else {
            return hub.timer().start(after: .seconds(3)) { answer(.failure(Failure("no route to host"))) }
        }
        let new = Connection(self, hub: hub)
        connection = new
        hub.timer().start(after: .zero) { answer(.success(new)) }
    }

    fileprivate func take(_ id: Int, _ body: [UInt8]) {
        onMessage(id, body)
        switch id {
        case Schema.ping.id: send(.pong)
        case Schema.askDevice.id: send(.device, identity)
        case Schema.askEntities.id:
            for part in parts { send(part.kind.listing, part.listing) }
            send(.endOfEntities)
        case Schema.askStates.id:
            connection?.wantsStates = true
            parts.forEach(report)
        default:
            for part in parts where part.kind.order?.id == id {
                if let order = part.kind.order?.unpack(body), order["key"] == part.listing["key"] {
                    part.onOrder(order)
                }
            }
        }
    }
}

/// Connects the hub to the stand-ins. A configuration needs `stand_ins: {}` for that.
public final class StandIns: Plugin {
    public static let key = "stand_ins"
    public static let layout = Layout.single
    public static let help = Help("Devices that stand in for those on the network.")

    public init(_ config: Config, hub: Context) {
        hub.services.provide(
            Dialer { [network = NodeStandIn.network] in network.nodes[$0.host]?.accept(hub, then: $1) })
    }
}

private final class Connection: ByteStream {
    var onBytes: ([UInt8]) -> Void = { _ in }
    var onLoss: (Failure) -> Void = { _ in }
    var wantsStates = false
    private(set) var isOpen = true
    private(set) var isForgotten = false
    private unowned let node: NodeStandIn
    private let hub: Context
    private var frames = Frames()
    private var waiting: (forNode: [UInt8], forHub: [UInt8]) = ([], [])

    init(_ node: NodeStandIn, hub: Context) { (self.node, self.hub) = (node, hub) }

    /// The delay is a timer of the hub's, so that it dies with the hub's power.
    func send(after delay: Duration, _ make: @escaping @Sendable () -> [UInt8]) {
        guard delay == .zero else { return hub.timer().start(after: delay) { self.send(after: .zero, make) } }
        if isOpen { waiting.forNode += make() }
        flush()
    }

    func close(discarding: Bool) {
        isOpen = false
        if discarding { waiting = ([], []) }
    }

    func toHub(_ bytes: [UInt8]) {
        waiting.forHub += bytes
        flush()
    }

    func forget() {
        isForgotten = true
        waiting.forHub = []
    }

    func flush() {
        guard node.isReachable else { return }
        let (forNode, forHub) = exchange(&waiting, with: ([], []))
        if !forHub.isEmpty { carry { [self] in inHub { self.onBytes(forHub) } } }
        guard !forNode.isEmpty else { return }
        carry { [self] in
            guard !isForgotten else { return inHub { [self] in onLoss(Failure("connection reset by peer")) } }
            frames.receive(forNode)
            while case .message(let id, let body)? = try? frames.next() { node.take(id, body) }
        }
    }

    private func carry(_ action: @escaping () -> Void) {
        if let travel = node.travel { travel(action) } else { hub.timer().start(after: .zero, action) }
    }

    private func inHub(_ action: @escaping () -> Void) {
        if isOpen { hub.timer().start(after: .zero) { if self.isOpen { action() } } }
    }
}
