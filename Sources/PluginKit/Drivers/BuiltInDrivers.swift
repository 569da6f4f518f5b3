import HubCore

extension OutputDriver {
    static var builtIn: [OutputDriver] {
        func behindBroker(
            _ name: String, isOnlyForDoors: Bool = false,
            _ dialect: @escaping (Config, OutputRole, Context) -> OutputDialect
        ) -> OutputDriver {
            OutputDriver(name, isOnlyForDoors: isOnlyForDoors) {
                MQTTOutput(dialect($0, $1, $2), config: $0, role: $1, hub: $2)
            }
        }
        return [
            behindBroker("mqtt") { config, role, _ in .plain(config, role: role) },
            OutputDriver("gpio", make: GPIOOutput.init),
            OutputDriver("tinkerforge") { config, _, hub in TinkerforgeOutput(config, hub: hub) },
            behindBroker("tasmota") { config, role, _ in .tasmota(config, role: role) },
            behindBroker("shelly") { config, role, _ in .shelly(config, role: role) },
            behindBroker("zigbee2mqtt") { config, role, _ in .zigbee2mqtt(config, role: role) },
            OutputDriver("simulated") { _, role, hub in SimulatedOutput(role, hub: hub) },
            OutputDriver(sensingOpener: "ratgdo") { MQTTOpener(.ratgdo($0), config: $0, role: $1, hub: $2) },
            OutputDriver(sensingOpener: "mqtt_cover") {
                MQTTOpener(.cover($0, hub: $2), config: $0, role: $1, hub: $2)
            },
            behindBroker("hubd", isOnlyForDoors: true) { config, _, hub in .otherHub(config, hub: hub) },
        ]
    }
}

extension InputDriver {
    static func builtIn(sensor: String) -> [InputDriver] {
        [
            InputDriver("mqtt") { MQTTInput(.plain($0), config: $0, hub: $1) },
            InputDriver("gpio", make: GPIOInput.init),
            InputDriver("shelly") { MQTTInput(.shelly($0), config: $0, hub: $1) },
            InputDriver("tasmota") { MQTTInput(.tasmota($0), config: $0, hub: $1) },
            InputDriver("zigbee2mqtt") { MQTTInput(.zigbee2mqtt($0, hub: $1), config: $0, hub: $1) },
            InputDriver("simulated") { SimulatedInput(sensor: sensor, hub: $1) },
        ]
    }
}

/// What the keys of the built-in drivers mean, for the `help` of a plugin that reads a device.
public let deviceHelp = [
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
    "tasmota.closed": "What its switch says while the contact is closed.",
    "color": "Whether a light has whites, colours or both. What it is asked for is converted to that.",
    "mqtt.state_topic":
        "Where a light or a buzzer says its `on` or `off`. The hub then follows the light, and has either confirm a warning.",
    "shelly": "A Shelly of the second generation or later.", "shelly.topic": "Its MQTT prefix.",
    "zigbee2mqtt": "A device behind Zigbee2MQTT.", "name": "Its friendly name there.",
    "property": "The member of its messages. A garage controller's is `trigger`.",
    "base_topic": "As it is set in Zigbee2MQTT.",
    "ratgdo": "A ratgdo with the MQTT firmware, which reports the door itself.",
    "ratgdo.topic": "Its prefix and name together.",
    "beam": "Whether a beam is wired to it. If left out, it has one once it has reported one.",
    "mqtt_cover":
        "An opener that takes open and close, and reports its door from a real sensor. `hubd devices` prints its keys.",
    "command_topic": "Where it takes commands.", "mqtt_cover.state_topic": "Where it says how the door is.",
    "value_template": "A template that takes that word from `value` or `value_json`.",
    "availability_topic": "Where it says `online` or `offline`.",
    "availability_template": "A template that takes that word from the message.",
    "payload_available": "Its word for online, if that is no usual one.",
    "payload_not_available": "Its word for offline.",
    "mqtt_cover.availability": "Several such topics, each with its own words.",
    "availability.topic": "Where it says whether it is online.",
    "availability_mode": "Which of those topics count.",
    "position_topic": "Where it says how far open the door is, if it has no `state_topic`.",
    "position_template": "A template that takes that number from the message.",
    "position_closed": "The number for closed.", "position_open": "The number for fully open.",
    "payload_open": "What opens it.", "payload_close": "What closes it.",
    "payload_stop": "What stops it, or `null` if nothing does.",
    "state_open": "Its word for that.", "state_opening": "Its word for that.", "state_closed": "Its word for that.",
    "state_closing": "Its word for that.", "state_stopped": "Its word for that.",
    "hubd": "A relay of another hub.", "hubd.prefix": "That hub's `mqtt.prefix`.",
    "hubd.name": "The relay's name there.",
    "simulated": "`{}`: a part of a simulated door.",
]
