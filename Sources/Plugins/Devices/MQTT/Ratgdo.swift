import HubCore

/// An opener that takes directions and reports its own state: ratgdo with its MQTT firmware.
final class Ratgdo: SensingOpener {
    let closedEnd: any Input
    let openEnd: any Input
    let beam: any Input
    private let commands: MQTTOutput

    var isOnline: Bool { commands.isOnline }
    var onChange: () -> Void {
        get { commands.onChange }
        set { commands.onChange = newValue }
    }

    init(_ config: Config, role: OutputRole, hub: Context) {
        let topic = config.value("topic", .topic)
        let (door, availability) = ("\(topic)/command/door", ["\(topic)/status/availability"])
        // It has no relay to release, so it is asked for its state at those moments. Its one button is never pressed.
        let dialect = OutputDialect(
            availability: availability, on: (door, "open"), off: (door, "query"),
            timedPulse: { _, direction in [(door, direction == .up ? "open" : direction == .halt ? "stop" : "close")] })
        commands = MQTTOutput(dialect, config: config, role: role, hub: hub)

        func contact(_ part: String, on status: String, _ read: @escaping (String, Reading) -> Reading?) -> any Input {
            let dialect = InputDialect(availability: availability, topics: ["\(topic)/status/\(status)"]) {
                message, before in
                read(message.text.trimmed, before) ?? .silent
            }
            return MQTTInput(dialect, config: config, part: " (\(part))", hub: hub)
        }
        closedEnd = contact("closed", on: "door") { word, _ in
            word == "closed" ? .closed : ["opening", "open", "stopped", "closing"].contains(word) ? .open : nil
        }
        // A door that was stopped part of the way counts as open, and stays so if it then goes on up.
        openEnd = contact("open", on: "door") { word, before in
            [
                "open": .closed, "stopped": .closed, "closing": .open, "closed": .open,
                "opening": before == .closed ? .closed : .open,
            ][word]
        }
        beam = contact("beam", on: "obstruction") { word, _ in ["clear": .closed, "obstructed": .open][word] }
    }

    func set(on: Bool) {}
    func probe(then: @escaping () -> Void) { commands.probe(then: then) }
    func pulse(for length: Duration, to direction: Direction) { commands.pulse(for: length, to: direction) }
}
