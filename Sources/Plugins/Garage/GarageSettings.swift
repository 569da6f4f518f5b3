import Drivers
import HubCore
import Services

/// One door's part of the configuration, with the checks across its keys.
struct GarageSettings {
    private static let sensorKeys: [(sensor: Door.Sensor, key: String)] = [
        (.closedEnd, "closed_sensor"), (.openEnd, "open_sensor"), (.beam, "obstruction_sensor"),
    ]

    private(set) var rules = DoorRules(sensors: [], warning: .none)
    private(set) var sensors: [(role: Door.Sensor, name: String)] = []
    let warning: WarningDevices
    /// The distance sensor behind the open sensor.
    private var measurer: EntityID?
    let keepOpenWhile: [EntityID]

    init(_ config: Config, relay: Config, hub: Context) {
        let hasOwnSensors = relay.namesSensingOpener(hub: hub)
        rules.openersWarning = relay.openersOwnWarning(hub: hub)
        warning = WarningDevices(door: config.name, hub: hub)
        keepOpenWhile = config.entities("keep_open_while")
        let delay = Format.duration(from: .seconds(1), to: DoorRules.longestDelay).orOff
        rules.pulse = config.value("pulse", .pulse, default: rules.pulse)
        rules.travel = config.value("travel", .duration(from: .seconds(3), to: .seconds(300)), default: rules.travel)
        rules.autoClose = config.value("auto_close", delay, default: nil)
        rules.closeIfLeftOpen = config.value("close_if_left_open", delay, default: nil)
        rules.allowsBlindClosing = config.value("blind_auto_close", .flag, default: false)
        rules.leftOpenAlert = config.value(
            "left_open_alert", Format.duration(from: .seconds(10)).orOff, default: rules.leftOpenAlert)
        if hasOwnSensors {
            rules.sensors = [.closedEnd, .openEnd, .beam]
            for (_, key) in Self.sensorKeys where config.has(key) {
                config.fault(key, "this opener reports its own state", fix: "Remove it")
            }
        } else {
            readSensors(config, hub: hub)
        }
        readWarning(config)
        if rules.openersWarning > .zero {
            if rules.warning == .none { rules.warning = .byOpener }
        } else if hasOwnSensors, rules.warning == .byOpener {
            rules.warning = .none
            config.note(
                "warning",
                "this device may only press the wall button, so the opener gives no warning, and by_opener counts as none",
                fix: "Add a light and a buzzer")
        }
        guard !config.isBroken else { return }
        checkSafety(config)
        hub.onceAllDeclared { [self] in checkNothingIsSimulated(config, hub: hub) }
    }

    func wiring(door: String) -> DoorWiring {
        let names = Dictionary(uniqueKeysWithValues: sensors)
        return DoorWiring(
            door: door, travel: rules.travel, closedSensor: names[.closedEnd], openSensor: names[.openEnd],
            beam: names[.beam])
    }

    private mutating func readSensors(_ config: Config, hub: Context) {
        for (role, key) in Self.sensorKeys {
            guard let name = config.optional(key, config.reference(to: "door_sensor")) else { continue }
            // One beam may span two doors, but a contact tells of one end of one door.
            if !name.isEmpty { config.claim("the sensor \(name)", key: key, sharedAs: role == .beam ? "beam" : nil) }
            sensors.append((role, name))
            rules.sensors.insert(role)
            guard let overhead = hub.services.all(OverheadSensor.self).first(where: { $0.entity.name == name }) else {
                continue
            }
            (rules.isOpenEndOverhead, measurer) = (true, overhead.measuredBy)
            if role != .openEnd {
                config.fault(
                    key, "a sensor on the ceiling shows only that the door is open, and never that it is down",
                    fix: "Make it the open_sensor")
            }
        }
    }

    private mutating func readWarning(_ config: Config) {
        guard config.has("warning") else { return }
        if config.isScalar("warning") {
            _ = config.value("warning", .word("by_opener"))
            rules.warning = .byOpener
            return
        }
        let section = config.section("warning")
        let shortest = DoorRules.shortestWarning
        let time = section.value("time", .duration(from: shortest, to: .seconds(60)), default: shortest)
        rules.warning = .byHub(time)
        warning.read(section, time: time)
    }

    /// A warning that nobody sees, or a sensor that is always closed, would pass for a real one.
    private func checkNothingIsSimulated(_ config: Config, hub: Context) {
        let parts =
            sensors.map { EntityID(.binarySensor, $0.name) } + warning.entities
            + [measurer].compactMap(\.self)
        guard config.node["relay"]?.value["simulated"] == nil,
            warning.isBuzzerSimulated || parts.contains(where: { SimulatedPart.includes($0, in: hub) })
        else { return }
        config.fault(
            "relay", "it is real, but a sensor or a warning of this door is simulated", fix: "Remove what is not there")
    }

    private func checkSafety(_ config: Config) {
        if let (problem, fix) = rules.objectionToAutomaticClosing {
            if rules.autoClose != nil { config.fault("auto_close", problem, fix: fix) }
            if rules.closeIfLeftOpen != nil { config.fault("close_if_left_open", problem, fix: fix) }
        }
        if rules.sensors.contains(.closedEnd) {
            guard rules.warning == .none else { return }
            config.note(nil, "without a warning the hub opens this door but never closes it", fix: "Add a warning")
        } else if rules.sensors.contains(.openEnd), !rules.isOpenEndOverhead {
            config.fault("open_sensor", "alone it cannot tell that the door is closed", fix: "Add a closed_sensor")
        } else if rules.warning == .none {
            config.fault(
                nil, "with no \(rules.isOpenEndOverhead ? "closed_" : "")sensor, any pulse may close the door",
                fix: "Add a closed_sensor or a warning")
        }
    }
}
