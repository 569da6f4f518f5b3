import Drivers
import HubCore
import Templates

/// An entity whose state is kept by a device behind the broker.
final class OutsideEntity {
    /// A report this soon after a command is taken as its effect, so that a loop through the device can be seen.
    private static let echo = Duration.seconds(1)

    static let help = [
        "name": "Its name on dashboards.", "device_class": "Home Assistant's word for its kind, such as `temperature`.",
        "state_topic": "Where the device says its state. A switch or light without one follows its commands.",
        "value_template": "A template that takes the state from `value` or `value_json`.",
        "command_topic": "Where the device takes commands.", "payload_on": "The device's word for on.",
        "payload_off": "Its word for off.",
        "availability_topic": "Where it says `online` or `offline`.",
        "json_attributes_topic": "Where it says its attributes, as JSON.",
        "unit_of_measurement": "Such as `°C`.",
    ]

    let entity: Entity
    private let hub: Context
    private let availability: Availability
    private var latest = "unknown"
    /// Unlike `latest`, it outlasts an outage.
    private var lastHeard: String?
    private var lastCommand: (cause: Cause, at: Duration)?

    init(_ domain: EntityID.Domain, _ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(domain)
        entity.title = config.optional("name", .line)
        entity.deviceClass = config.optional("device_class", .name)
        availability = Availability(topics: config.list("availability_topic", .topic), hub: hub)
        availability.onChange = { [self] in
            // It may change unseen while it is away.
            if !availability.isOnline { latest = "unknown" }
            show(latest)
        }
        show(latest)
        entity.onPretend = { [self] in show($0) }
        guard let topic = config.optional("json_attributes_topic", .topic) else { return }
        hub.broker.subscribe(topic) { [entity] message in
            guard case .object(let members) = try message.json() else { throw Failure("it is no JSON object") }
            entity.attributes = members
        } ifUnreadable: { [entity] _ in
            entity.attributes = [:]
        }
    }

    func follow(_ topic: String, _ config: Config, reading state: @escaping (String) throws -> String) {
        let (template, world) = (config.optional("value_template", Self.template) ?? nil, World(hub: hub))
        hub.broker.subscribe(topic) { [self] message in
            let text =
                try template?.text(Value.variables(of: message, as: "value"), in: world) ?? message.text
            guard !text.isEmpty else { return }
            if let (cause, time) = exchange(&lastCommand, with: nil), hub.now.uptime < time + Self.echo {
                (hub.cause.chain, hub.cause.isDoubtful) = (cause.chain, cause.isDoubtful)
            }
            let new = try state(text.trimmed)
            // A gateway repeats the state of a device that is away. A new one shows that `offline` is out of date.
            let hasChanged = exchange(&lastHeard, with: new) ?? new != new
            latest = new
            if hasChanged, !message.isRetained { availability.noteSignOfLife() }
            show(new)
        } ifUnreadable: { [self] _ in
            show("unknown")
        }
    }

    func takeCommands(_ config: Config) {
        let (topic, words) = (config.value("command_topic", .topic), OnOff(config))
        let stateTopic = config.optional("state_topic", .topic)
        stateTopic.map { follow($0, config, reading: words.state) }
        hub.onceAllDeclared { [hub] in
            guard hub.claims.isReserved(topic: topic) else { return }
            config.fault(
                "command_topic", "it belongs to the hub or to one of its devices, whose rules this would get round",
                fix: "Use that entity instead")
        }
        entity.onAction { [self] command in
            let isOn = command.name == "turn_on"
            guard availability.isOnline else { return .refused("unavailable", "\(entity.id) is offline.") }
            hub.broker.forward(topic, isOn ? words.on : words.off, from: command.origin)
            lastCommand = (hub.cause, hub.now.uptime)
            if stateTopic == nil { show(isOn ? "on" : "off") }
            return .ok
        }
    }

    private func show(_ state: String) {
        latest = state
        entity.state = availability.isOnline ? state : "unavailable"
    }

    private static var template: Format<Template?> {
        Format(example: "\"{{ value_json.state }}\"", placeholder: nil) { text throws(BadValue) in
            do { return try Template(text) } catch { throw BadValue("cannot be used: \(error)", fix: Template.advice) }
        }.shown { JSON($0?.source) }
    }
}

/// A device's words for on and off.
struct OnOff {
    let on: String
    let off: String

    init(_ config: Config) {
        on = config.value("payload_on", .text, default: "ON")
        off = config.value("payload_off", .text, default: "OFF")
    }

    func state(_ text: String) throws -> String {
        let word = text.lowercased()
        if text == "None", word != on.lowercased(), word != off.lowercased() { return "unknown" }
        guard word == on.lowercased() || word == off.lowercased() else {
            throw Failure("it is neither \(on) nor \(off)")
        }
        return word == on.lowercased() ? "on" : "off"
    }
}
