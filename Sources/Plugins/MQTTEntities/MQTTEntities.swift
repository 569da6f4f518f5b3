import HubCore

// Outside topics as entities. The keys are those of Home Assistant's MQTT integration.

public final class MQTTSensor: Plugin {
    public static let key = "mqtt_sensor"
    public static let help = Help(
        "An outside topic as a sensor."
    ).adding(OutsideEntity.help)

    public init(_ config: Config, hub: Context) {
        let sensor = OutsideEntity(.sensor, config, hub: hub)
        sensor.entity.unit = config.optional("unit_of_measurement", .line)
        sensor.follow(config.value("state_topic", .topic), config) { text in
            guard text.utf8.count <= 255 else { throw Failure("a state has 255 bytes at most") }
            return text == "None" ? "unknown" : text.printable
        }
    }
}

public final class MQTTBinarySensor: Plugin {
    public static let key = "mqtt_binary_sensor"
    public static let help = Help(
        "An outside topic as a binary sensor."
    ).adding(OutsideEntity.help)

    public init(_ config: Config, hub: Context) {
        OutsideEntity(.binarySensor, config, hub: hub)
            .follow(config.value("state_topic", .topic), config, reading: OnOff(config).state)
    }
}

public final class MQTTSwitch: Plugin {
    public static let key = "mqtt_switch"
    public static let help = Help(
        "An outside topic as a switch."
    ).adding(OutsideEntity.help)

    public init(_ config: Config, hub: Context) { OutsideEntity(.switch, config, hub: hub).takeCommands(config) }
}

public final class MQTTLight: Plugin {
    public static let key = "mqtt_light"
    public static let help = Help(
        "An outside topic as a light that plays no part in warnings."
    ).adding(OutsideEntity.help)

    public init(_ config: Config, hub: Context) { OutsideEntity(.light, config, hub: hub).takeCommands(config) }
}
