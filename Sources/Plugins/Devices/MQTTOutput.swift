import HubCore

/// A relay, light or buzzer that takes one payload for on and another for off.
final class MQTTOutput: Output {
    var onChange: () -> Void = {}
    var isOnline: Bool { availability.isOnline && !isRefused }

    private let topic: String
    private let onPayload: String
    private let offPayload: String
    private let availability: Availability
    private let hub: Context
    private let release: Alarm
    private let retry: Alarm
    private var isOn = false
    /// The broker does not let the hub publish to the device.
    private var isRefused = false

    init(_ config: Config, role: OutputRole, hub: Context) {
        self.hub = hub
        topic = config.value("topic", .topic)
        onPayload = config.value("on", .text, default: "ON")
        offPayload = config.value("off", .text, default: "OFF")
        availability = Availability(topic: config.optional("availability", .topic), hub: hub)
        (release, retry) = (hub.timer(), hub.timer())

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
            if availability.isOnline { set(on: isOn) }
            onChange()
        }
        hub.onStop { [self] in if !isOn { set(on: false) } }
    }

    func set(on: Bool) {
        isOn = on
        // Off is sent even to a device that is said to be offline, since it can do no harm.
        if on ? availability.isOnline : hub.isBrokerConnected { sendState {} }
    }

    func probe(then: @escaping () -> Void) { sendState(then: then) }

    private func sendState(then: @escaping () -> Void) {
        hub.publishConfirmed(topic, isOn ? onPayload : offPayload) { [self] wasAccepted in
            if exchange(&isRefused, with: !wasAccepted) != isRefused { onChange() }
            guard wasAccepted else { return retry.start(after: .seconds(60)) { self.set(on: self.isOn) } }
            retry.cancel()
            then()
        }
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
