import HubCore

/// What an output is for.
package enum OutputRole {
    case light, buzzer
    /// Without wiring it is another hub's door that it moves.
    case relay(DoorWiring?)

    var isRelay: Bool { if case .relay = self { true } else { false } }
    var wiring: DoorWiring? { if case .relay(let wiring) = self { wiring } else { nil } }
    var isLight: Bool { if case .light = self { true } else { false } }
    /// Doors may share a buzzer.
    var sharedAs: String? { if case .buzzer = self { "buzzer" } else { nil } }
}

extension Format<Duration> {
    package static var pulse: Format { .duration(from: .milliseconds(50), to: .seconds(3)) }
}

package let deviceHelp = [
    "mqtt": "Any device behind the broker.", "mqtt.topic": "Where it takes commands or says its state.",
    "on": "Its payload for on.", "off": "Its payload for off.", "mqtt.closed": "Its payload for closed.",
    "open": "Its payload for open.",
    "momentary": "Whether it presses the button by itself on each `on`. The hub then never sends `off`.",
    "availability": "Where it says `online` or `offline`.",
    "gpio": "A line of this machine.", "line": "A name such as `GPIO17`, or on a Pi `PIN11`, or the line's number.",
    "chip": "A label, or a name such as `gpiochip2`. Leave it out for a Pi's header.",
    "active_low": "Whether a low level switches it on.", "gpio.closed": "The level that means closed.",
    "pull": "With `closed: high` the default is `down`.",
    "tinkerforge": "An Industrial Quad Relay Bricklet.", "host": "Of the Brick Daemon.", "port": "Of the Brick Daemon.",
    "uid": "Of the bricklet.", "secret": "If the daemon needs one.", "channel": "Which of its relays or inputs.",
    "tasmota": "A Tasmota device.", "tasmota.topic": "Its `%topic%`.", "dimmer": "Whether it takes a brightness.",
    "shelly": "A Shelly of the second generation or later.", "shelly.topic": "Its MQTT prefix.",
    "zigbee2mqtt": "A device behind Zigbee2MQTT.", "name": "Its friendly name there.",
    "property": "The member of its messages. A garage controller's is `trigger`.",
    "base_topic": "As it is set in Zigbee2MQTT.",
    "ratgdo": "A ratgdo with the MQTT firmware, which reports the door itself.",
    "ratgdo.topic": "Its prefix and name together.",
    "beam": "Whether a beam is wired to it. If left out, it has one once it has reported one.",
    "hubd": "A relay of another hub.", "hubd.prefix": "That hub's `mqtt.prefix`.",
    "hubd.name": "The relay's name there.",
    "simulated": "`{}`: a part of a simulated door.",
]

// The list of drivers. A section names exactly one, with its settings below.
extension Config {
    package func output(_ role: OutputRole, hub: Context) -> any Output {
        func behindBroker(_ dialect: OutputDialect, _ settings: Config) -> any Output {
            MQTTOutput(dialect, config: settings, role: role, hub: hub)
        }
        let names = ["mqtt", "gpio", "tinkerforge", "tasmota", "shelly", "zigbee2mqtt", "simulated"]
        return switch driver(of: names + (role.wiring == nil ? [] : ["ratgdo", "hubd"])) {
        case ("hubd", let settings)?: behindBroker(.otherHub(settings, hub: hub), settings)
        case ("mqtt", let settings)?: behindBroker(.plain(settings, role: role), settings)
        case ("tasmota", let settings)?: behindBroker(.tasmota(settings, role: role), settings)
        case ("shelly", let settings)?: behindBroker(.shelly(settings, role: role), settings)
        case ("zigbee2mqtt", let settings)?: behindBroker(.zigbee2mqtt(settings, role: role), settings)
        case ("ratgdo", let settings)?: Ratgdo(settings, role: role, hub: hub)
        case ("gpio", let settings)?: GPIOOutput(settings, role: role, hub: hub)
        case ("tinkerforge", let settings)?: TinkerforgeOutput(settings, hub: hub)
        case ("simulated", _)?: SimulatedOutput(role, hub: hub)
        default: SimulatedOutput(.light, hub: hub)
        }
    }

    package func input(hub: Context) -> any Input {
        switch driver(of: ["mqtt", "gpio", "shelly", "zigbee2mqtt", "simulated"]) {
        case ("mqtt", let settings)?: MQTTInput(.plain(settings), config: settings, hub: hub)
        case ("shelly", let settings)?: MQTTInput(.shelly(settings), config: settings, hub: hub)
        case ("zigbee2mqtt", let settings)?: MQTTInput(.zigbee2mqtt(settings, hub: hub), config: settings, hub: hub)
        case ("gpio", let settings)?: GPIOInput(settings, hub: hub)
        default: SimulatedInput(sensor: name, hub: hub)
        }
    }

    /// Whether this relay is an opener that reports its own state.
    package var isSensingOpener: Bool { has("ratgdo") }

    private func driver(of names: [String]) -> (name: String, settings: Config)? {
        let given = names.filter(has)
        if given.count > 1 { fault(given[1], "this is a second device, after \(given[0])", fix: "Keep one") }
        if given.isEmpty, !isBroken {
            fault(
                nil, "it names no device", fix: "Add one of these, with its settings: \(names.joined(separator: ", "))")
        }
        return given.first.map { ($0, section($0)) }
    }
}
