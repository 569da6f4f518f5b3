import HubCore

/// Announces every entity to Home Assistant, through its MQTT discovery.
public final class HomeAssistant: Plugin {
    public static let key = "home_assistant"
    public static let help = Help(
        "Announces every entity to Home Assistant.",
        keys: ["discovery_prefix": "As it is set in Home Assistant."])
    public static let layout = Layout.single

    public static var extensions: [any Extension] {
        [BrokerRole(key, isDashboard: true, advice: "Add `home_assistant: {}` to its configuration, and reload.")]
    }

    private let hub: Context
    private let prefix: String
    private let node: String
    /// The topics of this configuration, and of earlier ones until Home Assistant has surely heard that they are gone.
    private let known: Stored<Set<String>>
    private var announcements: [EntityID: [(topic: String, text: String)]] = [:]
    private var unsent: [(topic: String, text: String)] = []

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        prefix = config.value("discovery_prefix", .topic, default: "homeassistant")
        node = "hubd_" + String(hub.topics.prefix.map { $0.isASCII && ($0.isLetter || $0.isNumber) ? $0 : "-" })
        known = hub.stored("topics", default: [])
        hub.accounts.grant(.read, on: "\(prefix)/#", to: Self.key)
        // On this topic Home Assistant says that it has started, which has the hub announce its entities again.
        hub.accounts.grant(.write, on: "\(prefix)/status", to: Self.key)

        hub.entities.onAdd(add)
        hub.entities.onRemove { [self] in send(announcements.removeValue(forKey: $0.id)?.map { ($0.topic, "") } ?? []) }
        // An event gets a topic of its own. On the state's topic, each reconnection would repeat the last event.
        hub.entities.observe { entity, change in
            guard entity.id.domain == .event, !entity.isDiscovered, change.isNews else { return }
            hub.publish(hub.topics.of(entity.id, "fired"), entity.shown(change.new.attributes).text)
        }
        hub.onBrokerChange { [self] in if hub.isBrokerConnected { hub.afterCommit(announceAll) } }
        hub.subscribe("\(prefix)/status") { [self] message in
            guard message.text == "online", !message.isRetained, message.origin == .broker else { return }
            announceAll()
            known.value = Set(announcements.values.joined().map(\.topic))
        }
    }

    private func add(_ entity: Entity) {
        // A discovered entity is left out, since Home Assistant hears the device's own announcement.
        guard !entity.isDiscovered else { return }
        let new = Component.all(for: entity, topics: hub.topics).map {
            (topic: "\(prefix)/\($0.platform)/\(node)/\($0.objectID)/config", text: $0.text(node: node))
        }
        announcements[entity.id] = new
        send(new)
    }

    /// Sends the messages after the rest of this event, so that a thousand new entities are stored in one go.
    private func send(_ messages: [(topic: String, text: String)]) {
        defer { unsent += messages }
        guard unsent.isEmpty else { return }
        hub.later(about: Self.key) { [self] in
            known.value.formUnion(unsent.map(\.topic))
            for (topic, text) in exchange(&unsent, with: []) where hub.isBrokerConnected { announce(topic, text) }
        }
    }

    private func announceAll() {
        let current = Dictionary(announcements.values.joined().map { ($0.topic, $0.text) }) { $1 }
        for topic in known.value.sorted() { announce(topic, current[topic] ?? "") }
    }

    private func announce(_ topic: String, _ text: String) {
        hub.broker.forward(topic, text, retain: true, from: .local(by: Self.key))
    }
}
