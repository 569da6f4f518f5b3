import HubCore
import Templates

// The platforms that can let someone in.

enum LockPlatform: Platform {
    static let domain = "lock"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wired.entrance = .init(harmlessActions: ["lock"])
        let states = ["jammed", "open", "opening", "locking", "unlocking", "locked", "unlocked"].map {
            (settings.text("state_\($0)", $0.uppercased()), JSON.string($0))
        }
        let dial = wiring.dial(
            nil, stem: "", template: "value_template", .words(states, reset: settings.text("payload_reset", "None")))
        let (fits, latch) = (wiring.pattern("code_format"), settings.payload("payload_open", nil))
        wiring.describe { $0.traits = latch == nil ? [] : ["open"] }
        wiring.wired.attributes["code_format"] = settings.optional("code_format", .anyText).map(JSON.string)
        let orders = [
            ("lock", settings.text("payload_lock", "LOCK"), "locked"),
            ("unlock", settings.text("payload_unlock", "UNLOCK"), "unlocked"), ("open", latch, "open"),
        ]
        for case (let action, let payload?, let state) in orders {
            wiring.on(action) { lock, command in
                guard let outlet = dial.outlet, try fits(lock, command["code"].string ?? "") else {
                    throw Reply.refused("malformed", "code does not fit this lock's code_format.")
                }
                try lock.send(outlet, .string(payload), ["code": Value(command["code"])])
                if dial.isAssumed { lock.state = state }
            }
        }
        dial.start(at: "unlocked", on: wiring.wired)
    }
}

enum AlarmPlatform: Platform {
    static let domain = "alarm_control_panel"

    static func usualName(_ settings: Settings) -> String? { "MQTT Alarm" }

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("state_topic")
        let modes = ["home", "away", "night", "vacation", "custom_bypass"]
        wiring.wired.entrance = .init(harmlessActions: modes.map { "alarm_arm_\($0)" })
        wiring.show(
            "state_topic", with: wiring.reader("value_template"),
            .oneOf(["disarmed", "arming", "disarming", "pending", "triggered"] + modes.map { "armed_\($0)" }))
        let (all, code) = (modes.map { "arm_\($0)" } + ["trigger"], settings.optional("code", .anyText.secret))
        let (offered, outlet) = (
            settings.words("supported_features", all),
            wiring.outlet("command_topic", template: "command_template", isRequired: true)
        )
        for order in all + ["disarm"] {
            let payload = Value.string(settings.text("payload_\(order)", order.uppercased()))
            let needsCode = settings.flag("code_\(order.prefix { $0 != "_" })_required", true)
            guard let outlet, order == "disarm" || offered.contains(order) else { continue }
            wiring.on("alarm_\(order)") { alarm, command in
                if needsCode, let code {
                    // With these two words the panel checks the code itself.
                    let isRight =
                        ["REMOTE_CODE", "REMOTE_CODE_TEXT"].contains(code)
                        ? command["code"] != .null : command["code"].string == code
                    guard isRight else { throw Reply.refused("not_allowed", "code is missing or wrong.") }
                }
                try alarm.send(outlet, payload, ["action": payload, "code": Value(command["code"])])
            }
        }
    }
}
