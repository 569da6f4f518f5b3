/// The name of an entity, such as `cover.main`.
public struct EntityID: Hashable, Sendable, CustomStringConvertible {
    /// What kind of thing an entity is. The names are Home Assistant's.
    public struct Domain: Hashable, Sendable {
        let word: String

        public static let binarySensor = Domain(word: "binary_sensor")
        public static let button = Domain(word: "button")
        public static let cover = Domain(word: "cover")
        public static let event = Domain(word: "event")
        public static let light = Domain(word: "light")
        public static let number = Domain(word: "number")
        public static let person = Domain(word: "person")
        public static let sensor = Domain(word: "sensor")
        public static let `switch` = Domain(word: "switch")
    }

    public let domain: Domain
    public let name: String

    public init(_ domain: Domain, _ name: String) {
        self.domain = domain
        self.name = name
    }

    public var description: String { "\(domain.word).\(name)" }
}

/// Something with a state, which dashboards and other plugins can watch and command.
public final class Entity {
    public let id: EntityID
    private unowned let hub: Hub
    private(set) var commandHandler: ((String, Origin) -> Reply)?

    /// One word or number. It starts as `unknown`, and is published when it changes.
    public var state = "unknown" {
        didSet { if state != oldValue, hub.isRunning { publishState() } }
    }

    /// Further facts, published when they change.
    public var attributes: [String: JSON] = [:] {
        didSet { if attributes != oldValue, hub.isRunning { publishAttributes() } }
    }

    init(_ id: EntityID, hub: Hub) {
        self.id = id
        self.hub = hub
    }

    /// Takes the commands on the entity's `set` topic, trimmed and in upper case. Retained ones never arrive.
    public func onCommand(_ handler: @escaping (_ command: String, _ origin: Origin) -> Reply) {
        commandHandler = handler
    }

    /// Publishes an event, keeps it in the journal and logs its reason.
    ///
    /// - Parameters:
    ///   - type: The last part of the event's topic.
    ///   - reason: A sentence for the householder.
    ///   - actor: Who acted, if anyone did.
    ///   - details: Further members of the event. They go to the broker, so leave out secrets and coordinates.
    public func record(_ type: String, _ reason: String, by actor: String? = nil, details: [String: JSON] = [:]) {
        hub.record(type, reason, entity: id, by: actor, details: details)
    }

    func publishState() {
        hub.publish(Message(hub.topics.of(id, "state"), state.utf8, retained: true))
    }

    func publishAttributes() {
        hub.publish(Message(hub.topics.of(id, "attributes"), JSON.object(attributes).text.utf8, retained: true))
    }
}
