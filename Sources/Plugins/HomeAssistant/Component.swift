import HubCore

/// What Home Assistant is told of one entity. It offers only what the hub would accept from the broker.
struct Component {
    private static let noneIfUnknown = "'None' if value in ('unknown', 'unavailable')"
    private static let onOrOff: JSON = "{{ \(noneIfUnknown) else value | upper }}"

    let platform: String
    let objectID: String
    private let name: String
    private var members: [String: JSON]

    static func all(for entity: Entity, topics: Topics) -> [Component] {
        let id = entity.id
        let set = JSON.string(topics.of(entity.id, "set"))
        let allowed = entity.actionsForBroker
        func allows(_ word: String) -> Bool { allowed.contains { $0.word == word } }
        func component(_ platform: String, _ members: [String: JSON]) -> Component {
            Component(entity, platform: platform, members: members, topics: topics)
        }
        let isControllable = !allowed.isEmpty
        switch id.domain.word {
        case "cover":
            var members: [String: JSON] = ["command_topic": set]
            for command in ["OPEN", "CLOSE", "STOP"] where !allows(command) {
                members["payload_\(command.lowercased())"] = .null
            }
            return [component("cover", members)] + (allows("TOGGLE") ? [toggle(for: entity, topics: topics)] : [])
        case "light" where isControllable:
            let dimming: [String: JSON] = [
                "brightness_command_topic": set, "brightness_scale": 100,
                "brightness_state_topic": .string(topics.of(id, "attributes")),
                "brightness_value_template": "{{ value_json.brightness }}",
                "on_command_type": "first",
            ]
            let members = ["command_topic": set, "state_value_template": onOrOff, "value_template": .null]
            return [component("light", members.merging(entity.range == nil ? [:] : dimming) { $1 })]
        case _ where entity.domain.states == ["on", "off"]:
            let isSwitch = allows("ON") || allows("OFF")
            return [
                component(
                    isSwitch ? "switch" : "binary_sensor",
                    ["value_template": onOrOff, "command_topic": isSwitch ? set : .null])
            ]
        case "number" where isControllable, "input_number" where isControllable:
            let range = entity.range ?? 0...100
            return [
                component(
                    "number",
                    [
                        "command_topic": set, "min": .number(range.lowerBound), "max": .number(range.upperBound),
                        "mode": "box",
                    ])
            ]
        case "button", "input_button":
            return isControllable
                ? [component("button", ["command_topic": set, "state_topic": .null, "value_template": .null])] : []
        case "event":
            let members: [String: JSON] = [
                "state_topic": .string(topics.of(id, "fired")), "value_template": .null,
                "event_types": .array(entity.eventTypes.map(JSON.string)),
            ]
            return [component("event", members)]
        case "notify": return []
        case "person": return [component("device_tracker", [:])]
        default: return [component("sensor", [:])]
        }
    }

    private init(_ entity: Entity, platform: String, members own: [String: JSON], topics: Topics, suffix: String = "") {
        let id = entity.id
        self.platform = platform
        objectID = "\(id.domain.word)-\(id.name)\(suffix)"
        // Where MQTT has no platform for a domain, that goes into the name, to keep such entities apart from the rest.
        let isForeign =
            platform != id.domain.word
            && !["light", "switch", "number", "cover", "person", "sun", "relay"].contains(id.domain.word)
        name = (isForeign ? "\(id.domain.word)_" : "") + id.name + suffix
        let state = JSON.string(topics.of(id, "state"))
        let common: [String: JSON] = [
            "name": .string(entity.label + suffix.replacing("_", with: " ")),
            "state_topic": state, "value_template": "{{ \(Self.noneIfUnknown) else value }}",
            "json_attributes_topic": .string(topics.of(id, "attributes")),
            "device_class": JSON(entity.deviceClass), "unit_of_measurement": JSON(entity.unit),
            "availability_mode": "all",
            "availability": Self.availability(of: entity, topics: topics, when: "value != 'unavailable'"),
        ]
        // A null `payload_` hides that button. Any other null is a key to leave out.
        members = common.merging(own) { $1 }.filter { $1 != .null || $0.hasPrefix("payload_") }
    }

    /// Returns a TOGGLE button, since no other command moves a door whose state is unknown.
    private static func toggle(for door: Entity, topics: Topics) -> Component {
        let members: [String: JSON] = [
            "command_topic": .string(topics.of(door.id, "set")), "payload_press": "TOGGLE", "state_topic": .null,
            "value_template": .null, "device_class": .null, "json_attributes_topic": .null,
            "availability": availability(of: door, topics: topics, when: "value == 'unknown'"),
        ]
        return Component(door, platform: "button", members: members, topics: topics, suffix: "_toggle")
    }

    private static func availability(of entity: Entity, topics: Topics, when test: String) -> JSON {
        [
            ["topic": .string(topics.status)],
            [
                "topic": .string(topics.of(entity.id, "state")),
                "value_template": "{{ 'online' if \(test) else 'offline' }}",
            ],
        ]
    }

    func text(node: String) -> String {
        let identity: [String: JSON] = [
            "unique_id": "\(node)-\(objectID)", "default_entity_id": "\(platform).\(name)",
            "device": ["identifiers": [.string(node)], "name": "hubd", "sw_version": .string(hubdVersion)],
            "origin": ["name": "hubd", "sw_version": .string(hubdVersion)],
        ]
        return JSON.object(members.merging(identity) { $1 }).text
    }
}
