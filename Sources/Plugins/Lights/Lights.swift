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
        var brightness: Int?
        var offAt: Date?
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

    /// No lamp waits for the disk.
    private var memory: Memory {
        get { stored.value }
        set { stored.setSoon(newValue) }
    }

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        entity = hub.declare(.light)
        output = config.output(.light, hub: hub)
        if output.canDim { (entity.range, entity.traits) = (0...100, ["brightness"]) }
        if config.namesSimulatedDevice { hub.services.provide(SimulatedPart(entity.id)) }
        offAfter = config.value("off_after", Format.duration(from: .seconds(1)).orOff, default: .seconds(300))
        stored = hub.stored("state", default: Memory())
        (offTimer, flashTimer) = (hub.timer(), hub.timer())

        let doors = config.list("follows", config.reference(to: "garage"))
        for door in doors {
            hub.watch(EntityID(.cover, door)) { [self] in follow(door, state: $0) }
        }
        hub.signals.on(WarningReport.self, about: "+") { [self] in if $0.light == entity.id.name { warn($0) } }
        entity.onAction { [unowned self] in obey($0) }
        output.onChange = { [unowned self] in showState() }
        hub.onStart { [self] in
            memory.openDoors.formIntersection(doors)
            switchOff(
                at: offAfter.flatMap { longest in memory.offAt.map { hub.now.uptime(at: $0, within: longest) } })
            drive(on: memory.isOn)
            showState()
        }
        hub.clock.onStep { [self] in switchOff(at: offAt) }
    }

    private func obey(_ command: Command) -> Reply {
        guard output.isOnline else { return .refused("unavailable", "The light is offline.") }
        if let percent = command["brightness_pct"].number { memory.brightness = Int(percent) }
        turn(on: command.name == "turn_on")
        return .ok
    }

    /// A warning is as bright as the light goes, however it was dimmed.
    private func drive(on: Bool) {
        output.brightness = memory.brightness.map { warningDoors.isEmpty ? $0 : 100 }
        output.set(on: on)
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

    private func turn(on: Bool) {
        if on != memory.isOn { hub.log("Light \(entity.id.name) is \(on ? "on" : "off").") }
        memory.isOn = on
        switchOff(at: nil)
        if warningDoors.isEmpty { drive(on: on) }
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
        if warningDoors.isEmpty {
            flashTimer.cancel()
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
        entity.attributes["brightness"] = memory.brightness.map { .number(Double($0)) }
        entity.state = !output.isOnline ? "unavailable" : memory.isOn ? "on" : "off"
    }
}
