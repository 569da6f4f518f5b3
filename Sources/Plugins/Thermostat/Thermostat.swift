import HubCore
import Services

/// A thermostat made of a switch and a sensor.
public final class Thermostat: ReplaceablePlugin {
    public static let key = "generic_thermostat"
    public static let help = Help("A thermostat made of a switch and a sensor.", keys: ThermostatSettings.help)
        .adding(Help.nameAndHidden)

    private struct Wish: Codable, Equatable {
        var mode: String
        var target: Double
        var preset = "none"
        /// The target to which the preset `none` goes back.
        var ownTarget: Double?
    }

    private let hub: Context
    private let settings: ThermostatSettings
    private let entity: Entity
    private let wish: Stored<Wish>
    private let heater: Heater
    private let watch: SensorWatch
    private let cycleTimer, limitTimer, keepAliveTimer: HubTimer
    private var sensor: Entity?
    private var sensorUpdate: Duration?
    private var temperature: Double?
    private var hasStarted = false

    private var isAtWork: Bool { wish.value.mode != "off" }

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        settings = ThermostatSettings(config)
        (cycleTimer, limitTimer, keepAliveTimer) = (hub.timer(), hub.timer(), hub.timer())
        entity = hub.declare(.init(word: "climate"))
        entity.readNameAndHidden(from: config)
        config.passOver("unique_id")
        entity.traits = ["target"]
        heater = Heater(settings.heater, for: entity.id, restedFor: settings.cooldown, hub: hub)
        watch = SensorWatch(timeout: settings.sensorTimeout, hub: hub)
        let modes = Format.word(settings.activeMode, "off")
        let (mode, target) = (config.optional("initial_hvac_mode", modes), config.optional("target_temp", .degrees))
        let mildest = settings.cools ? settings.range.most : settings.range.least
        let first = Wish(
            mode: config.optional("first_hvac_mode", modes) ?? mode ?? "off",
            target: config.optional("first_temp", .degrees) ?? target ?? mildest,
            preset: config.optional("first_preset", .word(ThermostatSettings.presetNames)) ?? "none")
        wish = hub.stored("wish", default: first)
        let actions = ["set_hvac_mode", "set_temperature", "turn_on", "turn_off", "toggle"]
        entity.onAction(only: Set(actions + (settings.presets.isEmpty ? [] : ["set_preset_mode"])), obey)
        heater.onUnheeded = { [unowned self] in control(atOnce: true) }
        hub.onceAllDeclared { [self] in connect(config) }
        hub.onClose { hub.status.setProblem(nil) }
        let isFresh = !hub.lifecycle.isReloading
        hub.onStart { [self] in start(isFresh: isFresh, mode: mode, target: target) }
        Heaters.shared(in: hub).mind(heater, until: hub) { [wish] in wish.value.mode != "off" }
    }

    private func connect(_ config: Config) {
        sensor = hub.entities.expect(settings.sensor)
        if let own = heater.entity,
            own.domain["turn_on"] == nil || own.reachesDoor() || own.id.domain == entity.id.domain
        {
            config.fault(
                "heater", "a thermostat cannot switch \(own.id)", fix: "Name a switch, a fan or an input_boolean")
        }
        entity.derive(with: notice).follow([heater.entity, sensor].compactMap(\.self))
    }

    private func start(isFresh: Bool, mode: String?, target: Double?) {
        var first = wish.value
        if isFresh { first.mode = mode ?? first.mode }
        if isFresh, let target { (first.target, first.preset) = (target, "none") }
        if first.mode != "off" { first.mode = settings.activeMode }
        let wasAtWork = isAtWork
        wish.setSoon(first)
        if wasAtWork, !isAtWork, heater.mayBeOn { heater.turn(on: false) }
        hasStarted = true
        notice()
        awaitKeepAlive()
    }

    private func obey(_ command: Command) -> Reply {
        var next = wish.value
        let mode = command["hvac_mode"].string ?? ["turn_on": settings.activeMode, "turn_off": "off"][command.name]
        next.mode = mode ?? next.mode
        if let target = command["temperature"].number {
            (next.target, next.preset) = (target, settings.presets.last { $0.target == target }?.name ?? "none")
        }
        if let preset = command["preset_mode"].string {
            guard preset != next.preset else { return .ok }
            if next.preset == "none" { next.ownTarget = next.target }
            next.target = settings.presets.first { $0.name == preset }?.target ?? next.ownTarget ?? next.target
            next.preset = preset
        }
        wish.value = next
        if mode == "off", heater.mayBeOn { heater.turn(on: false) }
        control(atOnce: true)
        guardAndShow()
        return .ok
    }

    /// Takes in what the sensor and the switch have become.
    private func notice() {
        guard let sensor, hasStarted else { return }
        let (hasSwitched, hasReturned) = heater.notice()
        // A report that is not the switch's is the sensor's, even if it only repeats its number.
        let isReport = exchange(&sensorUpdate, with: sensor.snapshot.times.updated) != sensorUpdate || !hasSwitched
        let reading = sensor.isSecret ? nil : sensor.reading
        let wasDead = watch.isDead
        if isReport { watch.take(reading) }
        if let reading { temperature = UnitConversion(from: sensor.unit ?? "", to: settings.unit)?(reading) ?? reading }
        if wasDead, !watch.isDead {
            entity.record("problem", "\(sensor.label) reports again, so \(entity.label) is back at work.")
        }
        if isReport && reading != nil || hasReturned || watch.isDead { control() }
        guardAndShow()
    }

    private func control(atOnce: Bool = false, repeating: Bool = false) {
        guard isAtWork else { return }
        guard !watch.isDead else { return heater.isOn || repeating ? heater.turn(on: false) : () }
        guard let temperature else { return }
        let isCold = wish.value.target > temperature + settings.tolerance.cold
        let isHot = wish.value.target < temperature - settings.tolerance.hot
        let shouldSwitch = (heater.isOn == settings.cools) ? isCold : isHot
        guard shouldSwitch else { return repeating ? heater.keepAlive() : () }
        let earliest = heater.switched + (heater.isOn ? settings.shortestCycle : settings.cooldown)
        guard atOnce || hub.now.uptime >= earliest else {
            return cycleTimer.start(at: earliest) { [self] in control() }
        }
        cycleTimer.cancel()
        heater.turn(on: !heater.isOn)
    }

    private func awaitKeepAlive() {
        keepAliveTimer.start(at: settings.keepAlive.map { hub.now.uptime + $0 }) { [self] in
            awaitKeepAlive()
            control(repeating: true)
        }
    }

    /// The limits hold however the heater has come to be on.
    private func guardAndShow() {
        let isHeating = heater.wasOn == true
        limitTimer.start(at: isAtWork && isHeating ? settings.longestCycle.map { heater.switched + $0 } : nil) {
            [self] in
            heater.turn(on: false)
            if settings.cooldown > .zero { cycleTimer.start(after: settings.cooldown) { [self] in control() } }
        }
        watch.watch(isAtWork: isAtWork, isHeating: isHeating) { [self] symptom in
            let deed =
                "so \(entity.label) keeps \(heater.entity?.label ?? "") off. To work that by hand, set the thermostat to off."
            entity.record("problem", "\(sensor?.label ?? "") \(symptom), \(deed)", details: ["needs_help": true])
            if heater.mayBeOn { heater.turn(on: false) }
            guardAndShow()
        }
        hub.status.setProblem(isAtWork && watch.isDead ? "its sensor is dead, so it neither heats nor cools" : nil)
        show()
    }

    private func show() {
        func shown(_ degrees: Double) -> JSON {
            .number(((degrees / settings.precision).rounded(.toNearestOrEven) * settings.precision).withoutNoise)
        }
        let wish = wish.value
        let presets = settings.presets.isEmpty ? nil : ["none"] + settings.presets.map(\.name)
        entity.attributes = [
            "hvac_modes": [.string(settings.activeMode), "off"], "min_temp": .number(settings.range.least),
            "max_temp": .number(settings.range.most), "target_temp_step": .number(settings.step),
            "temperature_unit": .string(settings.unit),
            "temperature": shown(wish.target),
            "current_temperature": watch.isDead ? .null : temperature.map(shown) ?? .null,
            "hvac_action": wish.mode == "off" ? "off" : !heater.isOn ? "idle" : settings.cools ? "cooling" : "heating",
            "preset_modes": presets.map { .array($0.map(JSON.string)) },
            "preset_mode": presets.map { _ in .string(wish.preset) },
        ].compactMapValues(\.self)
        entity.state = wish.mode
    }
}
