import HubCore
import Signals

/// An opener behind the broker that reports its own state.
final class MQTTOpener: SensingOpener {
    /// ratgdo's firmware ignores commands for its first ten seconds.
    private static let waitBeforeAsking = Duration.seconds(15)

    var onMotion: (Motion?) -> Void {
        get { contacts.onMotion }
        set { contacts.onMotion = newValue }
    }
    var closedEnd: any Input { contacts.closedEnd }
    var openEnd: any Input { contacts.openEnd }
    var beam: any Input { contacts.beam }
    var canHalt: Bool { opener.stop != nil }
    let isBehindBroker = true
    var isOnline: Bool { commands.isOnline }
    var onChange: () -> Void {
        get { commands.onChange }
        set { commands.onChange = newValue }
    }

    private let contacts: ReportedDoor
    private let opener: OpenerDialect
    private let commands: MQTTOutput
    private let hub: Context
    private var door: MQTTInput?
    private var beamMaySleep: () -> Bool = { false }

    init(_ opener: OpenerDialect, config: Config, role: OutputRole, hub: Context) {
        self.opener = opener
        self.hub = hub
        contacts = ReportedDoor(role, proof: .lastWord, mayReadReeds: !opener.serialTopics.isEmpty, hub: hub)
        let orders = opener.commandTopic
        let dialect = OutputDialect(
            availability: opener.availability, on: (orders, opener.open), off: nil,
            timedPulse: { _, direction in
                let order = direction == .up ? opener.open : direction == .halt ? opener.stop : opener.close
                return order.map { [(orders, $0)] } ?? []
            })
        commands = MQTTOutput(dialect, config: config, role: role, hub: hub)

        let status = InputDialect(availability: opener.availability, topics: [opener.stateTopic]) { [self] message in
            guard let word = try opener.word(message), let bottom = contacts.take(word) else { return nil }
            // From `opening` to `open` the input's reading stays the same, so its `onChange` would not be called.
            hub.later(about: message.topic) { self.showDoor() }
            return bottom
        }
        followDoor(MQTTInput(status, config: config, part: " (door)", hub: hub))
        for topic in opener.serialTopics {
            hub.subscribe(topic) { [self] message in
                guard ["on", "off", "locked", "unlocked"].contains(message.text.trimmed) else { return }
                contacts.account.noteSerialLink()
                showDoor()
            }
        }
        if let topic = opener.beamTopic {
            followBeam(on: topic, config)
        } else {
            hub.onStart { [beam = contacts.beam] in beam.reading = .closed }
        }
    }

    func set(on: Bool) {}
    func probe(then: @escaping () -> Void) { commands.probe(then: then) }

    /// A sleeping beam reports nothing, so the board would go on saying `clear` with someone standing in it.
    func wakeBeam() { if beamMaySleep(), let (topic, payload) = opener.lamp?.on { hub.publish(topic, payload) } }

    func pulse(for length: Duration, to direction: Direction) {
        commands.pulse(for: length, to: direction)
        hub.afterCommit { [self] in contacts.account.noteOrder(direction, at: hub.now.uptime) }
    }

    private func followDoor(_ door: MQTTInput) {
        self.door = door
        let asking = hub.timer()
        let noteSight = { [unowned self, unowned door] in
            if door.reading == .offline || door.reading == .silent { contacts.forget() }
            showDoor()
            guard let question = opener.question else { return }
            asking.start(at: door.reading == .silent ? hub.now.uptime + Self.waitBeforeAsking : nil) { [self] in
                hub.publish(opener.commandTopic, question)
            }
        }
        door.onChange = noteSight
        // A board that connects while the hub knows nothing of the door changes no reading, but starts afresh.
        door.onConnection = noteSight
        door.onWord = { [unowned self] in
            showDoor()
            contacts.closedEnd.onWord()
        }
    }

    private func showDoor() { if let said = door?.reading { contacts.show(said) } }

    /// A board with no beam wired never says a word about one, and a board with one says nothing while it sleeps.
    private func followBeam(on topic: String, _ config: Config) {
        let setting = config.optional("beam", .flag)
        let hasReported = hub.stored("has_beam", default: false)
        var hasBeam: Bool { setting ?? hasReported.value }
        var dialect = InputDialect(availability: opener.availability, topics: [topic]) { message in
            hasReported.value = true
            return ["clear": .closed, "obstructed": .open][message.text.trimmed] ?? .unclear
        }
        dialect.isExpected = { hasBeam }
        // To a board that does not know the lamp's state, `on` is a toggle.
        var isLampOff = false
        if let lamp = opener.lamp { hub.subscribe(lamp.stateTopic) { isLampOff = $0.text.trimmed == "off" } }
        beamMaySleep = { hasBeam && isLampOff }
        let input = MQTTInput(dialect, config: config, part: " (beam)", hub: hub)
        input.onChange = { [unowned self, unowned input] in
            contacts.beam.reading = hasBeam || input.reading == .open ? input.reading : .closed
            guard input.reading == .open else { return }
            contacts.account.noteBrokenBeam(at: hub.now.uptime)
            showDoor()
        }
    }
}
