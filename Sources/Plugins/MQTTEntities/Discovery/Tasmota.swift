import HubCore

/// Tasmota's own discovery, as the components that Home Assistant's Tasmota integration makes of it.
struct Tasmota {
    static let root = "tasmota/discovery"

    let config: JSON
    let sensors: JSON

    /// Returns the topics of a device's two messages, `config` and then `sensors`, or nil if `topic` is not Tasmota's.
    static func topics(ofDeviceOn topic: String) -> [String]? {
        let levels = topic.topicLevels
        guard levels.count == 4, levels.starts(with: root.topicLevels) else { return nil }
        return ["config", "sensors"].map { "\(root)/\(levels[2])/\($0)" }
    }

    func components() throws(Failure) -> [Component] {
        guard config != [:] else { return [] }
        guard config["ver"] == 1, ["mac", "ft", "t"].allSatisfy({ config[$0].string != nil }),
            config["tp"].array?.count == 3
        else {
            throw Failure("it is no announcement of Tasmota's, in version 1")
        }
        var outputs = relays + fan
        var inputs = shutters + switches + measurements
        // Tasmota retains no states, so the hub asks for them.
        if !outputs.isEmpty { outputs[0].question = (topic(.command, "STATE"), "") }
        if !inputs.isEmpty { inputs[0].question = (topic(.command, "STATUS"), "10") }
        return outputs + inputs + buttons
    }

    // MARK: What all its parts have

    enum Prefix: Int { case command, answer, telemetry }

    func topic(_ prefix: Prefix, _ leaf: String) -> String {
        let parts = [
            ("%hostname%", config["hn"].string), ("%id%", config["mac"].string.map { String($0.suffix(6)) }),
            ("%prefix%", config["tp"].array?[prefix.rawValue].string), ("%topic%", config["t"].string),
        ]
        // The text is cut at each step. Otherwise a short message could make a topic of gigabytes.
        return parts.reduce(config["ft"].string ?? "") {
            $0.abridged(to: 200).replacing($1.0, with: ($1.1 ?? "").abridged(to: 200))
        } + leaf
    }

    func item(_ list: String, _ index: Int) -> JSON {
        config[list].array.flatMap { $0.indices.contains(index) ? $0[index] : nil } ?? .null
    }

    /// Reads the first 32 numbers of a list, since Tasmota has no more than 32 of any kind.
    func numbers(_ list: String) -> [Int] {
        (config[list].array ?? []).prefix(32).map { $0.number.flatMap { Int(exactly: $0) } ?? -1 }
    }

    func option(_ number: Int) -> Bool { config["so"]["\(number)"] == 1 }

    func component(_ platform: String, _ part: String, name: JSON, _ members: [String: JSON]) -> Component {
        var common: [String: JSON] = [
            "name": name, "unique_id": "\(config["mac"].string ?? "")_\(platform)_\(part)",
            "device": [
                "identifiers": config["mac"], "name": config["dn"], "manufacturer": "Tasmota", "model": config["md"],
            ],
        ]
        // A device that sleeps between its reports gets no availability topic, since it is offline nearly all the time.
        if config["dslp"].number ?? 0 == 0 {
            common["availability"] = [
                [
                    "topic": .string(topic(.telemetry, "LWT")), "payload_available": config["onln"],
                    "payload_not_available": config["ofln"],
                ]
            ]
        }
        return Component(name: part, platform: platform, members: common.merging(members) { $1 })
    }

    var stateTopics: JSON { JSON(words: [topic(.answer, "RESULT"), topic(.telemetry, "STATE")]) }
    var sensorTopics: JSON {
        JSON(words: [topic(.answer, "RESULT"), topic(.telemetry, "SENSOR"), topic(.answer, "STATUS10")])
    }

    /// A Jinja expression for a member of a sensor report, which is empty if the report lacks it.
    static func reading(_ path: [JSON]) -> String {
        let steps = path.enumerated().map { index, step in
            step.string == nil ? "[\(step.text)]" : ".get(\(step.text), \(index == path.count - 1 ? "''" : "{}"))"
        }
        return "value_json.get('StatusSNS', value_json)" + steps.joined()
    }
}
