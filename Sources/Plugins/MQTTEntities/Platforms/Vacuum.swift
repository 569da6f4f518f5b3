import HubCore
import Templates

enum VacuumPlatform: Platform {
    static let domain = "vacuum"

    static func usualName(_ settings: Settings) -> String? { "MQTT State Vacuum" }

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let features = settings.words("supported_features", ["start", "stop", "return_home", "clean_spot"])
        let speeds = settings.words("fan_speed_list")
        wiring.wired.attributes["fan_speed_list"] = JSON(words: speeds)
        let reading = Reading.oneOf(["idle", "docked", "cleaning", "paused", "returning", "error"])
        wiring.listen(to: "state_topic") { vacuum, message in
            let json = try message.json()
            for name in ["fan_speed", "battery_level"] where json[name] != .null {
                try vacuum.set(name, to: json[name])
            }
            if let state = json.object?["state"] {
                try vacuum.set(nil, to: reading.read(state.string ?? "None", false))
            }
        }
        let outlet = wiring.outlet("command_topic")
        for action in ["start", "pause", "stop", "return_to_base", "clean_spot", "locate"] {
            let payload = settings.text("payload_\(action)", action)
            if features.contains(action == "return_to_base" ? "return_home" : action) {
                wiring.on(action, send: payload, to: outlet)
            }
        }
        if let outlet = wiring.outlet("set_fan_speed_topic"), features.contains("fan_speed") {
            wiring.on("set_fan_speed") { try $0.send(outlet, Value($1["fan_speed"])) }
        }
        guard let own = wiring.outlet("send_command_topic"), features.contains("send_command") else { return }
        wiring.on("send_command") { vacuum, command in
            let whole = command["params"].object.map {
                JSON.object($0.merging(["command": command["command"]]) { given, _ in given }).text
            }
            vacuum.send(text: whole ?? command["command"].string ?? "", to: own)
        }
    }
}
