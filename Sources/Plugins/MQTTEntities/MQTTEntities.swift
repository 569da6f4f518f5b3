import HubCore

/// A plugin `mqtt_DOMAIN` for each domain, and `discovery`.
public var mqttEntityPlugins: [any Plugin.Type] {
    [MQTTSensor.self, MQTTBinarySensor.self, MQTTSwitch.self, MQTTLight.self] + furtherPlatforms.map { $0.plugin } + [
        Discovery.self
    ]
}

var platforms: [any Platform.Type] {
    [SensorPlatform.self, BinarySensorPlatform.self, SwitchPlatform.self, LightPlatform.self] + furtherPlatforms
}

private var furtherPlatforms: [any Platform.Type] {
    [
        AlarmPlatform.self, ButtonPlatform.self, CameraPlatform.self, ClimatePlatform.self, CoverPlatform.self,
        EventPlatform.self,
        FanPlatform.self, HumidifierPlatform.self, ImagePlatform.self, LockPlatform.self, NumberPlatform.self,
        ScenePlatform.self,
        SelectPlatform.self, SirenPlatform.self, TextPlatform.self, TrackerPlatform.self, UpdatePlatform.self,
        VacuumPlatform.self, ValvePlatform.self, WaterHeaterPlatform.self,
    ]
}

// These four are public under names of their own, for programs that choose their plugins one by one.

public final class MQTTSensor: Plugin {
    public static let key = HandWritten<SensorPlatform>.key
    public static let help = HandWritten<SensorPlatform>.help

    public init(_ config: Config, hub: Context) { _ = HandWritten<SensorPlatform>(config, hub: hub) }
}

public final class MQTTBinarySensor: Plugin {
    public static let key = HandWritten<BinarySensorPlatform>.key
    public static let help = HandWritten<BinarySensorPlatform>.help

    public init(_ config: Config, hub: Context) { _ = HandWritten<BinarySensorPlatform>(config, hub: hub) }
}

public final class MQTTSwitch: Plugin {
    public static let key = HandWritten<SwitchPlatform>.key
    public static let help = HandWritten<SwitchPlatform>.help

    public init(_ config: Config, hub: Context) { _ = HandWritten<SwitchPlatform>(config, hub: hub) }
}

public final class MQTTLight: Plugin {
    public static let key = HandWritten<LightPlatform>.key
    public static let help = HandWritten<LightPlatform>.help

    public init(_ config: Config, hub: Context) { _ = HandWritten<LightPlatform>(config, hub: hub) }
}
