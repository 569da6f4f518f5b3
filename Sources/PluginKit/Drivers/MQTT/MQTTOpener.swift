import HubCore
import Signals

/// An opener behind the broker that reports its own state.
final class MQTTOpener: SensingOpener {
    /// ratgdo's firmware ignores commands for its first ten seconds.
    private static let waitBeforeAsking = Duration.seconds(15)

    var onMotion: (Motion?) -> Void = { _ in }
    var closedEnd: any Input { contacts.closedEnd }
    var openEnd: any Input { contacts.openEnd }
    var beam: any Input { contacts.beam }
    var canHalt: Bool { opener.stop != nil }
    var isOnline: Bool { commands.isOnline }
    var onChange: () -> Void {
        get { commands.onChange }
        set { commands.onChange = newValue }
    }

    private let contacts = (closedEnd: Contact(), openEnd: Contact(), beam: Contact())
    private let opener: OpenerDialect
    private let commands: MQTTOutput
    private let hub: Context
    private let timer: HubTimer
    private let memory: Stored<OpenerAccount.Memory>
    private var door: MQTTInput?
    private var account: OpenerAccount
    private var beamMaySleep: () -> Bool = { false }

    private final class Contact: Witness {
        let proof = Proof.lastWord
        var onChange: () -> Void = {}
        var onWord: () -> Void = {}
        var reading = Reading.offline { didSet { if reading != oldValue { onChange() } } }
    }

    init(_ opener: OpenerDialect, config: Config, role: OutputRole, hub: Context) {
        self.opener = opener
        self.hub = hub
        timer = hub.timer()
        let orders = opener.commandTopic
        let dialect = OutputDialect(
            availability: opener.availability, on: (orders, opener.open), off: nil,
            timedPulse: { _, direction in
                let order = direction == .up ? opener.open : direction == .halt ? opener.stop : opener.close
                return order.map { [(orders, $0)] } ?? []
            })
        commands = MQTTOutput(dialect, config: config, role: role, hub: hub)
        let wasStoppedFalling = hub.stored("stopped_falling", default: false)
        memory = hub.stored("account", default: OpenerAccount.Memory())
        account = OpenerAccount(
            travel: role.wiring?.travel ?? .zero, mayReadReeds: !opener.serialTopics.isEmpty,
            wasStoppedFalling: wasStoppedFalling.value, memory: memory.value)

        let status = InputDialect(availability: opener.availability, topics: [opener.stateTopic]) { [self] message in
            guard let word = try opener.word(message), account.take(word, at: hub.now.uptime) else { return nil }
            wasStoppedFalling.value = account.wasStoppedFalling
            // From `opening` to `open` the input's reading stays the same, so its `onChange` would not be called.
            hub.later(about: message.topic) { self.showDoor() }
            return account.bottom
        }
        followDoor(MQTTInput(status, config: config, part: " (door)", hub: hub))
        for topic in opener.serialTopics {
            hub.subscribe(topic) { [self] message in
                guard ["on", "off", "locked", "unlocked"].contains(message.text.trimmed) else { return }
                account.noteSerialLink()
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
        hub.afterCommit { [self] in account.noteOrder(direction, at: hub.now.uptime) }
    }

    private func followDoor(_ door: MQTTInput) {
        self.door = door
        let asking = hub.timer()
        let noteSight = { [unowned self, unowned door] in
            if door.reading == .offline || door.reading == .silent { account.forget(at: hub.now.uptime) }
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

    private func showDoor() {
        guard let said = door?.reading else { return }
        let now = hub.now.uptime
        memory.value = account.memory
        let bottom = said.isDefinite && account.memory.isInDoubt ? .unclear : said
        contacts.closedEnd.reading = bottom
        contacts.openEnd.reading = bottom.isDefinite ? account.isAtTop(at: now) ? .closed : .open : bottom
        onMotion(bottom.isDefinite ? account.motion(at: now) : nil)
        timer.start(at: account.nextChange(after: now)) { self.showDoor() }
    }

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
            account.noteBrokenBeam(at: hub.now.uptime)
            showDoor()
        }
    }
}
