import HubCore
import Services

/// The entities of a device that another plugin speaks to. Their topics lie below `$local`, where no broker sees them.
final class Link: DeviceLink {
    var onOrders: ([(topic: String, payload: String)]) throws -> Void = { _ in }
    var probe: (@escaping () -> Void) -> Void = { _ in }
    /// The topic on which the device takes orders, if it is behind the broker. It is guarded like an entity's own.
    var brokerTopic: String?
    /// What `hubd devices forget` does, for a device that is not in the configuration.
    var onForget: (() -> Void)?
    /// The section of the configuration that has the device, or a name of that form. It stands where an announcement
    /// has its topic.
    let section: String
    private let root: String
    private let hub: Context
    private let inventory: Inventory
    private var names: [String] = []

    var hasDoor: Bool { inventory.hasDoor(section) }

    /// Why an entity beside the device's door takes no commands, and what to do about that.
    var whyGuarded: String {
        brokerTopic == nil
            ? "it could move the garage door. If it cannot, add its name to \(section).harmless"
            : "its device also serves a door, a lock or a light of the configuration. To use this channel, put it under lights"
    }

    init(section: String, hub: Context) {
        self.section = section
        self.hub = hub
        root = "$local/link/\(section)/"
        inventory = .shared(in: hub)
        inventory.add(self)
    }

    func wholeTopic(_ topic: String) -> String { root + topic }

    func describe(_ entities: [EntityDescription], movesDoor: Bool) {
        names = entities.map(\.name)
        let components = entities.map {
            Component(
                name: $0.name, platform: $0.platform, members: $0.members,
                hints: .init(
                    twinOf: $0.twinOf, marksDoor: movesDoor, isHarmless: $0.isHarmless, garageLines: $0.garageLines))
        }
        // Nothing has happened in the house just because a device describes itself anew.
        let cause = exchange(&hub.cause, with: Cause(isOldNews: true))
        defer { hub.cause = cause }
        do { try inventory.replace(on: section, with: components) } catch { inventory.refuse(section, "\(error)") }
    }

    func report(_ payload: String, on topic: String) { hub.publish(root + topic, payload) }

    func entity(named name: String) -> Entity? {
        zip(names, inventory.items[section] ?? []).first { $0.0 == name }?.1.wired?.entity
    }

    func deliver(_ orders: [(topic: String, payload: String)]) throws {
        try onOrders(orders.map { (String(Substring($0.topic.utf8.dropFirst(root.utf8.count))), $0.payload) })
    }
}
