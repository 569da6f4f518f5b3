import ESPHomeAPI
import HubCore

// The kinds that open and close.
extension Kind {
    static let cover = Kind(
        messages: .cover,
        describe: { listing in
            usualTopics.with(["payload_stop": .null], if: !listing.flag("stops"))
                .with(["position_topic": "position", "set_position_topic": "set"], if: listing.flag("takes_position"))
                .with(
                    ["tilt_status_topic": "tilt", "tilt_command_topic": "set_tilt", "payload_stop_tilt": .null],
                    if: listing.flag("tilts"))
        },
        report: { state, listing in
            let dials = [("position", "takes_position"), ("tilt", "tilts")].filter { listing.flag($1) }
            return dials.map { name, _ in (name, JSON.number(state.share(name, of: 100)).text) } + [
                ("state", state.motion)
            ]
        },
        order: { topic, payload, _ in topic == "set_tilt" ? ["tilt": share(payload)] : moving(payload) })

    static let valve = Kind(
        messages: .valve,
        describe: { listing in
            usualTopics.with([
                "reports_position": listing["takes_position"], "payload_stop": listing.flag("stops") ? "STOP" : .null,
            ])
        },
        report: { state, _ in
            [
                (
                    "state",
                    JSON.object(["state": .string(state.motion), "position": .number(state.share("position", of: 100))])
                        .text
                )
            ]
        }, order: { _, payload, _ in moving(payload) })

    static let lock = Kind(
        messages: .lock,
        describe: { listing in
            usualTopics.with(["command_template": "{{ value }} {{ code or '' }}"])
                .with(["payload_open": "OPEN"], if: listing.flag("opens"))
                .with(["code_format": listing["code_format"]], if: listing.flag("needs_code"))
        },
        report: { state, _ in
            let states = ["None", "LOCKED", "UNLOCKED", "JAMMED", "LOCKING", "UNLOCKING", "OPENING", "OPEN"]
            return [("state", states.word(state.whole("state")))]
        }, order: { _, payload, _ throws(Reply) in try coded(payload, commands: ["UNLOCK", "LOCK", "OPEN"]) })

    static let alarm = Kind(
        messages: .alarm,
        describe: { listing in
            let features = ["arm_home", "arm_away", "arm_night", "trigger", "arm_custom_bypass", "arm_vacation"]
            return usualTopics.with([
                "command_template": "{{ action }} {{ code or '' }}", "code_arm_required": listing["needs_code_to_arm"],
                "code_trigger_required": false,
                "supported_features": .array(
                    features.words(features.indices.filter { listing.whole("features") >> $0 & 1 == 1 })),
            ]).with(["code": "REMOTE_CODE"], if: listing.flag("needs_code"))
        },
        report: { state, _ in
            let armed = ["home", "away", "night", "vacation", "custom_bypass"].map { "armed_\($0)" }
            return [
                (
                    "state",
                    (["disarmed"] + armed + ["pending", "arming", "disarming", "triggered"]).word(state.whole("state"))
                )
            ]
        },
        order: { _, payload, _ throws(Reply) in
            try coded(
                payload,
                commands: [
                    "DISARM", "ARM_AWAY", "ARM_HOME", "ARM_NIGHT", "ARM_VACATION", "ARM_CUSTOM_BYPASS", "TRIGGER",
                ])
        })

    private static func share(_ percent: String) -> JSON { .number((Double(percent) ?? 0) / 100) }

    private static func moving(_ payload: String) -> [String: JSON] {
        payload == "STOP"
            ? ["stop": true] : ["position": payload == "OPEN" ? 1 : payload == "CLOSE" ? 0 : share(payload)]
    }

    /// Reads a command's word with a code after it. An unknown word is refused, since a missing number unlocks.
    private static func coded(_ payload: String, commands: [String]) throws(Reply) -> [String: JSON] {
        let word = payload.prefix { $0 != " " }
        guard let command = commands.number(of: String(word)) else {
            throw .refused("malformed", "It takes no such order.")
        }
        let code = payload.dropFirst(word.count).trimmed
        return ["command": command].with(["code": .string(code)], if: !code.isEmpty)
    }
}

extension Record {
    /// The state of a cover or a valve.
    var motion: String {
        [1: "opening", 2: "closing"][whole("operation")] ?? (self["position"] == 0 ? "closed" : "open")
    }
}
