import HubCore

/// One of a Shelly's components, such as `switch:0`, with its last status.
final class ShellyPart {
    struct Entity {
        /// What follows the component's key in the unique id. It is empty for the component itself.
        var id = ""
        let platform: String
        var members: [String: JSON]
    }

    typealias Reports = [(topic: String, payload: String)]

    static let presses = ["btn_down", "btn_up", "single_push", "double_push", "triple_push", "long_push"]
    /// For each kind of light, the start of its methods and its colour modes.
    static let lights: [String: (methods: String, modes: [String])] = [
        "light": ("Light", ["brightness"]), "cct": ("CCT", ["color_temp"]), "rgb": ("RGB", ["rgb"]),
        "rgbw": ("RGBW", ["rgbw"]), "rgbcct": ("RGBCCT", ["color_temp", "rgb"]),
    ]

    let key: String
    let kind: String
    let number: Int
    /// All that decides which entities the part has.
    let shape: JSON
    private let readings: [ShellyReading]
    /// The members that an output's state is made of, since a notification has only those that have changed.
    private var status: [String: JSON] = [:]

    var isButton: Bool { kind == "input" && shape["type"] == "button" && shape["enable"] != false }
    /// A meter's totals are a component of their own, and go by the meter's name.
    var mainKind: String { ["emdata": "em", "em1data": "em1"][kind] ?? kind }
    /// The kelvins of a light's warmest and coldest white. A Shelly refuses an order outside them.
    private var whites: ClosedRange<Double> {
        let ends = (shape["whites"].array ?? []).compactMap(\.number)
        return (ends.min() ?? 2700)...(ends.max() ?? 6500)
    }
    private var isOutput: Bool { kind == "switch" || kind == "cover" || Self.lights[kind] != nil }

    init?(key: String, shape: JSON) {
        guard let (kind, number) = Self.split(key) else { return nil }
        (self.key, self.kind, self.number, self.shape) = (key, kind, number, shape)
        readings = ShellyReading.all.filter {
            $0.kinds.contains(kind) && shape["readings"].array?.contains(.string($0.id)) == true
        }
    }

    /// `uses` says for each switch what its owner has plugged in.
    static func shape(of key: String, config: JSON, status: JSON, uses: [JSON]) -> JSON {
        let (kind, number) = split(key) ?? ("", 0)
        let readings = ShellyReading.all.filter {
            $0.kinds.contains(kind) && config["enable"] != false && $0.exists(config, status)
        }
        let members: [String: JSON] = [
            "name": JSON(config["name"].string?.abridged(to: 100)),
            "type": JSON(config["type"].string?.abridged(to: 20)),
            "enable": config["enable"] == false ? false : .null, "readings": JSON(words: readings.map(\.id)),
            "whites": config["ct_range"].array.map { .array($0.prefix(2).compactMap(\.number).map(JSON.number)) }
                ?? .null,
            "pos_control": status["pos_control"].bool.map(JSON.bool) ?? .null,
            "tilts": config["slat"]["enable"] == true ? true : .null,
            "is_lamp": kind == "switch" && uses.dropFirst(number).first?.string?.lowercased().hasPrefix("light") == true
                ? true : .null,
        ]
        return .object(members.filter { $0.value != .null })
    }

    private static func split(_ key: String) -> (kind: String, number: Int)? {
        let halves = key.split(separator: ":")
        guard halves.count == 2, key.utf8.count <= 30,
            halves[0].allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber) }),
            let number = UInt16(halves[1]), "\(halves[0]):\(number)" == key
        else { return nil }
        return (String(halves[0]), Int(number))
    }

    // MARK: Entities

    /// A component that the hub has nothing for gets an entity of no platform, so that `hubd devices` says so.
    func entities(channel: String?) -> [Entity] {
        var own = isButton ? button : output.map { [$0] } ?? []
        let isKnown = isOutput || ShellyReading.all.contains { $0.kinds.contains(kind) }
        if !isKnown { own = [Entity(platform: "for a Shelly's \(kind)", members: [:])] }
        for index in own.indices { own[index].members["name"] = JSON(channel) }
        return own + readings.map { $0.entity(channel: channel) }
    }

    private var button: [Entity] {
        [
            Entity(
                platform: "event",
                members: ["state_topic": "event", "event_types": JSON(words: Self.presses), "device_class": "button"])
        ]
            + Self.presses.map {
                Entity(
                    id: $0, platform: "device_automation",
                    members: [
                        "topic": "press", "payload": .string($0), "type": .string($0), "subtype": "button\(number + 1)",
                    ])
            }
    }

    private var output: Entity? {
        guard isOutput else { return nil }
        var members: [String: JSON] = ["state_topic": "state", "command_topic": "set"]
        if let modes = Self.lights[kind]?.modes {
            members.merge([
                "schema": "json", "brightness": true, "brightness_scale": 100, "flash": false,
                "color_temp_kelvin": true,
                "supported_color_modes": JSON(words: modes), "min_kelvin": .number(whites.lowerBound),
                "max_kelvin": .number(whites.upperBound),
            ]) { $1 }
        }
        guard kind == "cover" else {
            return Entity(platform: kind == "switch" && shape["is_lamp"] != true ? "switch" : "light", members: members)
        }
        members["device_class"] = "shutter"
        if shape["pos_control"] == true {
            members.merge(["position_topic": "current_pos", "set_position_topic": "pos"]) { $1 }
        }
        if shape["tilts"] == true {
            members.merge(["tilt_status_topic": "slat_pos", "tilt_command_topic": "tilt"]) { $1 }
        }
        return Entity(platform: "cover", members: members)
    }

    // MARK: Reports

    /// Takes a status, or the members of it that have changed, and returns what the entities should hear.
    func take(_ news: [String: JSON], isWhole: Bool) -> Reports {
        let measured = readings.compactMap { reading in
            reading.payload(in: news, isWhole: isWhole).map { (reading.id, $0) }
        }
        guard isOutput else { return measured }
        let names = [
            "output", "brightness", "rgb", "white", "ct", "mode", "state", "current_pos", "slat_pos", "last_direction",
        ]
        let before = status
        for name in names where isWhole || news[name] != nil { status[name] = news[name] }
        return (isWhole || status != before ? state(JSON.object(status)) : []) + measured
    }

    private func state(_ status: JSON) -> Reports {
        if kind == "cover" {
            let heights = ["current_pos", "slat_pos"].map { ($0, status[$0].number == nil ? "None" : status[$0].text) }
            return heights + [("state", Self.word(ofCover: status))]
        }
        let power = status["output"].bool.map { $0 ? "ON" : "OFF" }
        guard let modes = Self.lights[kind]?.modes else { return [("state", power ?? "None")] }
        let channels = zip(["r", "g", "b", "w"], (status["rgb"].array ?? []).prefix(3) + [status["white"]])
        let state: JSON = [
            "state": JSON(power), "brightness": status["brightness"], "color_temp": status["ct"],
            "color_mode": JSON(status["mode"] == "cct" ? modes.first : modes.last),
            "color": .object(Dictionary(channels) { $1 }),
        ]
        return [("state", state.text)]
    }

    /// A cover that is not calibrated and has stopped knows only the way that it last went.
    private static func word(ofCover status: JSON) -> String {
        if let word = status["state"].string, word == "opening" || word == "closing" { return word }
        if let position = status["current_pos"].number { return restingState(at: position) }
        let word = status["state"] == "stopped" ? status["last_direction"] : status["state"]
        return ["open": "open", "close": "closed", "closed": "closed"][word.string ?? ""] ?? "None"
    }

    // MARK: Orders

    /// Returns the method and its parameters for what an entity sends on one of its topics.
    func order(_ topic: String, _ payload: String) -> (method: String, parameters: [String: JSON]) {
        if kind == "cover" {
            guard let share = Double(payload) else { return ("Cover.\(payload.lowercased().withCapital)", [:]) }
            return ("Cover.GoToPosition", [topic == "tilt" ? "slat_pos" : "pos": .number(share.rounded())])
        }
        guard let (methods, modes) = Self.lights[kind] else { return ("Switch.Set", ["on": .bool(payload == "ON")]) }
        let given = JSON.object(payload.jsonObject ?? [:])
        let color = given["color"]
        let kelvin = given["color_temp"].number.map { min(max($0, whites.lowerBound), whites.upperBound) }
        let parameters: [String: JSON] = [
            "on": .bool(given["state"] == "ON"), "brightness": given["brightness"], "white": color["w"],
            "ct": kelvin.map(JSON.number) ?? .null,
            "rgb": color == .null ? .null : [color["r"], color["g"], color["b"]],
            "mode": modes.count == 1 ? .null : kelvin != nil ? "cct" : color != .null ? "rgb" : .null,
            // A Shelly refuses a fade of under half a second.
            "transition_duration": given["transition"].number.map { .number(max($0, 0.5)) } ?? .null,
        ]
        return ("\(methods).Set", parameters.filter { $0.value != .null })
    }
}
