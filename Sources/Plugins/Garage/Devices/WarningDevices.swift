import Drivers
import HubCore
import Signals

/// The light and the buzzer of one door's warning, or neither.
final class WarningDevices {
    /// Called when one of the devices comes or goes, with whether that device is online now.
    var onChange: (_ isOnline: Bool) -> Void = { _ in }
    /// A light of the plugin `lights`, which flashes on the door's signal.
    private var ownLight: String?
    private(set) var isBuzzerSimulated = false
    private var isOwnLightOnline = true
    private var confirmOwnLight: ((@escaping () -> Void) -> Void)?
    private var buzzer: (any Output)?
    private var borrowed: [BorrowedWarner] = []
    private var time = Duration.zero
    /// Since when each device has owed a confirmation, by the device's name.
    private var askedAt: [String: Duration] = [:]
    private let door: String
    private let hub: Context

    var isOnline: Bool { isOwnLightOnline && buzzer?.isOnline != false && borrowed.allSatisfy(\.isOnline) }
    /// Whether the buzzer may start only after its confirmation, which can be the broker's word alone.
    var mayBeHeardLate: Bool { buzzer?.isBehindBroker ?? borrowed.contains { $0.id.domain != .light } }
    var entities: [EntityID] { borrowed.map(\.id) + [ownLight].compactMap { $0.map { EntityID(.light, $0) } } }

    init(door: String, hub: Context) {
        self.door = door
        self.hub = hub
    }

    /// Reads the section `warning`.
    func read(_ config: Config, time: Duration) {
        self.time = time
        if let light = config.optional("light", Self.light(config, hub: hub)) {
            let isOwn = (try? config.reference(to: "lights").parse(light.name)) != nil
            if isOwn { follow(ownLight: light.name) } else { borrow(light, config, key: "light") }
        }
        // A buzzer is one device or one entity, so the reference lists the device's keys only.
        if config.isScalar("buzzer"), let siren = config.optional("buzzer", Self.siren) {
            borrow(siren, config, key: "buzzer")
        } else if config.has("buzzer") {
            let device = config.section("buzzer")
            buzzer = device.output(.buzzer, hub: hub)
            isBuzzerSimulated = device.namesSimulatedDevice
            buzzer?.onChange = { [unowned self] in onChange(buzzer?.isOnline == true) }
        }
        hub.status.addCheck(config.path, needsBroker: true) { [self] in
            guard hub.isLive else { return "Start the hub to see whether it is confirmed." }
            if let trouble {
                throw Failure("the door cannot close, because \(trouble). Check the power, the network and the name")
            }
            return "None of its devices owes an answer."
        }
        switch (config.has("light"), config.has("buzzer")) {
        case (false, false): config.fault(nil, "it has nothing to warn with", fix: "Add a light and a buzzer")
        case (false, true): config.note(nil, "this warning can be heard but not seen", fix: "Add a light")
        case (true, false): config.note(nil, "this warning can be seen but not heard", fix: "Add a buzzer")
        case (true, true): break
        }
    }

    func set(on isOn: Bool) {
        buzzer?.set(on: isOn)
        for warner in borrowed { warner.set(on: isOn, door: door, time: time) }
        hub.signals.emit(WarningReport(door: door, light: ownLight, isOn: isOn), about: door)
    }

    /// Calls back once each of the devices has confirmed.
    func confirm(then: @escaping () -> Void) {
        var all = borrowed.map { (name: "\($0.id)", confirm: $0.confirm) }
        if let buzzer { all.append(("buzzer", buzzer.confirm)) }
        if let ownLight, let confirmOwnLight { all.append(("light \(ownLight)", confirmOwnLight)) }
        var missing = all.count
        // The light hears of the warning by a signal, which is ahead of this in the queue.
        hub.later(about: door) { [self] in
            for (name, confirm) in all {
                askedAt[name] = askedAt[name] ?? hub.now.uptime
                confirm { [self] in
                    askedAt[name] = nil
                    missing -= 1
                    if missing == 0 { then() }
                }
            }
        }
    }

    /// A clause that names the devices which are offline or owe a confirmation, if any do.
    var trouble: String? {
        var offline = borrowed.filter { !$0.isOnline }.map { "\($0.id)" }
        if buzzer?.isOnline == false { offline.append("buzzer") }
        if let ownLight, !isOwnLightOnline { offline.append("light \(ownLight)") }
        let silent = askedAt.filter { hub.now.uptime >= $0.value + .seconds(1) }.keys.sorted()
        if !offline.isEmpty { return "its warning's \(offline.joined(separator: " and ")) cannot be reached" }
        return silent.isEmpty ? nil : "no answer comes from its warning's \(silent.joined(separator: " and "))"
    }

    private func follow(ownLight name: String) {
        ownLight = name
        isOwnLightOnline = false
        hub.watch(EntityID(.light, name)) { [self] state in
            isOwnLightOnline = state != "unavailable"
            onChange(isOwnLightOnline)
        }
        hub.onceAllDeclared { [self] in
            confirmOwnLight = hub.services.first(WarningLight.self, named: name, by: \.name)?.confirm
        }
    }

    private func borrow(_ id: EntityID, _ config: Config, key: String) {
        guard !id.name.isEmpty else { return }
        hub.onceAllDeclared { [hub] in
            guard let entity = config.entity("\(id)", key: key, among: hub.entities), entity.affectedDoor != nil else {
                return
            }
            config.fault(key, "it belongs to a door, and warns nobody", fix: "Name a lamp or a siren")
        }
        let warner = hub.services.shared("warning.\(id)") { BorrowedWarner(id, hub: $0) }
        borrowed.append(warner)
        hub.watch(id) { [self] _ in onChange(warner.isOnline) }
    }

    private static func light(_ config: Config, hub: Context) -> Format<EntityID> {
        let own = config.reference(to: "lights")
        return Format(example: "ceiling", placeholder: EntityID(.light, "")) { text throws(BadValue) in
            if let id = EntityID(text), id.domain == .light { return id }
            do throws(BadValue) { return EntityID(.light, try own.parse(text)) } catch {
                throw BadValue(error.problem, fix: "\(error.fix). For any other lamp, write its id, like light.porch")
            }
        }.shown { .string($0.name) }
    }

    private static var siren: Format<EntityID> {
        Format(example: "siren.garage", placeholder: EntityID(.switch, "")) { text throws(BadValue) in
            guard let id = EntityID(text), ["siren", "switch"].contains(id.domain.word) else {
                throw BadValue(
                    "is no siren or switch",
                    fix: "Write an id like siren.garage, or a device like {gpio: {line: GPIO23}}")
            }
            return id
        }.shown { "\($0)" }
    }
}
