import HubCore

/// Switches a heater off when nothing will mind it any more: the hub stops, or a reload takes its thermostat away.
final class Heaters {
    private let hub: Context
    /// Each thermostat's heater, and whether the thermostat is at work.
    private var minded: [ObjectIdentifier: (heater: EntityID, isAtWork: () -> Bool)] = [:]

    static func shared(in hub: Context) -> Heaters { hub.services.shared("heaters", Heaters.init) }

    private init(hub: Context) {
        self.hub = hub
        hub.onStop { [self] in
            guard hub.lifecycle.occasion != .reload else { return }
            for (heater, isAtWork) in minded.values where isAtWork() { release(heater) }
        }
    }

    static func send(on: Bool, to heater: Entity, by thermostat: String, hub: Context) {
        // A switch that a gateway announces later may turn out to be a door's.
        guard !heater.reachesDoor() else {
            return hub.complain("\(thermostat) leaves \(heater.id) alone, since it moves a door.")
        }
        let command = Command(on ? "turn_on" : "turn_off", from: .local(by: thermostat, via: Thermostat.key))
        let reply = hub.commands.acting(for: nil) { hub.commands.perform(command, on: heater) }
        if reply.error != nil { hub.complain("\(thermostat) could not switch \(heater.id). \(reply.message ?? "")") }
    }

    func mind(_ heater: EntityID?, for thermostat: Thermostat, hub own: Context, isAtWork: @escaping () -> Bool) {
        guard let heater else { return }
        minded[ObjectIdentifier(thermostat)] = (heater, isAtWork)
        own.onClose { [self] in
            guard minded.removeValue(forKey: ObjectIdentifier(thermostat))?.isAtWork() == true else { return }
            hub.later(about: "\(heater)") { [self] in
                if !minded.values.contains(where: { $0.heater == heater }) { release(heater) }
            }
        }
    }

    private func release(_ id: EntityID) {
        guard let heater = hub.entities[id], heater.state == "on" else { return }
        Self.send(on: false, to: heater, by: "its thermostat", hub: hub)
    }
}
