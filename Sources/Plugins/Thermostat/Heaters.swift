import HubCore

/// Switches a heater off when nothing will mind it any more: the hub stops, or a reload takes its thermostat away.
final class Heaters {
    private let hub: Context
    /// Each thermostat's heater, and whether the thermostat is at work.
    private var minded: [(heater: Heater, isAtWork: () -> Bool)] = []

    static func shared(in hub: Context) -> Heaters { hub.services.shared("heaters", Heaters.init) }

    private init(hub: Context) {
        self.hub = hub
        hub.onStop { [self] in
            guard hub.lifecycle.occasion != .reload else { return }
            for (heater, isAtWork) in minded where isAtWork() && heater.mayBeOn { heater.send(on: false) }
        }
    }

    func mind(_ heater: Heater, until own: Context, isAtWork: @escaping () -> Bool) {
        minded.append((heater, isAtWork))
        own.onClose { [self] in
            minded.removeAll { $0.heater === heater }
            guard isAtWork() else { return }
            hub.later(about: "\(heater.id)") { [self] in
                if heater.mayBeOn, !minded.contains(where: { $0.heater.id == heater.id }) { heater.send(on: false) }
            }
        }
    }
}
