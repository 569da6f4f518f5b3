import HubCore

/// A thermostat made of a switch and a sensor.
public final class Thermostat: ReplaceablePlugin {
    public static let key = "generic_thermostat"
    public static let help = Help("A thermostat made of a switch and a sensor.", keys: ThermostatSettings.help)

    /// A sensor may be away this long, as while its gateway restarts, before it counts as dead.
    private static let grace = Duration.seconds(300)
    /// A room that is not being heated may well keep its temperature this many times `sensor_timeout`.
    private static let idlePatience = 12
    /// A switch that has not done as it was told is told again this often.
    private static let retry = Duration.seconds(60)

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
    private let (cycleTimer, limitTimer, keepAliveTimer, sensorTimer): (HubTimer, HubTimer, HubTimer, HubTimer)
    private var heater: Entity?
    private var sensor: Entity?
    private var temperature: Double?
    private var seen: (heater: String, sensor: Duration) = ("", .seconds(-1))
    /// The uptimes at which the sensor last gave or lost its number, and at which the switch last changed.
    private var sensed: Duration
    private var switched: Duration
    private var lastHadNumber = false
    private var isSensorDead = false

    private var isOn: Bool { heater?.state == "on" }

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        settings = ThermostatSettings(config)
        (cycleTimer, limitTimer, keepAliveTimer, sensorTimer) = (hub.timer(), hub.timer(), hub.timer(), hub.timer())
        (sensed, switched) = (hub.now.uptime, hub.now.uptime - settings.cooldown)
        entity = hub.declare(.init(word: "climate"))
        entity.title = config.optional("name", .line)
        entity.isHidden = config.value("hidden", .flag, default: false)
        entity.traits = ["target"]
        let modes = Format.word(settings.activeMode, "off")
        let (mode, target) = (config.optional("initial_hvac_mode", modes), config.optional("target_temp", .degrees))
        let mildest = settings.cools ? settings.range.most : settings.range.least
        let first = Wish(
            mode: config.optional("first_hvac_mode", modes) ?? mode ?? "off",
            target: config.optional("first_temp", .degrees) ?? target ?? mildest)
        wish = hub.stored("wish", default: first)
        let actions = ["set_hvac_mode", "set_temperature", "turn_on", "turn_off", "toggle"]
        entity.onAction(only: Set(actions + (settings.presets.isEmpty ? [] : ["set_preset_mode"])), obey)
        hub.onceAllDeclared { [self] in connect(config) }
        let isFresh = !hub.lifecycle.isReloading
        hub.onStart { [self] in
            var first = wish.value
            if isFresh { (first.mode, first.target) = (mode ?? first.mode, target ?? first.target) }
            if isFresh, target != nil { first.preset = "none" }
            if first.mode != "off" { first.mode = settings.activeMode }
            wish.setSoon(first)
            notice()
            awaitKeepAlive()
        }
        Heaters.shared(in: hub).mind(settings.heater, for: self, hub: hub) { [unowned self] in wish.value.mode != "off"
        }
    }

    private func connect(_ config: Config) {
        (heater, sensor) = (settings.heater.flatMap(hub.entities.expect), settings.sensor.flatMap(hub.entities.expect))
        if let heater, heater.domain["turn_on"] == nil || heater.reachesDoor() || heater.id.domain == entity.id.domain {
            config.fault(
                "heater", "a thermostat cannot switch \(heater.id)", fix: "Name a switch, a fan or an input_boolean")
        }
        entity.derive(with: notice).follow([heater, sensor].compactMap(\.self))
    }

    private func obey(_ command: Command) -> Reply {
        var next = wish.value
        next.mode =
            command["hvac_mode"].string ?? ["turn_on": settings.activeMode, "turn_off": "off"][command.name]
            ?? next.mode
        if let target = command["temperature"].number {
            (next.target, next.preset) = (target, settings.presets.last { $0.target == target }?.name ?? "none")
        }
        if let preset = command["preset_mode"].string, preset != next.preset {
            if next.preset == "none" { next.ownTarget = next.target }
            next.target = settings.presets.first { $0.name == preset }?.target ?? next.ownTarget ?? next.target
            next.preset = preset
        }
        wish.value = next
        if next.mode == "off", command["temperature"] == .null || command["hvac_mode"] != .null,
            command["preset_mode"] == .null,
            isOn
        {
            turn(on: false)
        }
        watchSensor()
        control(atOnce: true)
        show()
        return .ok
    }

    // MARK: Control

    /// Takes in what the sensor and the switch have become.
    private func notice() {
        guard let heater, let sensor else { return }
        let before = exchange(&seen, with: (heater.state, sensor.snapshot.times.updated))
        let hasReturned =
            before.heater != heater.state && !["on", "off"].contains(before.heater) && heater.snapshot.isKnown
        if before.heater != heater.state {
            if !hasReturned { switched = hub.now.uptime }
            if hasReturned, isOn, wish.value.mode == "off", before.heater != "unavailable" || temperature == nil {
                turn(on: false)
            }
            cycleTimer.cancel()
        }
        // A report that is not the switch's is the sensor's, even if it only repeats its number.
        let isReport = before.sensor != seen.sensor || before.heater == heater.state
        let reading = sensor.isSecret ? nil : sensor.reading
        if isReport, reading != nil || lastHadNumber { sensed = hub.now.uptime }
        lastHadNumber = reading != nil
        if isReport, let reading {
            temperature = UnitConversion(from: sensor.unit ?? "", to: settings.unit)?(reading) ?? reading
            if exchange(&isSensorDead, with: false) {
                tell("\(sensor.label) reports again, so \(entity.label) is back at work.")
            }
        }
        watchSensor()
        if isReport && reading != nil || hasReturned || isSensorDead { control() }
        show()
    }

    private func control(atOnce: Bool = false, repeating: Bool = false) {
        guard wish.value.mode != "off", heater?.isPresent == true else { return }
        guard !isSensorDead else { return isOn || repeating ? turn(on: false) : () }
        guard let temperature else { return }
        let isCold = wish.value.target > temperature + settings.tolerance.cold
        let isHot = wish.value.target < temperature - settings.tolerance.hot
        let shouldSwitch = (isOn == settings.cools) ? isCold : isHot
        guard shouldSwitch else { return repeating ? send(on: isOn) : () }
        let earliest = switched + (isOn ? settings.shortestCycle : settings.cooldown)
        guard atOnce || hub.now.uptime >= earliest else {
            return cycleTimer.start(at: earliest) { [self] in control() }
        }
        turn(on: !isOn)
    }

    private func turn(on: Bool) {
        send(on: on)
        switched = hub.now.uptime
        cycleTimer.start(after: Self.retry) { [self] in
            guard isOn != on else { return }
            if wish.value.mode == "off" { turn(on: false) } else { control(atOnce: true) }
        }
        limitTimer.start(at: on ? settings.longestCycle.map { hub.now.uptime + $0 } : nil) { [self] in
            guard isOn, wish.value.mode != "off" else { return }
            turn(on: false)
            guard settings.cooldown > .zero else { return }
            limitTimer.start(after: settings.cooldown) { [self] in control() }
        }
    }

    private func send(on: Bool) { if let heater { Heaters.send(on: on, to: heater, by: "\(entity.id)", hub: hub) } }

    private func awaitKeepAlive() {
        keepAliveTimer.start(at: settings.keepAlive.map { hub.now.uptime + $0 }) { [self] in
            awaitKeepAlive()
            control(repeating: true)
        }
    }

    // MARK: A dead sensor

    private func watchSensor() {
        guard wish.value.mode != "off", !isSensorDead else { return sensorTimer.cancel() }
        let deadline = settings.sensorTimeout.map {
            isOn ? max(sensed, switched) + $0 : sensed + $0 * Self.idlePatience
        }
        sensorTimer.start(at: lastHadNumber ? deadline : sensed + Self.grace) { [self] in
            isSensorDead = true
            let silence = lastHadNumber ? "has not changed" : "has had no reading"
            tell(
                "\(sensor?.label ?? "") \(silence) for \((hub.now.uptime - sensed).spoken), so \(entity.label) keeps "
                    + "\(heater?.label ?? "") off. To work that by hand, set the thermostat to off.")
            control()
            show()
        }
    }

    private func tell(_ sentence: String) {
        hub.status.setProblem(isSensorDead ? "its sensor is dead, so it neither heats nor cools" : nil)
        entity.record("problem", sentence, details: ["needs_help": .bool(isSensorDead)])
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
            "current_temperature": isSensorDead ? .null : temperature.map(shown) ?? .null,
            "hvac_action": wish.mode == "off" ? "off" : !isOn ? "idle" : settings.cools ? "cooling" : "heating",
            "preset_modes": presets.map { .array($0.map(JSON.string)) },
            "preset_mode": presets.map { _ in .string(wish.preset) },
        ].compactMapValues(\.self)
        entity.state = wish.mode
    }
}
