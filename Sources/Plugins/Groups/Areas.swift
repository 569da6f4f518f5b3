import HubCore

/// A room, with what is in it.
final class Areas: Plugin {
    static let key = "areas"
    static let help = Help(
        "A room, as a target for actions.",
        keys: [
            "name": "Its name on dashboards.", "floor": "The id of its floor.",
            "labels": "Labels for all that is in it.",
            "entities": "Entity ids.", "devices": "Names or identifiers of devices, with all their entities.",
        ])

    init(_ config: Config, hub: Context) {
        var area = Area(id: config.name, name: config.optional("name", .line) ?? config.name)
        area.floor = config.optional("floor", .name)
        area.labels = Set(config.list("labels", .name))
        hub.services.provide(area)
        Membership.shared(in: hub).add(config) { [name = area.name] in $0.area = name }
    }
}

/// A word for entities that belong together, wherever they are.
final class Labels: Plugin {
    static let key = "labels"
    static let help = Help(
        "A label, as a target for actions.",
        keys: ["entities": "Entity ids.", "devices": "Names or identifiers of devices, with all their entities."])

    init(_ config: Config, hub: Context) {
        Membership.shared(in: hub).add(config, marksSettings: false) { [name = config.name] in $0.labels.insert(name) }
    }
}

/// Gives each entity its area and labels as it is added, which includes entities that are discovered later.
private final class Membership {
    private var byEntity: [EntityID: [(Entity) -> Void]] = [:]
    private var byDevice: [String: [(Entity) -> Void]] = [:]

    static func shared(in hub: Context) -> Membership { hub.services.shared("membership", Membership.init) }

    private init(hub: Context) {
        hub.entities.onAdd(mark)
    }

    /// Without `marksSettings`, a device's settings are left out, so that only naming one brings it into a target.
    func add(_ config: Config, marksSettings: Bool = true, mark: @escaping (Entity) -> Void) {
        for id in config.entities("entities") { byEntity[id, default: []].append(mark) }
        for name in config.list("devices", .line) {
            byDevice[name, default: []].append {
                if marksSettings || $0.category == nil || !$0.takesCommands { mark($0) }
            }
        }
    }

    /// The marks that name the entity itself are applied last, so they override those of its device.
    private func mark(_ entity: Entity) {
        let ofDevice = [entity.device?.id, entity.device?.name].flatMap { $0.flatMap { byDevice[$0] } ?? [] }
        for mark in ofDevice + (byEntity[entity.id] ?? []) { mark(entity) }
    }
}
