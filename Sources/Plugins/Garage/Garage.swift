import Drivers
import HubCore
import Lockouts
import Services
import Signals

/// Joins one door's rules to its devices, entities and storage.
public final class Garage: Plugin {
    public static let key = "garage"
    public static let help = Help(
        "A door with a one-button opener.",
        keys: [
            "relay": "One device, wired across the opener's button.", "pulse": "`50ms` to `3s`.",
            "travel": "From one end to the other, `3s` to `5m`.",
            "closed_sensor": "A door sensor that reads closed when the door is closed.",
            "open_sensor": "One that reads closed when the door is fully open. It needs a `closed_sensor`.",
            "obstruction_sensor": "One that reads closed while the beam is whole.",
            "warning": "What warns before each closing, or `by_opener`. Doors may share a light, a buzzer and a beam.",
            "warning.light": "A name under `lights`, or the id of any other lamp, such as `light.porch`.",
            "buzzer": "One device, or the id of a siren or a switch, such as `siren.garage`.", "time": "`5s` to `1m`.",
            "auto_close": "Closes this long after the door is open, if the hub opened it.",
            "close_if_left_open": "The same for any other opening.",
            "keep_open_while":
                "Entity ids. No timer, automation or plugin closes the door while one is `on`, `home`, or an open door.",
            "blind_auto_close": "Lets timers, automations and plugins close a door that has no sensor.",
            "left_open_alert":
                "How often the household is told of a door that is open or out of sight, `10s` at least, or `off`.",
            "master_pin": "5 to 12 digits.", "keypad": "The topic on which a keypad sends bare digits.",
            "bluetooth": "The adapter on which the door takes PINs.",
            "plain_pins": "`false` takes only sealed commands on `hub-pin/DOOR` and over Bluetooth.",
            "trust_broker":
                "What needs no PIN: `true`, or some of `open`, `close`, `stop`, `toggle`, `hold`, `auto_close`.",
        ]
    ).adding(deviceHelp)
    public static var extensions: [any Extension] {
        [
            SignalKind(DoorReport.self), SignalKind(WarningReport.self), SignalKind(DoorClosed.self),
            BrokerRole(DoorAccess.remoteRole, advice: "It only sends PINs, so add a door under garage."),
            BridgeShare(DoorAccess.share), PagePart { _ = KeypadRoute.shared(in: $0) },
            JournalFilter(
                "door", domain: .cover, summary: "Only what concerns this door, or this lock by its entity id."),
        ]
    }

    private static let statesThatKeepOpen = ["on", "home", "open", "opening", "closing"]

    private let hub: Context
    private let settings: GarageSettings
    private let devices: DoorDevices
    private let cover: Entity
    private let hold: Entity
    private let memory: Stored<DoorMemory?>
    private let timer: HubTimer
    private let keyring: Keyring
    private var door: Door
    private var keepOpenStates: [EntityID: String] = [:]

    public init(_ config: Config, hub: Context) {
        self.hub = hub
        config.require("relay", example: "{mqtt: {topic: garage/relay}}")
        let device = config.section("relay")
        settings = GarageSettings(config, relay: device, hub: hub)
        let relay = device.output(.relay(settings.wiring(door: config.name)), hub: hub)
        devices = DoorDevices(door: config.name, relay: relay, settings: settings, hub: hub)
        cover = hub.declare(.cover)
        cover.deviceClass = "garage"
        if device.namesSimulatedDevice { hub.services.provide(SimulatedPart(cover.id)) }
        if !settings.rules.sensors.contains(.closedEnd) { hub.services.provide(UnsensedClosing(door: config.name)) }
        hold = hub.declare(.switch, "\(config.name)_hold")
        (hold.category, hold.affectedDoor) = ("config", cover.id)
        memory = hub.stored("state", default: nil)
        timer = hub.timer()
        keyring = .shared(in: hub)

        let autoClose = AutoCloseSetting(door: config.name, rules: settings.rules, hub: hub)
        door = Door(settings.rules, now: hub.now.uptime)
        door.rules.autoClose = autoClose.delay
        door.rules.canPulseOutrunBuzzer = !relay.isBehindBroker && settings.warning.mayBeHeardLate
        memory.value?.restore(
            into: &door, now: hub.now, wasWatching: hub.lifecycle.occasion == .reload,
            hasRebooted: hub.lifecycle.hasRebooted)

        let entrance = DoorHandle(cover: cover, hold: hold, hub: hub) { [unowned self] in door.wouldOpen($0) }
        let trust = BrokerTrust(config)
        entrance.takeCommands(trusting: trust) { [unowned self] in handle(.commanded($0, $1)) }
        DoorAccess.open(config, door: entrance, keyring: keyring, hub: hub)
        autoClose.takeCommands(trusting: trust) { [unowned self] in handle(.autoCloseChanged($0)) }
        for id in [cover.id, hold.id, autoClose.id] { hub.claims.prioritize(topic: hub.topics.of(id, "set")) }
        watchSurroundings()
        hub.status.addRow(to: "doors", status)
        hub.lifecycle.putOffReload(until: "the doors are at rest") { [self] in
            // A closing that is held back does not put off a reload, since it may wait for hours.
            door.request.map { $0.heldBackBy == nil } == true || door.state == .opening || door.state == .closing
        }
        hub.clock.onStep { self.handle(.timePassed) }
        hub.onStop { self.handle(.hubStopping) }
    }

    private func status() -> KeyValuePairs<String, JSON> {
        let locked = keyring.lockouts.channels.filter { keyring.lockouts.remaining(on: $0) != nil }
        return [
            "name": .string(cover.id.name), "state": .string(cover.state), "assumed": .bool(door.isAssumed),
            "hold": .bool(door.isHeld), "closes_at": cover.attributes["closes_at"] ?? .null,
            "problem": JSON(door.problem?.rawValue ?? (door.request?.heldBackBy ?? door.blindness)?.rawValue),
            "locked_out": .array(locked.map(JSON.string)),
        ]
    }

    private func watchSurroundings() {
        hub.onBrokerChange { [self] in if hub.isBrokerConnected { handle(.brokerConnected) } }
        devices.tell = { [unowned self] in handle($0) }
        for entity in settings.keepOpenWhile {
            hub.watch(entity) { self.keepOpenChanged(entity, to: $0) }
        }
        hub.onceAllDeclared { [self] in
            for keeper in hub.services.all(KeepsDoorOpen.self)
            where keeper.door == cover.id.name && !settings.keepOpenWhile.contains(keeper.entity) {
                // The owner did not list this entity under keep_open_while. So if it becomes unavailable, that holds a
                // closing back only if it was keeping the door open then.
                hub.watch(keeper.entity) { [self] state in
                    if keepOpenStates[keeper.entity] ?? "off" != "off" || state == "on" {
                        keepOpenChanged(keeper.entity, to: state)
                    }
                }
            }
        }
    }

    private func keepOpenChanged(_ entity: EntityID, to state: String) {
        keepOpenStates[entity] = state
        let isOn = keepOpenStates.values.contains(where: Self.statesThatKeepOpen.contains)
        let isInDoubt = keepOpenStates.values.contains(where: ["unknown", "unavailable"].contains)
        handle(.keepOpenChanged(isOn ? .yes : isInDoubt ? .unknown : .no))
    }

    @discardableResult
    private func handle(_ event: Door.Event) -> Reply {
        let now = hub.now
        var reply = Reply.ok
        door.sensors.proofs = devices.proofs
        door.rules.takesStop = devices.opener?.canHalt ?? true
        for effect in door.handle(event, now: now.uptime) {
            switch effect {
            case .pulse(let direction):
                hub.storage.commitAtOnce()
                devices.relay.pulse(for: door.rules.pulse, to: direction)
            case .recall: devices.opener?.recallClosing()
            case .ask(let parts): devices.ask(parts)
            case .warn(let isOn): devices.warn(isOn)
            case .answer(let answer): reply = answer
            case .tell(let news): news.record(on: cover, explain: explain)
            case .announceClosed(let byHub): hub.signals.emit(DoorClosed(wasOpenedByHub: byHub), about: cover.id.name)
            }
        }
        memory.value = DoorMemory(door, now: now)
        if door.position == .closed, door.request == nil { keyring.endVisits(door: cover.id.name) }
        timer.start(at: door.nextDeadline) { self.handle(.timePassed) }
        hold.state = door.isHeld ? "on" : "off"
        cover.attributes = [
            "warning": .bool(door.isWarning),
            "closes_at": JSON(door.closesAt.map { now.date(atUptime: $0).rfc3339 }),
            "assumed": .bool(door.isAssumed),
            "problem": JSON(door.problem?.rawValue),
            "held_back": JSON(door.request?.heldBackBy?.rawValue),
            "target": JSON(door.target?.rawValue), "obstructed": .bool(door.isObstructed),
            "notice": JSON(notice), "travel": .number(door.rules.travel.seconds),
        ]
        if exchange(&cover.state, with: door.state.rawValue) != cover.state {
            hub.signals.emit(DoorReport(state: cover.state, isAssumed: door.isAssumed), about: cover.id.name)
        }
        return reply
    }

    /// What is wrong, in plain words.
    private var notice: String? {
        if let problem = door.problem { return "It \(problem.clause)." }
        if let request = door.request, let obstacle = request.heldBackBy {
            return
                "It is waiting to \(request.aim == .toggle ? "move" : request.aim.rawValue), because \(explain(obstacle))."
        }
        if let cause = door.blindness { return "It may be open or closed: \(cause.clause)." }
        if door.state == .unknown { return "The hub does not know where it is. Look before you press its button." }
        if door.sensors.motion == .stoppedFalling { return "It stopped on its way down. Open it before you close it." }
        if door.cycle.attempts > 0, door.state == .open { return "It did not close. Something may be in its way." }
        return devices.relay.isOnline ? nil : "The hub cannot move it: \(Obstacle.relayOffline.clause)."
    }

    /// An obstacle's clause, naming what is behind it where the door's rules know only the kind.
    private func explain(_ obstacle: Obstacle) -> String {
        switch obstacle {
        case .keptOpen:
            let keepers = keepOpenStates.filter { Self.statesThatKeepOpen.contains($0.value) }.keys
            let names = keepers.map { hub.entities[$0]?.label ?? "\($0)" }.sorted()
            return names.isEmpty
                ? "it was kept open until a moment ago" : "it is kept open by \(names.joined(separator: " and "))"
        case .warningUnconfirmed, .warningOffline: return devices.warning.trouble ?? obstacle.clause
        default: return obstacle.clause
        }
    }
}
