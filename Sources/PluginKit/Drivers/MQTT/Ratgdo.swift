import HubCore
import Signals

/// An opener that reports its own state: ratgdo with its MQTT firmware.
///
/// `open`, `close` and `stop` are all one press of the wall button, which the board leaves out if the door is already
/// there or on its way. So the rules for one button apply, and the opener gives no warning of its own.
final class Ratgdo: SensingOpener {
    /// The firmware ignores commands for its first ten seconds.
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

    init(_ config: Config, role: OutputRole, hub: Context) {
        let topic = config.value("topic", .topic)
        let (orders, availability) = ("\(topic)/command/door", ["\(topic)/status/availability"])
        let dialect = OutputDialect(
            availability: availability, on: (orders, "open"), off: nil,
            timedPulse: { _, direction in [(orders, direction == .up ? "open" : direction == .halt ? "stop" : "close")]
            })
        commands = MQTTOutput(dialect, config: config, role: role, hub: hub)

        let wasStoppedFalling = hub.stored("stopped_falling", default: false)
        let status = InputDialect(availability: availability, topics: ["\(topic)/status/door"]) { [self] message in
            let before = exchange(&word, with: message.text.trimmed)
            if word != before { motion = Self.motion(word, after: wasStoppedFalling.value ? "closing" : before) }
            if motion != nil || ["open", "closed"].contains(word) {
                wasStoppedFalling.value = motion == .stoppedFalling
            }
            // From `opening` to `open` the reading below does not change, and would call nobody.
            hub.later(about: message.topic) { self.showDoor() }
            return word == "closed" ? .closed : word == "open" || motion != nil ? .open : .unclear
        }
        let door = MQTTInput(status, config: config, part: " (door)", hub: hub)
        self.door = door
        let asking = hub.timer()
        door.onChange = { [unowned self, unowned door] in
            if door.reading == .offline || door.reading == .silent { (word, motion) = ("", nil) }
            showDoor()
            // It reports only changes. `query` makes it forget the door and the beam, so it is a last resort.
            asking.start(at: door.reading == .silent ? hub.now.uptime + Self.waitBeforeAsking : nil) {
                hub.publish(orders, "query")
            }
        }
        followBeam(on: "\(topic)/status/obstruction", availability: availability, config, hub: hub)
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
