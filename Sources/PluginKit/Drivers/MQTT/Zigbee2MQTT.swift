import HubCore

/// One property of a device behind Zigbee2MQTT, and the topics that follow from its name.
struct Zigbee2MQTT {
    let base: String
    let name: String
    let property: String

    var topic: String { "\(base)/\(name)" }
    var availability: [String] { ["\(base)/bridge/state", "\(topic)/availability"] }
    /// The message that has the gateway read the property from the device.
    var question: OutputDialect.Order { ("\(topic)/get", JSON.object([property: ""]).text) }

    init(_ config: Config, property usual: String) {
        base = config.value("base_topic", .topic, default: "zigbee2mqtt")
        name = config.value("name", .topic)
        property = config.value("property", .text, default: usual)
    }
}
