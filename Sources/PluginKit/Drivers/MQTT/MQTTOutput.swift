import HubCore

/// A relay, light or buzzer behind the broker.
final class MQTTOutput: Lamp {
    /// The outputs that want one device on. Doors may share a buzzer, and one must not silence another's warning.
    private final class Users {
        var wantingOn: Set<String> = []
        /// When the hub last switched the device over, and whether the device has said since that it is on.
        var switchedAt: Duration?
        var isReportedOn = false
    }

    /// The loop gets this long to end a pulse before the backstop does.
    private static let backstopDelay = Duration.milliseconds(30)

    /// A door waits no longer than this for its warning's confirmation.
    private static let longestReport = Duration.seconds(2)

    var onChange: () -> Void = {}
    let isBehindBroker = true
    var onReport: (LightState) -> Void = { _ in }
    var isOnline: Bool {
        availability.isOnline && !isRefused && complaint == nil && relayInReach == nil && settings?.hazard == nil
    }
    var abilities: LightAbilities { dialect.lamp?.abilities ?? LightAbilities() }
    var reports: Bool { dialect.lamp != nil }

    private let dialect: OutputDialect
    private let availability: Availability
    private let hub: Context
    private let config: Config
    private let confirmations: Confirmations
    private let users: Users
    private let release: HubTimer
    private let retry: HubTimer
    /// The device's own settings, if it is a door's relay that can be asked for them.
    private var settings: RelaySettings?
    /// Switches off a device that may have been left on. It is nil for a light, which does no harm if it is left on.
    private var leftOn: LeftOn?
    /// What a lamp was last told, until the broker has taken it.
    private var unsentOrder: LightOrder?
    private var orders = 0
    private var isPulsing = false
    private var isAwaitingBroker = false
    /// Whether the hub is stopping. No confirmation will be read any more, so nothing may wait for one.
    private var isStopping = false
    /// The callbacks that wait for the state to be sent again, once the broker has confirmed the last order. It is nil
    /// if the state need not be sent again.
    private var queued: [() -> Void]?
    /// Whether the broker refuses to let the hub publish to the device.
    private var isRefused = false
    /// Whether a gateway has started and not yet reported the buzzer off. Until then an `on` may be from its cache.
    private var mayHearCachedOn = false
    /// The error with which the device answered its last order.
    private var complaint: String?
    /// What the broker said of the last order, or nil if it has been away since.
    private var delivery: Delivery?

    private var name: String { config.path }
    private var isOn: Bool { !users.wantingOn.isEmpty }
    /// Whether the device's own word confirms an order. If not, the hub has only the broker's word.
    private var confirmsItself: Bool {
        guard dialect.confirmations != nil, !hub.isScenario else { return false }
        guard dialect.confirmsOnlyChanges else { return true }
        // Such a device owes a report while it flashes, and a buzzer until it has said that it is on.
        return reports
            ? users.switchedAt.map { hub.now.uptime < $0 + Self.longestReport } ?? false : isOn && !users.isReportedOn
    }

    /// The section of another output, a door's relay, that this one's orders would switch too. A gateway can report
    /// that at any time, as when the relay joins a group.
    private var relayInReach: String? {
        [dialect.on, dialect.off].lazy.compactMap { [hub, config] order in
            order.flatMap { hub.claims.device(reachedBy: $0.topic, payload: $0.payload, otherThan: config) }
        }.first
    }

    init(_ dialect: OutputDialect, config: Config, role: OutputRole, hub: Context) {
        self.dialect = dialect
        self.hub = hub
        self.config = config
        confirmations = Confirmations(hub: hub)
        availability = Availability(dialect.availability, hub: hub)
        users = hub.services.shared("users of \(dialect.on)") { _ in Users() }
        release = hub.timer()
        retry = hub.timer()
        hub.onBrokerChange { [self] in
            if !hub.isBrokerConnected { (isAwaitingBroker, queued, delivery) = (false, nil, nil) }
        }
        claimTopics(role: role)

        availability.onChange = { [unowned self] in
            if availability.isOnline { repeatState() }
            onChange()
        }
        // The device counted as online already, but it has only now connected, and has missed what was sent before.
        availability.onWord = { [unowned self] word in
            if word.isLive, dialect.zigbeeBase != nil, !role.isLight { mayHearCachedOn = true }
            if word.isLive, availability.isOnline { repeatState() }
        }
        hub.onStop { [self] in
            isStopping = true
            isPulsing = false
            if !isOn { repeatState() }
        }
        if !role.isLight, let off = dialect.off {
            hub.lifecycle.onRelease(of: config) { off }
            leftOn = LeftOn(name: config.path, hub: hub, switchOff: { [unowned self] in if !isOn { repeatState() } })
        }
        hub.status.addCheck(config.path, needsBroker: true, finding)
        if let (topic, id) = dialect.answers { followAnswers(on: topic, id: id) }
        if role.isRelay, let questions = dialect.settings {
            settings = RelaySettings(questions, of: dialect.availability, name: name, hub: hub) { [unowned self] in
                onChange()
            }
        }
        if !role.isRelay { followConfirmations() }
        if let lamp = dialect.lamp { followReports(of: lamp) }
    }

    func set(on: Bool) {
        let wasOn = isOn
        if on { users.wantingOn.insert(name) } else { users.wantingOn.remove(name) }
        if isOn != wasOn { (users.switchedAt, users.isReportedOn) = (hub.now.uptime, false) }
        if on { leftOn?.noteOn() }
        // Off is sent even to a device that is said to be offline, since it can do no harm.
        guard dialect.off != nil, isOn ? availability.isOnline : hub.isBrokerConnected else { return }
        sendState { [self] in if !on, !isOn { leftOn?.noteOff() } }
    }

    func show(_ order: LightOrder) {
        // Two commands in quick succession, such as a colour and then a brightness, must both count.
        var state = order.state.isOn == true ? unsentOrder?.state ?? LightState() : LightState()
        state.update(with: order.state)
        (unsentOrder, orders) = (order, orders + 1)
        unsentOrder?.state = state
        set(on: order.state.isOn == true)
    }

    func probe(then: @escaping () -> Void) { sendState(then: then) }

    func confirm(then: @escaping () -> Void) {
        // A plain device is not told the same again, since to a chime each order is a new sound.
        if !confirmsItself, !isAwaitingBroker, delivery == .passedOn { return hub.afterCommit(then) }
        confirmations.wait(then: then)
        guard !isAwaitingBroker, !(confirmsItself && dialect.confirmsOnlyChanges) else { return }
        if confirmsItself { repeatState() } else { sendState {} }
    }

    func pulse(for length: Duration, to direction: Direction) {
        let timed = dialect.timedPulse?(length, direction)
        let backstop = dialect.off.flatMap {
            timed == nil ? Backstop($0.topic, $0.payload, after: length + Self.backstopDelay) : nil
        }
        for (topic, payload) in timed ?? [dialect.on] { hub.broker.publishPulse(topic, payload, backstop: backstop) }
        guard dialect.off != nil else { return }
        if timed == nil { leftOn?.noteOn() }
        isPulsing = true
        // The pulse is timed from when it is sent, so that a slow disk cannot shorten it. For a device that times the
        // pulse itself, this is only a safeguard.
        let wait = length + (timed == nil ? .zero : .milliseconds(400))
        hub.afterCommit { [self] in
            release.start(after: wait) { [self] in
                isPulsing = false
                sendState { [self] in
                    backstop?.callOff()
                    leftOn?.noteOff()
                }
                if timed == nil, dialect.availability.topics.isEmpty { leftOn?.noteUnwatchedPulse() }
            }
        }
    }

    private func repeatState() {
        guard dialect.off != nil, !isPulsing else { return }
        if !reports || unsentOrder != nil {
            sendState {}
        } else if !isStopping, let (topic, payload) = dialect.lamp?.question {
            hub.publish(topic, payload)
        }
    }

    private func followReports(of lamp: LampDialect) {
        for topic in lamp.topics {
            hub.subscribe(topic) { [self] message in
                guard !message.payload.isEmpty else { return }
                let report = try lamp.read(message)
                if !message.isRetained, delivery == .unheard { delivery = nil }
                // A flashing lamp's reports lag behind its orders, so either state shows that it is reached.
                if confirmsItself, report.isOn != nil, !message.isRetained { confirmations.arrive() }
                guard unsentOrder == nil else { return }
                if let isOn = report.isOn { users.wantingOn = isOn ? [name] : [] }
                onReport(report)
            }
        }
    }

    private func followConfirmations() {
        guard let (topics, saysOn) = dialect.confirmations else { return }
        for topic in topics {
            hub.claims.prioritize(topic: topic)
            hub.subscribe(topic) { [self] message in
                guard !message.isRetained, let isReportedOn = saysOn(message) else { return }
                if !isReportedOn { mayHearCachedOn = false }
                guard !mayHearCachedOn else { return }
                users.isReportedOn = isReportedOn
                if isReportedOn == isOn { confirmations.arrive() }
            }
        }
    }

    /// Sends the state, one order at a time, so that a flood of commands to a lamp cannot crowd out a warning or a
    /// pulse.
    private func sendState(then: @escaping () -> Void) {
        guard hub.isBrokerConnected else { return }
        if let relay = relayInReach {
            delivery = nil
            hub.complain("\(name) is not switched, since its orders would also reach \(relay).")
            return onChange()
        }
        guard !exchange(&isAwaitingBroker, with: true) || isStopping else {
            queued = (queued ?? []) + [then]
            return
        }
        let state = unsentOrder.flatMap { dialect.lamp?.order($0) } ?? (isOn ? dialect.on : dialect.off)
        let (topic, payload) = state ?? (hub.topics.probe, "")
        hub.broker.publishOrder(topic, payload) { [self, sent = orders] outcome in
            let wasAccepted = outcome != .refused
            isAwaitingBroker = false
            delivery = outcome
            if wasAccepted, sent == orders, availability.isOnline { unsentOrder = nil }
            if let waiting = exchange(&queued, with: nil), !isPulsing { sendState { for call in waiting { call() } } }
            if exchange(&isRefused, with: !wasAccepted) != isRefused { onChange() }
            if !confirmsItself, !isAwaitingBroker, outcome == .passedOn { confirmations.arrive() }
            leftOn?.repeatUnheardOff(outcome == .unheard && !isOn && availability.isOnline)
            if wasAccepted { then() } else { tryAgainLater() }
        }
    }

    private func tryAgainLater() {
        retry.start(after: .seconds(60)) { [self] in if !isOnline, !isPulsing { sendState {} } }
    }

    private func claimTopics(role: OutputRole) {
        // A light that shared the relay's message would move the door with each flash.
        let (topic, payload) = dialect.on
        if !topic.isEmpty { config.claim("the message \"\(payload)\" on \(topic)", sharedAs: role.sharedAs) }
        let orders =
            [dialect.on, dialect.lamp?.order(LightOrder(LightState(isOn: true, brightness: 1)))].compactMap(\.self)
            + (dialect.timedPulse?(.seconds(1), .up) ?? [])
        for order in orders {
            hub.claims.claim(topic: order.topic)
            OrderTopics.shared(in: hub).add(order.topic)
        }
        (dialect.availability.topics + orders.map(\.topic) + [hub.topics.probe]).forEach(hub.claims.prioritize)
        if role.isRelay {
            hub.claims.claimOrders(on: dialect.twinTopic ?? topic, for: config)
            hub.claims.claimDevice(of: config, reachedBy: RelayAliases(dialect, name: name, hub: hub).isSwitched)
        }
        hub.onceAllDeclared { [self] in
            guard let relay = relayInReach else { return }
            config.fault(
                nil, "its message on \(topic) also switches \(relay)", fix: "Give each its own device or channel")
        }
    }

    private func followAnswers(on topic: String, id: JSON) {
        hub.claims.prioritize(topic: topic)
        hub.subscribe(topic) { [self] message in
            guard case let answer = try message.json(), answer["id"] == id else { return }
            let new = answer["error"] == .null ? nil : answer["error"]["message"].string?.printable ?? "error"
            if new != nil { tryAgainLater() }
            if exchange(&complaint, with: new) != new {
                if let new { hub.complain("\(name) does not work: it answers \"\(new)\".") }
                onChange()
            }
            if new == nil, !message.isRetained { confirmations.arrive() }
        }
    }

    private func finding() throws(Failure) -> String {
        if isRefused {
            let topic = dialect.off?.topic ?? hub.topics.probe
            throw Failure("The broker does not let the hub publish on \(topic). Add it to the access list.")
        }
        if let hazard = settings?.hazard { throw hazard }
        if let complaint { throw Failure("It answers \"\(complaint)\". Check channel, dimmer and color.") }
        if let relay = relayInReach {
            throw Failure("Its orders would also reach \(relay). Take that out of its group.")
        }
        let presence = try availability.finding()
        if delivery == .unheard, let topic = dialect.off?.topic {
            throw Failure("No client of the broker listened to its last order, on \(topic). Check the device's topic.")
        }
        return settings != nil && !hub.isLive
            ? "\(presence) Its settings are checked only while the hub runs." : presence
    }
}
