import HubCore

/// A relay, light or buzzer that takes one payload for on and another for off.
final class MQTTOutput: Output {
    var onChange: () -> Void = {}
    var isOnline: Bool { availability.isOnline }

    private let topic: String
    private let onPayload: String
    private let offPayload: String
    private let availability: Availability
    private let hub: Context
    private let release: Alarm
    private var isOn = false

    init(_ config: Config, role: OutputRole, hub: Context) {
        self.hub = hub
        topic = config.value("topic", .topic)
        onPayload = config.value("on", .text, default: "ON")
        offPayload = config.value("off", .text, default: "OFF")
        availability = Availability(topic: config.optional("availability", .topic), hub: hub)
        release = hub.timer()

        if onPayload == offPayload {
            config.fault(
                "off", "it is the same as on, so switching off would switch on", fix: "Give each its own payload")
        }
        // A light that shared the relay's message would move the door with each flash.
        if !topic.isEmpty {
            config.claim("the message \"\(onPayload)\" on \(topic)", key: "topic", sharedAs: role.sharedAs)
        }
        config.claim(topic: topic)
        availability.onChange = { [unowned self] in
            if isOnline { set(on: isOn) }
            onChange()
        }
        hub.onStop { [self] in if !isOn { set(on: false) } }
    }

    func set(on: Bool) {
        isOn = on
        // Off is sent even to a device that is said to be offline, since it can do no harm.
        if on ? isOnline : hub.isBrokerConnected { hub.publishConfirmed(topic, on ? onPayload : offPayload) }
    }

    func pulse(for length: Duration) {
        // QoS 0, so that no broker keeps it for a device that is away.
        hub.publish(topic, onPayload)
        // Timed from when it is sent, so that a slow disk cannot shorten it.
        hub.afterCommit { [self] in release.start(after: length) { self.set(on: false) } }
    }
}

extension OutputRole {
    /// Doors may share a buzzer.
    var sharedAs: String? { if case .buzzer = self { "buzzer" } else { nil } }
}
