import HubCore

/// A door's commands as the actions of its two entities. Every way in passes the hub's dispatcher by them.
struct DoorHandle {
    let cover: Entity
    let hold: Entity
    let hub: Context
    /// Whether the command would ask for an opening that is not already under way.
    let wouldOpen: (Door.Command) -> Bool

    /// Sends a person's command, which came with a PIN or from the command line.
    func send(_ command: Door.Command, from origin: Origin, isFromGuest: Bool = false) -> Reply {
        let (entity, name) = action(for: command)
        var order = Command(name, from: origin)
        order.isFromGuest = isFromGuest
        order.isAttended = true
        return hub.commands.perform(order, on: entity)
    }

    func takeCommands(trusting trust: BrokerTrust, _ obey: @escaping (Door.Command, Door.Asker) -> Reply) {
        cover.journalsItself = true
        for entity in [cover, hold] {
            let commands = Door.Command.allCases.filter { action(for: $0).entity === entity }
            let trusted = commands.filter(trust.allows).map { action(for: $0).name }
            entity.limitBroker(
                to: entity === hold && !trusted.isEmpty ? trusted + ["toggle"] : trusted,
                otherwise: BrokerTrust.pinRequired)
            entity.onAction { order in
                commands.first { action(for: $0).name == order.name }.map { obey($0, Door.Asker(of: order)) }
                    ?? .refused("malformed", "\(entity.id) does not take \(order.name).")
            }
        }
    }

    private func action(for command: Door.Command) -> (entity: Entity, name: String) {
        switch command {
        case .open: (cover, "open_cover")
        case .close: (cover, "close_cover")
        case .stop: (cover, "stop_cover")
        case .toggle: (cover, "toggle")
        case .hold: (hold, "turn_on")
        case .release: (hold, "turn_off")
        }
    }
}

extension Door.Asker {
    init(of command: Command) {
        let origin = command.origin
        self.init(
            name: origin.actor, via: origin.via, reason: origin.reason, isGuest: command.isFromGuest,
            isAttended: command.isAttended)
    }
}
