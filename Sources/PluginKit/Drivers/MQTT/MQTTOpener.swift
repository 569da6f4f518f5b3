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
    var isOnline: Bool { commands.isOnline }
    var onChange: () -> Void {
        get { commands.onChange }
        set { commands.onChange = newValue }
    }

    private let contacts = (closedEnd: Contact(), openEnd: Contact(), beam: Contact())
    private let commands: MQTTOutput
    private var door: MQTTInput?
    private var word = ""
    private var motion: Motion?

    private final class Contact: Input {
        var onChange: () -> Void = {}
        var reading = Reading.offline { didSet { if reading != oldValue { onChange() } } }
    }

    init(_ opener: OpenerDialect, config: Config, role: OutputRole, hub: Context) {
        let (orders, availability) = (opener.commandTopic, opener.availability)
        let dialect = OutputDialect(
            availability: availability, on: (orders, opener.open), off: nil,
            timedPulse: { _, direction in
                [(orders, direction == .up ? opener.open : direction == .halt ? opener.stop : opener.close)]
            })
        commands = MQTTOutput(dialect, config: config, role: role, hub: hub)

        let wasStoppedFalling = hub.stored("stopped_falling", default: false)
        let status = InputDialect(availability: availability, topics: [opener.stateTopic]) { [self] message in
            guard let new = try opener.word(message) else { return nil }
            let before = exchange(&word, with: new)
            if word != before { motion = Self.motion(word, after: wasStoppedFalling.value ? "closing" : before) }
            if motion != nil || ["open", "closed"].contains(word) {
                wasStoppedFalling.value = motion == .stoppedFalling
            }
            // From `opening` to `open` the end sensors' readings stay the same, so setting them below would tell the
            // door nothing.
            hub.later(about: message.topic) { self.showDoor() }
            return word == "closed" ? .closed : word == "open" || motion != nil ? .open : .unclear
        }
        let door = MQTTInput(status, config: config, part: " (door)", hub: hub)
        self.door = door
        let asking = hub.timer()
        door.onChange = { [unowned self, unowned door] in
            if door.reading == .offline || door.reading == .silent { (word, motion) = ("", nil) }
            showDoor()
            guard let question = opener.question else { return }
            asking.start(at: door.reading == .silent ? hub.now.uptime + Self.waitBeforeAsking : nil) {
                hub.publish(orders, question)
            }
        }
        if let topic = opener.beamTopic {
            followBeam(on: topic, availability: availability, config, hub: hub)
        } else {
            hub.onStart { [beam = contacts.beam] in beam.reading = .closed }
        }
    }

    func set(on: Bool) {}
    func probe(then: @escaping () -> Void) { commands.probe(then: then) }
    func pulse(for length: Duration, to direction: Direction) { commands.pulse(for: length, to: direction) }

    private static func motion(_ word: String, after before: String) -> Motion? {
        switch word {
        case "opening": .rising
        case "closing": .falling
        case "stopped": before == "opening" ? .stoppedRising : before == "closing" ? .stoppedFalling : .stoppedEitherWay
        default: nil
        }
    }

    private func showDoor() {
        guard let reading = door?.reading else { return }
        let atTop = reading.isDefinite ? word == "open" ? .closed : .open : reading
        // The end that the door leaves goes first, so that both never read closed at once.
        if atTop != .closed { contacts.openEnd.reading = atTop }
        contacts.closedEnd.reading = reading
        contacts.openEnd.reading = atTop
        onMotion(reading.isDefinite ? motion : nil)
    }

    /// A board with no beam wired never says a word about one, and a board with one says nothing while it sleeps.
    private func followBeam(on topic: String, availability: [String], _ config: Config, hub: Context) {
        let (setting, hasReported) = (config.optional("beam", .flag), hub.stored("has_beam", default: false))
        var hasBeam: Bool { setting ?? hasReported.value }
        var dialect = InputDialect(availability: availability, topics: [topic]) { message in
            hasReported.value = true
            return ["clear": .closed, "obstructed": .open][message.text.trimmed] ?? .unclear
        }
        dialect.isExpected = { hasBeam }
        let input = MQTTInput(dialect, config: config, part: " (beam)", hub: hub)
        input.onChange = { [unowned input, beam = contacts.beam] in
            beam.reading = hasBeam || input.reading == .open ? input.reading : .closed
        }
    }
}
