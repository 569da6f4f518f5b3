import Drivers
import FoundationEssentials
import HubCore
import Services
import Signals

/// A light that can follow doors and flash for their warnings.
public final class Lights: Plugin {
    public static let key = "lights"
    public static let help = Help(
        "A light on one device, which can follow doors and flash for their warnings.",
        keys: [
            "follows": "Doors. The light comes on when one opens.",
            "off_after":
                "Counted from when the last of them has closed, or `off`. A command to the light ends the count.",
        ]
    ).adding(deviceHelp)

    private struct Memory: Codable, Equatable {
        var isOn = false
        /// The brightness in per cent, as the first release stored it. `level` counts where there is one.
        var brightness: Int?
        /// The brightness, from 1 to 255.
        var level: Int?
        var color: LightColor?
        var offAt: Date?
        /// Whether the lamp is flashing. It is stored so that a lamp that a power cut left in mid-flash is put right.
        var isFlashing: Bool?
        var openDoors: Set<String> = []
    }

    private let hub: Context
    private let entity: Entity
    private let output: any Output
    private let offAfter: Duration?
    private let stored: Stored<Memory>
    private let offTimer: HubTimer
    private let flashTimer: HubTimer
    private var offAt: Duration?
    private var warningDoors: Set<String> = []
    /// Until this time a lamp's reports may be the echoes of a warning's flashes.
    private var echoesEnd = Duration.zero
    private var effect: String?

    private var lamp: (any Lamp)? { output as? any Lamp }
    private var abilities: LightAbilities { lamp?.abilities ?? LightAbilities() }
    private var level: Int? {
        abilities.traits.contains("brightness")
            ? memory.level ?? LightState.brightness(memory.brightness.map(Double.init), of: 100) : nil
    }

    /// The light's stored state. A change is written soon afterwards, so that no lamp waits for the disk.
    private var memory: Memory {
        get { stored.value }
        set { stored.setSoon(newValue) }
    }

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(.light)
        output = config.output(.light, hub: hub)
        if config.namesSimulatedDevice { hub.services.provide(SimulatedPart(entity.id)) }
        offAfter = config.value("off_after", Format.duration(from: .seconds(1)).orOff, default: .seconds(300))
        stored = hub.stored("state", default: Memory())
        offTimer = hub.timer()
        flashTimer = hub.timer()

        entity.traits = abilities.traits
        if entity.traits.contains("brightness") { entity.range = 0...100 }
        lamp?.onReport = { [unowned self] in follow(report: $0) }
        let doors = config.list("follows", config.reference(to: "garage"))
        for door in doors {
            hub.watch(EntityID(.cover, door)) { [self] in follow(door, state: $0) }
        }
        hub.signals.on(WarningReport.self, about: "+") { [self] in if $0.light == entity.id.name { warn($0) } }
        hub.services.provide(WarningLight(config.name, confirm: output.confirm))
        entity.onAction { [unowned self] in obey($0) }
        output.onChange = { [unowned self] in showState() }
        hub.onStart { [self] in
            memory.openDoors.formIntersection(doors)
            switchOff(
                at: offAfter.flatMap { longest in memory.offAt.map { hub.now.uptime(at: $0, within: longest) } })
            if exchange(&memory.isFlashing, with: nil) == true || lamp?.reports != true { drive(on: memory.isOn) }
            showState()
        }
        hub.clock.onStep { [self] in switchOff(at: offAt) }
    }

    private func obey(_ command: Command) -> Reply {
        guard output.isOnline else { return .refused("unavailable", "The light is offline.") }
        let order = LightOrder(command)
        remember(order.state)
        turn(on: command.name == "turn_on", by: order)
        return .ok
    }

    private func remember(_ state: LightState) {
        memory.level = state.brightness ?? memory.level
        memory.color = state.color ?? memory.color
        effect = state.effect ?? effect
    }

    /// Takes a lamp's own report. Someone may have switched the lamp elsewhere, which counts like a command.
    private func follow(report: LightState) {
        guard warningDoors.isEmpty, hub.now.uptime >= echoesEnd else { return }
        // A lamp that is off may still have the brightness of a warning.
        if report.isOn ?? memory.isOn { remember(report) }
        if let isOn = report.isOn, exchange(&memory.isOn, with: isOn) != isOn { switchOff(at: nil) }
        showState()
    }

    /// A warning is as bright as the light goes, however it was dimmed.
    private func drive(on: Bool, by given: LightOrder? = nil) {
        guard let lamp, lamp.reports || !abilities.traits.isEmpty else { return output.set(on: on) }
        var order = given ?? LightOrder(LightState(isOn: on))
        if on { order.state.brightness = level.map { warningDoors.isEmpty ? $0 : 255 } }
        lamp.show(order)
    }

    private func follow(_ door: String, state: String) {
        if state == "closed" {
            guard memory.openDoors.remove(door) != nil, memory.openDoors.isEmpty, memory.isOn else {
                return
            }
            switchOff(at: offAfter.map { hub.now.uptime + $0 })
        } else if state == "opening" || state == "open", memory.openDoors.insert(door).inserted {
            turn(on: true)
        }
    }

    private func turn(on: Bool, by order: LightOrder? = nil) {
        if on != memory.isOn { hub.log("Light \(entity.id.name) is \(on ? "on" : "off").") }
        memory.isOn = on
        switchOff(at: nil)
        if warningDoors.isEmpty { drive(on: on, by: order) }
        showState()
    }

    private func switchOff(at uptime: Duration?) {
        offAt = uptime
        memory.offAt = uptime.map(hub.now.date(atUptime:))
        offTimer.start(at: uptime) { [self] in turn(on: false) }
    }

    private func warn(_ warning: WarningReport) {
        let wasFlashing = !warningDoors.isEmpty
        if warning.isOn { warningDoors.insert(warning.door) } else { warningDoors.remove(warning.door) }
        stored.value.isFlashing = warningDoors.isEmpty || lamp?.reports != true ? nil : true
        if warningDoors.isEmpty {
            flashTimer.cancel()
            echoesEnd = hub.now.uptime + .seconds(2)
            drive(on: memory.isOn)
        } else if !wasFlashing {
            flash(on: !memory.isOn)
        }
    }

    private func flash(on: Bool) {
        drive(on: on)
        flashTimer.start(after: .milliseconds(500)) { [self] in flash(on: !on) }
    }

    /// The state is what the light returns to, so a warning does not set off whatever watches it.
    private func showState() {
        entity.attributes = LightState(brightness: level, color: memory.color, effect: effect).attributes(
            for: abilities)
        entity.state = !output.isOnline ? "unavailable" : memory.isOn ? "on" : "off"
    }
}
