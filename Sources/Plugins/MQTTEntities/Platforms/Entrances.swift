import HubCore
import Lockouts
import Sealing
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
        let fits = wiring.pattern("code_format")
        let latch = settings.payload("payload_open", nil)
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
        for topic in settings.list("state_topic", .filter) where wiring.wired.link == nil {
            wiring.wired.inlets.append(MQTTEntity.Inlet(filter: topic, isMain: false, handling: .message(takeAccount)))
        }
    }

    /// Zigbee2MQTT says on the state's topic who has worked the lock, and how.
    private static func takeAccount(of lock: MQTTEntity, from message: Message) {
        guard !message.isRetained, let report = try? message.json(), let action = report["action"].string,
            action.contains("unlock")
        else { return }
        let way = (report["action_source_name"].string ?? action).abridged(to: 40).printable
        // The Zigbee Cluster Library has 0xFFFF for no user.
        let user = report["action_user"].scalarText.flatMap {
            $0 == "65535" ? nil : "user \($0.abridged(to: 20).printable)"
        }
        guard action.contains("failure") else {
            lock.entity?.noteUnlocking(
                by: user, via: way, isRemote: ["rf", "unlock", "zigbee_unlock", "unlock_module"].contains(way))
            return
        }
        let cause = action.contains("schedule") ? "outside its hours" : "wrong"
        lock.entity?.noteRefusal(of: user, via: way, "The lock says that the code was \(cause).")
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
        let all = modes.map { "arm_\($0)" } + ["trigger"]
        let code = settings.optional("code", .anyText.secret)
        let offered = settings.words("supported_features", all)
        let outlet = wiring.outlet("command_topic", template: "command_template", isRequired: true)
        let wrongCodes = wiring.wired.parts.wrongCodes
        for order in all + ["disarm"] {
            let payload = Value.string(settings.text("payload_\(order)", order.uppercased()))
            let needsCode = settings.flag("code_\(order.prefix { $0 != "_" })_required", true)
            guard let outlet, order == "disarm" || offered.contains(order) else { continue }
            wiring.on("alarm_\(order)") { alarm, command in
                if needsCode, let code { try check(command, against: code, on: alarm, wrongCodes: wrongCodes) }
                try alarm.send(outlet, payload, ["action": payload, "code": Value(command["code"])])
            }
        }
    }

    private static func check(_ command: Command, against code: String, on alarm: MQTTEntity, wrongCodes: WrongPins)
        throws(Reply)
    {
        let refusal = Reply.refused("not_allowed", "The code is missing or wrong.")
        guard let given = command["code"].string, let id = alarm.entity?.id else { throw refusal }
        // With these two words the panel checks the code itself.
        if ["REMOTE_CODE", "REMOTE_CODE_TEXT"].contains(code) { return }
        // Each asker has its own lockout, so that a client of the broker cannot keep the household from disarming.
        let lock = "code:\(id):\(command.origin.actor)"
        if let lockedOut = wrongCodes.refusal(on: lock) { throw lockedOut }
        guard !isSameSecret(given, code) else { return }
        guard wrongCodes.noteIfNew([lock, given]) else { throw refusal }
        wrongCodes.count(
            "A wrong code came for \(id).", on: lock, phrase: "for \(id) from \(command.origin.actor)", for: id,
            by: command.origin.actor
        )
        throw refusal
    }
}
