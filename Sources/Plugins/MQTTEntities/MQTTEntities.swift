import HubCore

// Outside topics as entities. The keys are those of Home Assistant's MQTT integration.

package final class MQTTSensor: Plugin {
    package static let key = "mqtt_sensor"
    package static let help = Help(
        "An outside topic as a sensor."
    ).adding(OutsideEntity.help)

    package init(_ config: Config, hub: Context) {
        let sensor = OutsideEntity(.sensor, config, hub: hub)
        sensor.entity.unit = config.optional("unit_of_measurement", .line)
        sensor.follow(config.value("state_topic", .topic), config) { text in
            guard text.utf8.count <= 255 else { throw Failure("a state has 255 bytes at most") }
            return text == "None" ? "unknown" : text.printable
        }
    }
}

package final class MQTTBinarySensor: Plugin {
    package static let key = "mqtt_binary_sensor"
    package static let help = Help(
        "An outside topic as a binary sensor."
    ).adding(OutsideEntity.help)

    package init(_ config: Config, hub: Context) {
        OutsideEntity(.binarySensor, config, hub: hub)
            .follow(config.value("state_topic", .topic), config, reading: OnOff(config).state)
    }
}

package final class MQTTSwitch: Plugin {
    package static let key = "mqtt_switch"
    package static let help = Help(
        "An outside topic as a switch."
    ).adding(OutsideEntity.help)

    package init(_ config: Config, hub: Context) { OutsideEntity(.switch, config, hub: hub).takeCommands(config) }
}

package final class MQTTLight: Plugin {
    package static let key = "mqtt_light"
    package static let help = Help(
        "An outside topic as a light that plays no part in warnings."
    ).adding(OutsideEntity.help)

    package init(_ config: Config, hub: Context) { OutsideEntity(.light, config, hub: hub).takeCommands(config) }
}
