import HubCore

/// How one kind of light behind the broker is told more than on and off, and how it reports.
struct LampDialect {
    typealias Order = OutputDialect.Order

    var abilities = LightAbilities()
    /// Makes the message for an order, or gives nil if the plain order for on or off says it all.
    var order: (LightOrder) -> Order? = { _ in nil }
    let topics: [String]
    /// The message that asks the lamp for its state, if it can be asked.
    var question: Order?
    let read: (Message) throws -> LightState

    static func plain(_ config: Config, on: String, off: String) -> LampDialect? {
        config.optional("state_topic", .topic).map { topic in
            LampDialect(topics: [topic]) { LightState(isOn: [on: true].merging([off: false]) { $1 }[$0.text.trimmed]) }
        }
    }

    static func zigbee2mqtt(_ config: Config, _ device: Zigbee2MQTT) -> LampDialect {
        // Zigbee2MQTT ignores what a bulb cannot do, so the light offers everything unless the owner says otherwise.
        var abilities = LightAbilities(
            colors(config, default: "both", as: "xy").union(["brightness", "transition", "flash", "effect"]))
        abilities.effects = [
            "blink", "breathe", "okay", "channel_change", "finish_effect", "stop_effect", "colorloop", "stop_colorloop",
        ]
        // On a device with several outputs each member ends in the output's name.
        let suffix = device.property.hasPrefix("state_") ? String(device.property.dropFirst(5)) : ""
        func order(_ order: LightOrder) -> Order {
            var members: [String: JSON] = [device.property: order.state.isOn == true ? "ON" : "OFF"]
            members["brightness" + suffix] = order.state.level(of: 254).map(JSON.number)
            if let color = order.state.color {
                let isWhite = color.mode == .colorTemp
                members[(isWhite ? "color_temp" : "color") + suffix] =
                    isWhite ? .number(color.mireds) : ["x": .number(color.values[0]), "y": .number(color.values[1])]
            }
            members["effect" + suffix] = (order.state.effect ?? order.flash.map { $0 == "short" ? "blink" : "breathe" })
                .map(JSON.string)
            members["transition"] = order.transition.map(JSON.number)
            return ("\(device.topic)/set", JSON.object(members).text)
        }
        return LampDialect(abilities: abilities, order: order, topics: [device.topic], question: device.question) {
            message in
            let json = try message.json()
            func color(_ mode: LightColor.Mode, _ names: String...) -> LightColor? {
                LightColor(mode, names.compactMap { json["color" + suffix][$0].number })
            }
            let shown =
                switch json["color_mode" + suffix].string {
                case "xy": color(.xy, "x", "y")
                case "hs": color(.hs, "hue", "saturation")
                default: json["color_temp" + suffix].number.flatMap(LightColor.init(mireds:))
                }
            return LightState(
                isOn: isOn(json[device.property]),
                brightness: LightState.brightness(json["brightness" + suffix].number, of: 254), color: shown)
        }
    }

    static func tasmota(_ config: Config, topic: String, channel: Int) -> LampDialect {
        let colors = colors(config, default: "none", as: "hs")
        let dims = config.value("dimmer", .flag, default: false) || !colors.isEmpty
        var abilities = LightAbilities(dims ? colors.union(["brightness", "transition"]) : [])
        if colors.contains("hs") {
            abilities.traits.insert("effect")
            abilities.effects = ["Solid", "Wake up", "Cycle up", "Cycle down", "Random"]
        }
        func order(_ order: LightOrder) -> Order? {
            func whole(_ number: Double) -> Int { Int(number.rounded()) }
            let level = order.state.level(of: 100).map(whole)
            // This speed holds for one change, and counts half seconds.
            let fade = order.transition.map { ["Speed2 \(min(whole($0 * 2), 40))"] }
            let color = order.state.color.map {
                $0.mode == .hs
                    ? ["HsbColor1 \(whole($0.values[0]))", "HsbColor2 \(whole($0.values[1]))"]
                    : ["CT \(min(max(whole($0.mireds), 153), 500))"]
            }
            let scheme = order.state.effect.flatMap(abilities.effects.firstIndex).map { ["Scheme \($0)"] }
            guard fade != nil || color != nil || scheme != nil else {
                return level.map { ("cmnd/\(topic)/Dimmer", "\($0)") }
            }
            // With SetOption20, `Dimmer` alone does not switch the lamp on.
            let power = [level.map { "Dimmer \($0)" }, "Power\(channel) \(order.state.isOn == true ? "ON" : "OFF")"]
                .compactMap(\.self)
            return (
                "cmnd/\(topic)/Backlog0",
                [fade, power, color, scheme].compactMap(\.self).joined().joined(separator: ";")
            )
        }
        return LampDialect(
            abilities: abilities, order: order, topics: ["stat/\(topic)/RESULT", "tele/\(topic)/STATE"],
            question: ("cmnd/\(topic)/STATE", "")
        ) { message in
            let json = try message.json()
            let hsb = json["HSBColor"].string?.split(separator: ",").compactMap { Double($0) } ?? []
            return LightState(
                isOn: isOn(json["POWER\(channel)"]) ?? (channel == 1 ? isOn(json["POWER"]) : nil),
                brightness: LightState.brightness(json["Dimmer"].number, of: 100),
                color: hsb.count == 3 && hsb[2] > 0
                    ? LightColor(.hs, Array(hsb.prefix(2))) : json["CT"].number.flatMap(LightColor.init(mireds:)))
        }
    }

    /// Returns a Shelly's dialect and its kind of component, such as `Switch` or `RGB`, with which its methods start.
    static func shelly(_ config: Config, _ shelly: Shelly) -> (lamp: LampDialect, component: String) {
        let colors = colors(config, default: "none", as: "rgb")
        let dims = config.value("dimmer", .flag, default: false) || !colors.isEmpty
        let named = (colors.contains("rgb") ? "RGB" : "") + (colors.contains("color_temp") ? "CCT" : "")
        let component = named.isEmpty ? dims ? "Light" : "Switch" : named
        var abilities = LightAbilities(dims ? colors.union(["brightness", "transition"]) : [])
        abilities.whites = 2700...6500
        func order(_ order: LightOrder) -> Order {
            var members: [String: JSON] = ["on": .bool(order.state.isOn == true)]
            members["brightness"] = order.state.level(of: 100).map(JSON.number)
            // The device answers a shorter fade, or a white that it lacks, with an error.
            members["transition_duration"] = order.transition.flatMap { $0 < 0.5 ? nil : .number(min($0, 5000)) }
            if let color = order.state.color {
                let isWhite = color.mode == .colorTemp
                members[isWhite ? "ct" : "rgb"] =
                    isWhite ? .number(min(max(color.values[0], 2700), 6500)) : .array(color.values.map(JSON.number))
                if colors.count == 2 { members["mode"] = isWhite ? "cct" : "rgb" }
            }
            return shelly.call("\(component).Set", members)
        }
        let asker = shelly.asking(as: "hubd-light")
        let name = "\(component.lowercased()):\(shelly.channel)"
        let events = "\(shelly.topic)/events/rpc"
        let status = "\(shelly.topic)/status/\(name)"
        let lamp = LampDialect(
            abilities: abilities, order: order, topics: [events, status, asker.answers],
            question: asker.call("\(component).GetStatus", [:])
        ) { message in
            let json = try message.json()
            let report =
                message.topic == events
                ? json["params"][name]
                : message.topic == status ? json : json["id"].number == Double(shelly.channel) ? json["result"] : .null
            let rgb = report["mode"] == "cct" ? nil : LightColor(.rgb, report["rgb"].array?.compactMap(\.number) ?? [])
            return LightState(
                isOn: report["output"].bool, brightness: LightState.brightness(report["brightness"].number, of: 100),
                color: rgb ?? report["ct"].number.flatMap { LightColor(.colorTemp, [$0]) })
        }
        return (lamp, component)
    }

    private static func isOn(_ word: JSON) -> Bool? { ["ON": true, "OFF": false][word.string ?? ""] }

    /// The traits that the setting `color` stands for. `mode` is the form in which this kind of lamp takes a colour.
    private static func colors(_ config: Config, default usual: String, as mode: String) -> Set<String> {
        let setting = config.value("color", .word("none", "temperature", "rgb", "both"), default: usual)
        return ["temperature": ["color_temp"], "rgb": [mode], "both": ["color_temp", mode]][setting] ?? []
    }
}
