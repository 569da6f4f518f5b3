import Drivers
import HubCore

/// A lamp, siren or switch of another plugin, such as a discovered one, that doors warn with by commanding it.
final class BorrowedWarner {
    /// How the entity was before the warning. It is stored, so that a crash cannot leave a siren sounding.
    private struct Before: Codable, Equatable {
        var isOn = false
        var brightness: Double?
    }

    private static let flash = Duration.milliseconds(500)

    let id: EntityID
    private let hub: Context
    private let proof: WarningEntity
    private let before: Stored<Before?>
    private let timer: HubTimer
    /// The doors that are warning now. Doors may share the entity, and one must not end another's warning.
    private var warningDoors: Set<String> = []
    private var lastOrder: (isOn: Bool, data: [String: JSON], event: Int)?

    private var entity: Entity? { hub.entities[id] }
    var isOnline: Bool { entity.map { $0.state != "unavailable" && $0.takesCommands } ?? false }

    /// The tone, duration and volume that a siren was last given.
    private var alarm: [String: JSON] {
        entity?.attributes.filter { ["tone", "duration", "volume_level"].contains($0.key) } ?? [:]
    }

    /// Whether the siren is sounding. One that reports nothing still reads on when its time has run out.
    private var isSounding: Bool {
        guard let entity, entity.state == "on" else { return false }
        return alarm["duration"]?.number.map { hub.now.uptime < entity.snapshot.times.updated + .seconds($0) } ?? true
    }

    init(_ id: EntityID, hub: Context) {
        self.id = id
        self.hub = hub
        proof = WarningEntity(id, hub: hub)
        before = hub.stored("before", default: nil)
        timer = hub.timer()
        hub.services.provide(proof)
        hub.watch(id) { [self] _ in
            confirmByState()
            if warningDoors.isEmpty, isOnline { restore() }
        }
    }

    func set(on isOn: Bool, door: String, time: Duration) {
        let wasIdle = warningDoors.isEmpty
        if isOn { warningDoors.insert(door) } else { warningDoors.remove(door) }
        proof.isFlashing = id.domain == .light && !warningDoors.isEmpty
        guard !warningDoors.isEmpty else {
            timer.cancel()
            return restore()
        }
        guard isOn, let entity else { return }
        guard id.domain == .light else {
            before.value = before.value ?? Before(isOn: isSounding)
            // An alarm that is sounding is a warning too, and a shorter order would end it.
            guard before.value?.isOn != true else {
                order(on: true, alarm)
                return
            }
            // A siren that times itself would otherwise stop after its own default, in the middle of a long warning.
            let length =
                entity.traits.contains("duration") ? ["duration": JSON.number(time.seconds.rounded(.up) + 5)] : [:]
            order(on: true, length)
            return
        }
        guard wasIdle else { return }
        before.value =
            before.value ?? Before(isOn: entity.state == "on", brightness: entity.attributes["brightness_255"]?.number)
        flash(on: entity.state != "on")
    }

    func confirm(then: @escaping () -> Void) {
        proof.confirmations.wait(then: then)
        // A flashing lamp gets a new order twice a second anyway.
        guard lastOrder?.event != hub.eventNumber, !proof.isFlashing else {
            return confirmByState()
        }
        if let lastOrder, !warningDoors.isEmpty {
            order(on: lastOrder.isOn, lastOrder.data)
        } else {
            order(on: isSounding, isSounding ? alarm : [:])
        }
    }

    private func flash(on isOn: Bool) {
        order(on: isOn, isOn && before.value?.brightness != nil ? ["brightness": 255] : [:])
        timer.start(after: Self.flash) { [self] in flash(on: !isOn) }
    }

    private func restore() {
        guard let earlier = before.value else { return }
        let brightness = earlier.brightness.map { ["brightness": JSON.number($0)] } ?? [:]
        before.value = nil
        guard id.domain == .light || !earlier.isOn else { return }
        // A lamp takes a brightness only while it is on, and would otherwise next come on as bright as it warned.
        if !earlier.isOn, let level = earlier.brightness, level < 255 { order(on: true, brightness) }
        if !order(on: earlier.isOn, earlier.isOn ? brightness : [:]) { before.value = earlier }
    }

    /// Returns whether the entity took the command.
    @discardableResult
    private func order(on isOn: Bool, _ data: [String: JSON] = [:]) -> Bool {
        guard let entity else { return false }
        let origin = Origin.local(by: "a door's warning", via: Garage.key)
        let reply = hub.commands.perform(Command(isOn ? "turn_on" : "turn_off", data: data, from: origin), on: entity)
        guard reply.error == nil else {
            lastOrder = nil
            hub.complain("A door cannot warn with \(id): \(reply.message ?? "")")
            return false
        }
        lastOrder = (isOn, data, hub.eventNumber)
        confirmByState()
        return true
    }

    private func confirmByState() {
        guard let lastOrder,
            hub.isScenario || !proof.isConfirmedByPlugin && entity?.state == (lastOrder.isOn ? "on" : "off")
        else { return }
        proof.confirmations.arrive()
    }
}
