import FoundationEssentials
import HubCore
import Templates

/// An entity at one moment, as Home Assistant shows it. Each of its two forms is written once, for all clients.
final class State {
    let id: String
    let state: String
    let attributes: [String: JSON]
    private let changed: Date
    private let updated: Date
    private let provenance: Provenance

    private(set) lazy var bytes = json.bytes

    /// The form for `subscribe_entities`, with the entity's id as its key.
    private(set) lazy var compressed: [UInt8] = {
        var members = ["s": .string(state), "a": .object(attributes), "c": shortContext, "lc": changed.seconds]
        if updated != changed { members["lu"] = updated.seconds }
        return Array(JSON.object([id: .object(members)]).bytes.dropFirst().dropLast())
    }()

    var json: JSON {
        let stamp = updated.stamp
        return [
            "entity_id": .string(id), "state": .string(state), "attributes": .object(attributes),
            "last_changed": changed == updated ? stamp : changed.stamp, "last_reported": stamp, "last_updated": stamp,
            "context": provenance.json,
        ]
    }

    private var shortContext: JSON {
        provenance.parentID == 0 && provenance.login == nil ? provenance.json["id"] : provenance.json
    }

    /// `seen` is what a template would see of the entity, which may hold its secrets.
    init(_ seen: EntityState, of entity: Entity?) {
        id = seen.id
        state = entity?.shown(seen.state) ?? seen.state
        var members = seen.attributes.json.object ?? [:]
        if let entity {
            members = entity.shown(members).object ?? [:]
            members["friendly_name"] = .string(
                entity.id.domain.word == "zone" ? members["friendly_name"]?.string ?? "" : entity.label)
            if let features = entity.supportedFeatures { members["supported_features"] = JSON(features) }
            if entity.id.domain == .light, state != "unavailable" {
                Self.completeColors(in: &members, isOn: state == "on")
            }
        }
        attributes = members
        changed = seen.changed
        updated = seen.updated
        provenance = seen.provenance ?? .unknown
    }

    /// A Matter bridge takes a lamp's kind from which of these are there, so each is null rather than missing.
    private static func completeColors(in members: inout [String: JSON], isOn: Bool) {
        let modes = members["supported_color_modes"]?.words ?? []
        var keys = ["color_mode"] + (modes == ["onoff"] ? [] : ["brightness"])
        if modes.contains("color_temp") { keys.append("color_temp_kelvin") }
        if !Set(modes).isSubset(of: ["onoff", "brightness"]) { keys += ["hs_color", "rgb_color", "xy_color"] }
        for key in keys where !isOn || members[key] == nil { members[key] = .null }
        if isOn, members["color_mode"] == .null {
            members["color_mode"] = .string(modes.count == 1 ? modes[0] : "unknown")
        }
    }

    /// What `subscribe_entities` sends to a client that has `old`.
    func difference(from old: State) -> JSON {
        var added = ["c": provenance.json]
        if state != old.state { added["s"] = .string(state) }
        // A client takes `lc` for both times.
        if changed != old.changed { added["lc"] = changed.seconds } else { added["lu"] = updated.seconds }
        let fresh = attributes.filter { old.attributes[$0.key] != $0.value }
        if !fresh.isEmpty { added["a"] = .object(fresh) }
        let gone = old.attributes.keys.filter { attributes[$0] == nil }.sorted().map(JSON.string)
        return gone.isEmpty ? ["+": .object(added)] : ["+": .object(added), "-": ["a": .array(gone)]]
    }
}

extension Entity {
    /// Home Assistant's bit for each action or trait, by domain. The Matter bridges choose a device's kind by them.
    private static let featureBits: [String: [String: Int]] = [
        "light": ["effect": 4, "flash": 8, "transition": 32],
        "cover": [
            "open_cover": 1, "close_cover": 2, "set_cover_position": 4, "stop_cover": 8, "open_cover_tilt": 16,
            "close_cover_tilt": 32, "stop_cover_tilt": 64, "set_cover_tilt_position": 128,
        ],
        "valve": ["open_valve": 1, "close_valve": 2, "set_valve_position": 4, "stop_valve": 8],
        "lock": ["open": 1],
        "fan": [
            "set_percentage": 1, "oscillate": 2, "set_direction": 4, "set_preset_mode": 8, "turn_off": 16,
            "turn_on": 32,
        ],
        "climate": [
            "target": 1, "range": 2, "set_humidity": 4, "set_fan_mode": 8, "set_preset_mode": 16, "set_swing_mode": 32,
            "turn_off": 128, "turn_on": 256, "set_swing_horizontal_mode": 512,
        ],
        "humidifier": ["set_mode": 1],
        "vacuum": [
            "pause": 4, "stop": 8, "return_to_base": 16, "set_fan_speed": 32, "send_command": 256, "locate": 512,
            "clean_spot": 1024, "start": 4096 + 8192,
        ],
        "siren": ["turn_on": 1, "turn_off": 2, "tone": 4, "volume": 8, "duration": 16],
        "water_heater": ["set_temperature": 1, "set_operation_mode": 2, "turn_on": 8],
        "alarm_control_panel": [
            "alarm_arm_home": 1, "alarm_arm_away": 2, "alarm_arm_night": 4, "alarm_trigger": 8,
            "alarm_arm_custom_bypass": 16, "alarm_arm_vacation": 32,
        ],
        "update": ["install": 1],
    ]

    fileprivate var supportedFeatures: Int? {
        Self.featureBits[id.domain.word].map { bits in
            traits.union(actions.map(\.name)).compactMap { bits[$0] }.reduce(0, |)
        }
    }
}
