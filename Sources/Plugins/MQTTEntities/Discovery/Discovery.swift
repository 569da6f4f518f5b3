import HubCore
import Services
import Signals

/// Takes in the devices that announce themselves on the broker.
final class Discovery: Plugin {
    static let key = "discovery"
    static let layout = Layout.single
    static let help = Help(
        "Takes in the devices that announce themselves, by Home Assistant's MQTT discovery or by Tasmota's, and Shellies.",
        keys: [
            "prefix": "As it is set in the gateways.",
            "birth": "`false` does not ask gateways to announce their devices again at each connection.",
            "shelly": "`false` leaves Shellies alone, for a house in which a script announces them.",
            "temperature_unit": "What thermometers and thermostats are converted to.",
            "entities": "Your changes to single entities.", "entity": "The id that it has without `rename`.",
            "rename": "Its new id.", "device_class": "What it is. `garage` marks a cover that does not say so itself.",
            "shown_unit": "The unit that a sensor or a number is converted to, such as `kW`.",
            "precision": "The decimals that a sensor is shown with.",
            "unique_id": "Gives the id under `entity` to the one that announces this.",
            "name": "Its name on dashboards.", "area": "The room that it is in.", "hidden": "Keeps it off the page.",
            "enabled": "`true` takes one that is disabled by default, and `false` leaves one out.",
            "secret": "Whether its state is a code, which only automations see. Without it, its name decides.",
            "trust_broker": "Lets clients of the broker unlock, open or disarm it.",
            "devices": "Your changes to whole devices.", "device": "Its name or its identifier.",
            "ignore": "Leaves out all that it announces.",
        ])
    static var commands: [Subcommand] { DeviceList.commands }
    static var extensions: [any Extension] {
        [
            SignalKind(DeviceTriggered.self), SignalKind(TagScanned.self), SignalKind(DeviceEvent.self),
            SignalKind(GatewaysGreeted.self),
            EntityHost { Link(section: $0, hub: $1) },
            BrokerRole(
                gatewayRole, hasOwnTopics: true, advice: "Add `discovery: {}` to its configuration, and reload."),
        ]
    }

    private static let gatewayRole = "gateway"

    private let inventory: Inventory
    private let hub: Context
    private let prefix: String
    private let filters: [String]
    /// The announcements, by topic. They are stored so that devices are there at the start, before any gateway speaks.
    private let messages: StoredTexts
    private let shellies: Shellies?

    init(_ config: Config, hub: Context) {
        self.hub = hub
        prefix = config.value("prefix", .topic, default: "homeassistant")
        inventory = .shared(in: hub)
        inventory.overrides = Overrides(config)
        messages = hub.storage.texts("messages")
        shellies = config.value("shelly", .flag, default: true) ? Shellies(hub: hub) : nil
        filters = [
            "\(prefix)/+/+/config", "\(prefix)/+/+/+/config", "\(Tasmota.root)/+/config", "\(Tasmota.root)/+/sensors",
        ]
        inventory.onVacancy = { [unowned self] topic in
            hub.later(about: Self.key) {
                self.restore(topic, Self.read(self.messages[topic], on: topic, below: self.prefix))
            }
        }
        inventory.onForget = { [unowned self] in forget($0) }
        let parts = SharedParts.shared(in: hub)
        parts.guards.announcementRoots = [prefix, Tasmota.root]
        parts.temperatureUnit =
            "°" + config.value("temperature_unit", .word("c", "f", "°c", "°f"), default: "c").suffix(1).uppercased()
        for root in [prefix, Tasmota.root] { hub.accounts.grant(.readwrite, on: "\(root)/#", to: Self.gatewayRole) }

        hub.onStart { [self] in restoreAll() }
        for filter in filters {
            hub.broker.subscribe(filter, hear) { [self] in
                inventory.refuse($0.topic, "it is over \(Limit.payloadBytes / 1024) KiB")
            }
        }
        if config.value("birth", .flag, default: true) {
            hub.onBrokerChange { [self] in if hub.isBrokerConnected { hub.afterCommit(greet) } }
        }
    }

    /// Forgets the announcement on `topic`, until it is announced again.
    private func forget(_ topic: String) {
        let topics = Tasmota.topics(ofDeviceOn: topic) ?? [topic]
        inventory.refusals[topic] = nil
        for topic in topics { messages.setSoon(nil, as: topic) }
        try? inventory.replace(on: topics[0], with: [])
    }

    /// Sends Home Assistant's birth message. The private broker starts with the hub, so gateways come later and need it
    /// retained.
    private func greet() {
        hub.broker.forwardUnheard("\(prefix)/status", "online", retain: hub.broker.isPrivate, confirmed: false)
        SharedParts.shared(in: hub).expectRepeats()
        hub.signals.emit(GatewaysGreeted(), about: Self.key)
    }

    private func hear(_ message: Message) {
        let topic = message.topic
        let text = message.payload.isEmpty ? nil : message.text
        inventory.refusals[topic] = nil
        guard !messages.holds(text, as: topic) else { return }
        guard text == nil || messages.bytes + topic.utf8.count + message.payload.count <= DiscoveryLimit.storedBytes
        else {
            return inventory.refuse(
                topic, "the hub keeps \(DiscoveryLimit.storedBytes >> 20) MiB of announcements at most")
        }
        // Nothing has happened in the house just because a device describes itself anew.
        hub.cause.isOldNews = true
        do {
            let content = try Announcement(text, on: topic, below: prefix)
            messages.setSoon(try take(content, on: topic) ? text : nil, as: topic)
        } catch { inventory.refuse(topic, "\(error)") }
    }

    private func restoreAll() {
        messages.forEach(preparing: { [prefix] in Self.read($1, on: $0, below: prefix) }, restore)
    }

    private static func read(_ text: String?, on topic: String, below prefix: String) -> Result<Announcement, Failure> {
        Result { () throws(Failure) in try Announcement(text, on: topic, below: prefix) }
    }

    private func restore(_ topic: String, _ content: Result<Announcement, Failure>) {
        // A stored announcement may be under a prefix that has been changed since.
        guard filters.contains(where: { Topics.filter($0, matches: topic) }) else {
            return messages.setSoon(nil, as: topic)
        }
        do { _ = try take(content.get(), on: topic, isStored: true) } catch { inventory.refuse(topic, "\(error)") }
    }

    /// Applies an announcement to the inventory, and returns whether the message is worth keeping.
    private func take(_ content: Announcement, on topic: String, isStored: Bool = false) throws(Failure) -> Bool {
        switch content {
        case .tasmota(let json, let pair):
            let parts = try pair.map { part throws(Failure) in
                part == topic ? json : try Announcement.parse(messages[part])
            }
            let components = try Tasmota(config: parts[0], sensors: parts[1]).components()
            try inventory.replace(on: pair[0], with: components, isStored: isStored)
            return !inventory.lacksGuards(on: pair[0])
        case .migration:
            try inventory.replace(on: topic, with: [], keepingIDs: true)
            return false
        case .components(let all):
            // The hub skips its own announcements, which are for Home Assistant. Their availability is its status topic.
            let components = all.filter { $0["availability"].array?.first?["topic"].string != hub.topics.status }
            try inventory.replace(on: topic, with: components, isStored: isStored)
            return !components.isEmpty && !inventory.lacksGuards(on: topic)
        }
    }
}
