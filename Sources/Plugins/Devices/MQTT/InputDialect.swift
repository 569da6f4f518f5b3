import HubCore

/// How one kind of contact behind the broker reports.
struct InputDialect {
    let availability: [String]
    let topics: [String]
    /// Asks for its state, where it can be asked.
    var question: OutputDialect.Order?
    /// Nil for a message that says nothing about the contact.
    let read: (Message, _ before: Reading) throws -> Reading?

    static func plain(_ config: Config) -> InputDialect {
        let topic = config.value("topic", .topic)
        let (closed, open) = (
            config.value("closed", .text, default: "closed"), config.value("open", .text, default: "open")
        )
        let readings = Dictionary([(closed.lowercased(), Reading.closed), (open.lowercased(), .open)]) { $1 }
        if readings.count == 1 { config.fault("open", "it is the same as closed", fix: "Give each its own payload") }
        return InputDialect(availability: config.optional("availability", .topic).map { [$0] } ?? [], topics: [topic]) {
            message, _ in
            guard let reading = readings[message.text.trimmed.lowercased()] else {
                throw Failure("it is neither \"\(closed)\" nor \"\(open)\"")
            }
            return reading
        }
    }

    static func shelly(_ config: Config) -> InputDialect {
        let shelly = Shelly(config, asker: "hubd-input")
        let component = "input:\(shelly.channel)"
        return InputDialect(
            availability: [shelly.online],
            topics: ["\(shelly.topic)/events/rpc", "\(shelly.topic)/status/\(component)", shelly.answers],
            question: shelly.call("Input.GetStatus", [:])
        ) { message, _ in
            let json = try message.json()
            let status = [json["params"][component], json["result"], json].first {
                $0["id"].number == Double(shelly.channel) && $0["state"].bool != nil
            }
            return status.map { $0["state"] == true ? .closed : .open }
        }
    }

    static func zigbee2mqtt(_ config: Config) -> InputDialect {
        let device = Zigbee2MQTT(config, property: "contact")
        return InputDialect(availability: device.availability, topics: [device.topic]) { message, _ in
            try message.json()[device.property].bool.map { $0 ? .closed : .open }
        }
    }
}
