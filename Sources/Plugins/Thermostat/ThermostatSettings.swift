import HubCore
import Services
import Templates

/// The keys of Home Assistant's `generic_thermostat`.
struct ThermostatSettings {
    static let presetNames = ["away", "comfort", "eco", "home", "sleep", "activity"]
    static let help = [
        "unique_id": Help.notUsed,
        "heater": "The switch.", "target_sensor": "The temperature.", "ac_mode": "The switch cools.",
        "temperature_unit": "The unit of all its temperatures. The sensor is converted to it.",
        "min_temp": "The lowest target.", "max_temp": "The highest target.",
        "target_temp": "Its target at each start. Otherwise it keeps its target.",
        "initial_hvac_mode": "Its mode at each start. Otherwise it keeps its mode.",
        "first_preset": "Its preset until that is first set.", "first_temp": "Its target until that is first set.",
        "first_hvac_mode": "Its mode until that is first set.",
        "cold_tolerance": "It heats once it is this much too cold.",
        "hot_tolerance": "It stops once it is this much too warm.",
        "min_cycle_duration": "The switch stays on at least this long.",
        "max_cycle_duration": "It stays on at most this long.",
        "cycle_cooldown": "It stays off at least this long.", "keep_alive": "Its state is sent again this often.",
        "precision": "The step in which temperatures are shown.", "target_temp_step": "The step of the target.",
        "sensor_timeout": "A reading that stands still this long while the switch is on counts as dead.",
    ].merging(presetNames.map { ("\($0)_temp", "The target of that preset.") }) { $1 }

    let heater, sensor: EntityID
    let cools: Bool
    let unit: String
    let range: (least: Double, most: Double)
    let tolerance: (cold: Double, hot: Double)
    let shortestCycle, cooldown: Duration
    let longestCycle, keepAlive, sensorTimeout: Duration?
    let precision, step: Double
    let presets: [(name: String, target: Double)]

    var activeMode: String { cools ? "cool" : "heat" }

    init(_ config: Config) {
        func entity(_ key: String, example: String) -> EntityID {
            config.require(key, example: example)
            let ids = config.entities(key)
            if ids.count > 1 { config.fault(key, "it takes one entity", fix: "Put several into a group") }
            return ids.first ?? EntityID(.sensor, "")
        }
        heater = entity("heater", example: "switch.heater")
        sensor = entity("target_sensor", example: "sensor.study")
        cools = config.value("ac_mode", .flag, default: false)
        unit = "°" + config.value("temperature_unit", .word("c", "f"), default: "c").uppercased()
        let isCelsius = unit == "°C"
        range = (
            config.optional("min_temp", .degrees) ?? (isCelsius ? 7 : 45),
            config.optional("max_temp", .degrees) ?? (isCelsius ? 35 : 95)
        )
        if range.least > range.most { config.fault("min_temp", "it is above max_temp", fix: "Swap the two") }
        tolerance = (
            config.value("cold_tolerance", .degrees, default: 0.3),
            config.value("hot_tolerance", .degrees, default: 0.3)
        )
        if tolerance.cold + tolerance.hot < 0 {
            config.fault(
                "hot_tolerance", "it would start and stop at once", fix: "Make the sum of the tolerances 0 or more")
        }
        shortestCycle = config.period("min_cycle_duration") ?? .zero
        cooldown = config.period("cycle_cooldown") ?? .zero
        longestCycle = config.period("max_cycle_duration").flatMap { $0 == .zero ? nil : max($0, .seconds(1)) }
        keepAlive = config.period("keep_alive").flatMap { $0 == .zero ? nil : max($0, .seconds(1)) }
        sensorTimeout = config.value(
            "sensor_timeout", Format.duration(from: .seconds(60)).orOff, default: .seconds(7200))
        precision = config.optional("precision", .number(0.1...1)) ?? (isCelsius ? 0.1 : 1)
        step = config.optional("target_temp_step", .number(0.1...5)) ?? precision
        presets = Self.presetNames.compactMap { name in config.optional("\(name)_temp", .degrees).map { (name, $0) } }
    }
}

extension Format<Double> {
    static var degrees: Format { .number(-200...2000) }
}
