import HubCore

/// What one kind of device behind the broker wants to be told.
struct OutputDialect {
    typealias Order = (topic: String, payload: String)

    let availability: Availability.Sources
    let on: Order
    /// The order for off. It is nil for a controller that presses the button by itself, to which any order may be a
    /// press.
    let off: Order?
    /// Makes the orders for a pulse that the device ends by itself, if it can do that.
    var timedPulse: ((Duration, Direction) -> [Order])?
    /// The further dialect of a light that does more than on and off, or that reports.
    var lamp: LampDialect?

    /// Where the device answers, and the `id` of the answers that are about this output.
    var answers: (topic: String, id: JSON)?
    /// The topics on which a device confirms its orders, if it does, and a test of whether a message there says on.
    var confirmations: (topics: [String], isOn: (Message) -> Bool?)?
    /// Whether the device may say nothing to an order that changes nothing, and cannot be asked.
    var confirmsOnlyChanges = false
    /// The base topic of the Zigbee2MQTT that the device is behind.
    var zigbeeBase: String?
    /// How the device is asked for the settings with which it would switch by itself.
    var settings: RelaySettings.Dialect?

    /// The topic that a gateway's announcement gives for this very output, where `on` has one that others share.
    var twinTopic: String? {
        guard zigbeeBase != nil, let property = (try? JSON(parsing: Array(on.payload.utf8)))?.object?.keys.first,
            property != "state"
        else { return nil }
        return property.hasPrefix("state_")
            ? "\(on.topic.dropLast(4))/\(property.dropFirst(6))/set" : "\(on.topic)/\(property)"
    }

    static func plain(_ config: Config, role: OutputRole) -> OutputDialect {
        let topic = config.value("topic", .topic)
        let on = config.value("on", .text, default: "ON")
        let off = config.value("off", .text, default: "OFF")
        let availability = config.optional("availability", .topic).map { [$0] } ?? []
        if role.isRelay, config.value("momentary", .flag, default: false) {
            if config.has("off") { config.fault("off", "a momentary device is never sent this", fix: "Remove it") }
            return OutputDialect(
                availability: .init(availability), on: (topic, on), off: nil, timedPulse: { _, _ in [(topic, on)] })
        }
        if on == off {
            config.fault(
                "off", "it is the same as on, so switching off would switch on", fix: "Give each its own payload")
        } else if role.isRelay,
            RelayTopics.movesDoor(off) || ["/set/trigger", "/command/door"].contains(where: topic.hasSuffix)
        {
            config.fault(
                "off", "to this device it is an order to move, and the hub sends it at each start",
                fix: "Remove off and add momentary: true, or use the device's own kind, such as zigbee2mqtt or ratgdo")
        }
        // On the topic of the orders, another client's order could not be told from a report.
        let stateTopic = role.isRelay ? nil : config.optional("state_topic", .topic).flatMap { $0 == topic ? nil : $0 }
        return OutputDialect(
            availability: .init(availability), on: (topic, on), off: (topic, off),
            lamp: role.isLight ? .plain(config, on: on, off: off) : nil,
            confirmations: stateTopic.map { topic in
                ([topic], { [on: true].merging([off: false]) { $1 }[$0.text.trimmed] })
            },
            confirmsOnlyChanges: true)
    }

    static func tasmota(_ config: Config, role: OutputRole) -> OutputDialect {
        let topic = config.value("topic", .topic)
        let channel = config.value("channel", .integer(1...8), default: 1)
        // POWER and POWER1 are the same relay. One spelling lets `check` see two outputs on it.
        let power = "cmnd/\(topic)/POWER\(channel == 1 ? "" : "\(channel)")"
        let names = ["POWER\(channel)"] + (channel == 1 ? ["POWER"] : [])
        return OutputDialect(
            availability: .init(["tele/\(topic)/LWT"]), on: (power, "ON"), off: (power, "OFF"),
            timedPulse: { length, _ in
                let tenths = Int((length / .milliseconds(100)).rounded(.up))
                return [("cmnd/\(topic)/PulseTime\(channel)", "\(tenths)"), (power, "ON")]
            },
            lamp: role.isLight ? .tasmota(config, topic: topic, channel: channel) : nil,
            // With SetOption4 the answer has the command's topic, and with SetOption26 a lone relay has a number.
            confirmations: (
                (["RESULT"] + names).map { "stat/\(topic)/\($0)" },
                { message in
                    let json = (try? message.json()) ?? .null
                    return ["ON": true, "OFF": false][names.lazy.compactMap { json[$0].string }.first ?? message.text]
                }
            ), settings: .tasmota(topic: topic, channel: channel))
    }

    static func shelly(_ config: Config, role: OutputRole) -> OutputDialect {
        let shelly = Shelly(config)
        let light = role.isLight ? LampDialect.shelly(config, shelly) : nil
        func set(_ parameters: [String: JSON]) -> Order {
            shelly.call("\(light?.component ?? "Switch").Set", parameters)
        }
        return OutputDialect(
            availability: .init([shelly.online]), on: set(["on": true]), off: set(["on": false]),
            timedPulse: { length, _ in [set(["on": true, "toggle_after": .number(length.seconds)])] },
            lamp: light?.lamp,
            answers: (shelly.answers, .number(Double(shelly.channel))),
            confirmations: (
                ["\(shelly.topic)/events/rpc"],
                { (try? $0.json())?["params"]["switch:\(shelly.channel)"]["output"].bool }
            ), settings: .shelly(shelly))
    }

    /// A pulse bears its time, so that a hub that stood still does not give it late.
    static func otherHub(_ config: Config, hub: Context) -> OutputDialect {
        let prefix = config.value("prefix", .topic)
        if prefix == hub.topics.prefix {
            config.fault("prefix", "it is this hub's own", fix: "Give each hub its own mqtt.prefix")
        }
        let relay = "\(prefix)/relay/\(config.value("name", .name))"
        return OutputDialect(
            availability: .init(["\(prefix)/status", "\(relay)/state"]), on: ("\(relay)/set", "PULSE"),
            off: ("\(relay)/set", "OFF"),
            timedPulse: { length, _ in [("\(relay)/set", "PULSE \(length.written) \(hub.now.date.rfc3339)")] })
    }

    static func zigbee2mqtt(_ config: Config, role: OutputRole) -> OutputDialect {
        let device = Zigbee2MQTT(config, property: "state")
        func set(_ members: [String: JSON]) -> Order { ("\(device.topic)/set", JSON.object(members).text) }
        if device.property == "trigger" {
            if !role.isRelay { config.fault("property", "it moves a door", fix: "Use this device as a door's relay") }
            // LoraTap presses on true or any text, but not on false. PJ-ZGD01 opens on true, and closes on all else.
            return OutputDialect(
                availability: .init(device.availability), on: set(["trigger": true]), off: nil,
                timedPulse: { _, direction in [set(["trigger": direction == .up ? true : "close"])] },
                zigbeeBase: device.base)
        }
        // The pulse has no `on_time`. The gateway lists no device's support for it, and some devices take it for a
        // delayed toggle, which would press the button again after the hub's `OFF`.
        return OutputDialect(
            availability: .init(device.availability), on: set([device.property: "ON"]),
            off: set([device.property: "OFF"]),
            lamp: role.isLight ? .zigbee2mqtt(config, device) : nil,
            // The gateway publishes the new state only once the device has acknowledged the order. For a group it
            // does so at once, which shows no more than that the gateway is there.
            confirmations: (
                [device.topic], { ["ON": true, "OFF": false][(try? $0.json())?[device.property].string ?? ""] }
            ), zigbeeBase: device.base)
    }
}
