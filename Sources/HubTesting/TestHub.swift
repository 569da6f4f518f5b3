import FoundationEssentials
import HubCore

/// Runs plugins in virtual time, with a broker and a disk in memory.
///
///     let hub = try TestHub("doorbell: {front: {button: porch/button}}", plugins: [DoorbellPlugin.self])
///     hub.receive("porch/button", "pressed")
///     hub.advance(by: .seconds(60))
///     #expect(hub.events("doorbell").count == 1)
public final class TestHub {
    /// A message that the hub sent to the broker.
    public struct Sent: Equatable, Sendable {
        /// Time since the test began.
        public let time: Duration
        public let topic: String
        public let payload: String
        public let isRetained: Bool
    }

    private final class Transcript {
        var sent: [Sent] = []
        var log: [String] = []
        unowned var hub: VirtualHub?
    }

    package let virtual: VirtualHub
    private let transcript = Transcript()
    private let plugins: [any Plugin.Type]

    /// All that the hub has sent to the broker.
    public var sent: [Sent] { transcript.sent }
    /// All that the hub has logged.
    public var log: [String] { transcript.log }
    /// The time on the hub's wall clock.
    public var now: Date { virtual.now }
    /// Time since the test began.
    public var elapsed: Duration { virtual.uptime }

    /// Starts a hub on a YAML configuration, connected and with empty storage. Throws the configuration's faults.
    public init(
        _ configuration: String, plugins: [any Plugin.Type], at start: Date = Date(timeIntervalSince1970: 1_772_467_200)
    ) throws {
        self.plugins = plugins
        virtual = try VirtualHub(
            Setup(path: "hubd.yaml", text: configuration, plugins: plugins), at: start,
            log: { [transcript] in transcript.log.append($1) },
            output: { [transcript] _, message in
                let time = transcript.hub?.uptime ?? .zero
                transcript.sent.append(
                    Sent(time: time, topic: message.topic, payload: message.text, isRetained: message.isRetained))
            })
        transcript.hub = virtual
        try virtual.start()
    }

    /// Delivers a message as the broker would.
    public func receive(_ topic: String, _ payload: String, retained: Bool = false) {
        virtual.receive(topic, Array(payload.utf8), retained: retained)
        advance(by: .zero)
    }

    /// Commands an entity as another plugin would. Returns nil while the hub is stopped.
    @discardableResult
    public func send(_ command: String, to entity: EntityID) -> Reply? { virtual.send(command, to: entity, by: "test") }

    /// Moves time on, firing each timer on the way.
    public func advance(by duration: Duration) { virtual.advance(to: elapsed + duration) }

    /// Sets the wall clock forward or back, as a time server might.
    public func stepClock(by step: Duration) { virtual.stepClock(by: step) }

    /// Takes the broker away or brings it back. Deliver its retained messages yourself.
    public func setBroker(up: Bool) { virtual.setBroker(up: up) }

    /// Stops the hub dead, so that only what was stored lasts.
    public func cutPower() { virtual.cutPower() }

    /// Starts the hub again after ``cutPower()``, with another configuration if one is given.
    public func start(configuration: String? = nil) throws {
        try virtual.start(with: configuration.map { try Setup(path: "hubd.yaml", text: $0, plugins: plugins) })
    }

    /// Takes another configuration, as `hubd reload` does. Returns whether the hub could go on without a new start.
    @discardableResult
    public func reload(configuration: String) throws -> Bool {
        try virtual.reload(try Setup(path: "hubd.yaml", text: configuration, plugins: plugins))
    }

    /// The state of an entity such as `cover.main`.
    public func state(of entity: String) -> String? { virtual.entity(named: entity)?.state }

    /// The attributes of an entity. They are empty while the hub is stopped.
    public func attributes(of entity: String) -> [String: JSON] { virtual.entity(named: entity)?.attributes ?? [:] }

    /// The events of one type that went to the broker.
    public func events(_ type: String) -> [JSON] {
        sent.filter { $0.topic.hasSuffix("/events/\(type)") }.compactMap { try? JSON(parsing: Array($0.payload.utf8)) }
    }
}
