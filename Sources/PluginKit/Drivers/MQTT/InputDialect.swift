import HubCore
import Signals

/// How one kind of contact behind the broker reports.
struct InputDialect {
    let availability: Availability.Sources
    let topics: [String]
    /// The message that asks the device for its state, if it can be asked.
    var question: OutputDialect.Order?
    /// Whether the device can be asked. For a Zigbee device, the gateway tells that only once it has listed the device.
    var canBeAsked: () -> Bool = { true }
    /// Whether the device may say `online` now and then, and not only when it connects.
    var mayRepeatOnline = false
    /// Tells new readings from old ones, if the device is behind a gateway that repeats old readings.
    var cache: GatewayCache?
    /// Whether the contact is expected to report. It is false for a part that the device may lack, whose silence is
    /// then no fault.
    var isExpected: () -> Bool = { true }
    /// The number of the device's input, if the firmware can have that input switch a relay.
    var number: Int?
    /// Reads a message, and gives nil if it says nothing new about the contact. If this throws, the contact is unclear.
    let read: (Message) throws -> Reading?

    static func plain(_ config: Config) -> InputDialect {
        let topic = config.value("topic", .topic)
        let closed = config.value("closed", .text, default: "closed")
        let open = config.value("open", .text, default: "open")
        let readings = Dictionary([(closed.lowercased(), Reading.closed), (open.lowercased(), .open)]) { $1 }
        if readings.count == 1 { config.fault("open", "it is the same as closed", fix: "Give each its own payload") }
        let availability = config.optional("availability", .topic).map { [$0] } ?? []
        return InputDialect(availability: .init(availability), topics: [topic], mayRepeatOnline: true) { message in
            guard let reading = readings[message.text.trimmed.lowercased()] else {
                throw Failure("it is neither \"\(closed)\" nor \"\(open)\", so the sensor is unknown")
            }
            return reading
        }
    }

    static func shelly(_ config: Config) -> InputDialect {
        let shelly = Shelly(config, asker: "hubd-input")
        let component = "input:\(shelly.channel)"
        let events = "\(shelly.topic)/events/rpc"
        let status = "\(shelly.topic)/status/\(component)"
        return InputDialect(
            availability: .init([shelly.online]), topics: [events, status, shelly.answers],
            question: shelly.call("Input.GetStatus", [:]), number: shelly.channel
        ) { message in
            let json = try message.json()
            switch message.topic {
            // A notification holds only what has changed.
            case events:
                return json["params"][component] == .null ? nil : try contact("state", in: json["params"][component])
            case status: return try contact("state", in: json) ?? .unclear
            default:
                return json["id"].number == Double(shelly.channel)
                    ? try contact("state", in: json["result"]) ?? .unclear : nil
            }
        }
    }

    /// A switch that is detached from the relays reports each change, and `Status 10` asks for it.
    static func tasmota(_ config: Config) -> InputDialect {
        let topic = config.value("topic", .topic)
        let number = config.value("channel", .integer(1...28), default: 1)
        let name = "Switch\(number)"
        let isClosedOn = config.value("closed", .word("off", "on"), default: "off") == "on"
        let status = "stat/\(topic)/STATUS10"
        return InputDialect(
            availability: .init(["tele/\(topic)/LWT"]),
            topics: ["stat/\(topic)/RESULT", "stat/\(topic)/\(name.uppercased())", "tele/\(topic)/SENSOR", status],
            question: ("cmnd/\(topic)/STATUS", "10"), number: number
        ) { message in
            let json = try message.json()
            let member = message.topic == status ? json["StatusSNS"][name] : json[name]
            // The device reports its relays and its other sensors on the same topics.
            guard member != .null || message.topic == status else { return nil }
            guard let isOn = ["ON": true, "OFF": false][member.string ?? member["Action"].string ?? ""] else {
                throw Failure(
                    "its \(name) is neither ON nor OFF, so the sensor is unknown. Check its pin, SwitchMode, SwitchText and StateText"
                )
            }
            return isOn == isClosedOn ? .closed : .open
        }
    }

    static func zigbee2mqtt(_ config: Config, hub: Context) -> InputDialect {
        let device = Zigbee2MQTT(config, property: "contact")
        let cache = GatewayCache(hub: hub)
        let listing = ZigbeeNetwork.shared(base: device.base, hub: hub).listing(of: device.name)
        let canBeAsked = { listing().askable.contains(device.property) }
        return InputDialect(
            availability: .init(device.availability), topics: [device.topic], question: device.question,
            canBeAsked: canBeAsked, cache: cache
        ) { message in
            let json = try message.json()
            // With its cache switched off, Zigbee2MQTT sends only the members that the device has just reported.
            return try contact(device.property, in: json).flatMap {
                cache.judge($0, isRetained: message.isRetained, lastSeen: json["last_seen"])
            }
        }
    }

    /// Reads a member that is true for closed. Returns nil if the member is left out.
    private static func contact(_ name: String, in json: JSON) throws(Failure) -> Reading? {
        guard case .object(let members) = json else { throw Failure("it holds no reading, so the sensor is unknown") }
        guard let member = members[name] else { return nil }
        guard let isClosed = member.bool else {
            throw Failure("its \(name) is neither true nor false, so the sensor is unknown")
        }
        return isClosed ? .closed : .open
    }
}
