import HubCore

/// A relay, light or buzzer behind the broker.
final class MQTTOutput: Output {
    var onChange: () -> Void = {}
    var brightness: Int?
    var isOnline: Bool { availability.isOnline && !isRefused && complaint == nil }
    var canDim: Bool { dialect.dim != nil }

    private let dialect: OutputDialect
    private let availability: Availability
    private let hub: Context
    private let release: Alarm
    private let retry: Alarm
    private var isOn = false
    /// The broker does not let the hub publish to the device.
    private var isRefused = false
    /// The error with which the device answered its last order.
    private var complaint: String?

    init(_ dialect: OutputDialect, config: Config, role: OutputRole, hub: Context) {
        self.dialect = dialect
        self.hub = hub
        availability = Availability(topics: dialect.availability, hub: hub)
        (release, retry) = (hub.timer(), hub.timer())

        // A light that shared the relay's message would move the door with each flash.
        let (topic, payload) = dialect.on
        if !topic.isEmpty { config.claim("the message \"\(payload)\" on \(topic)", sharedAs: role.sharedAs) }
        config.claim(topic: topic)
        availability.onChange = { [unowned self] in
            if availability.isOnline { set(on: isOn) }
            onChange()
        }
        hub.onStop { [self] in if !isOn { set(on: false) } }
        if !role.isLight { hub.onRelease { dialect.off } }
        hub.addCheck(config.path, needsBroker: true) { [self] in
            if isRefused {
                throw Failure("The broker does not let the hub publish on \(topic). Add it to the access list.")
            }
            if let complaint { throw Failure("It answers \"\(complaint)\". Check channel and dimmer.") }
            return try availability.finding()
        }
        guard let (answers, id) = dialect.answers else { return }
        hub.subscribe(answers) { [self] message in
            guard case let answer = try message.json(), answer["id"] == id else { return }
            let new = answer["error"] == .null ? nil : answer["error"]["message"].string?.printable ?? "error"
            if new != nil { tryAgainLater() }
            guard exchange(&complaint, with: new) != new else { return }
            if let new { hub.complain("\(config.path) does not work: it answers \"\(new)\".") }
            onChange()
        }
    }

    func set(on: Bool) {
        isOn = on
        // Off is sent even to a device that is said to be offline, since it can do no harm.
        if on ? availability.isOnline : hub.isBrokerConnected { sendState {} }
    }

    func probe(then: @escaping () -> Void) { sendState(then: then) }

    func pulse(for length: Duration, to direction: Direction) {
        let timed = dialect.timedPulse?(length, direction)
        // QoS 0, so that no broker keeps it for a device that is away.
        for (topic, payload) in timed ?? [dialect.on] { hub.publish(topic, payload) }
        // Timed from when it is sent, so that a slow disk cannot shorten it. After a device's own timer it is a backstop.
        let wait = length + (timed == nil ? .zero : .milliseconds(400))
        hub.afterCommit { [self] in release.start(after: wait) { self.set(on: false) } }
    }

    private func sendState(then: @escaping () -> Void) {
        let (topic, payload) = isOn ? brightness.flatMap { dialect.dim?($0) } ?? dialect.on : dialect.off
        hub.publishConfirmed(topic, payload) { [self] wasAccepted in
            if exchange(&isRefused, with: !wasAccepted) != isRefused { onChange() }
            if wasAccepted { then() } else { tryAgainLater() }
        }
    }

    private func tryAgainLater() { retry.start(after: .seconds(60)) { [self] in if !isOnline { set(on: isOn) } } }
}
