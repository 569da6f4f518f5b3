import HubCore

/// Gives a plugin that speaks to a device itself the entities that discovery makes, with their ids, units and guards.
///
///     let link = EntityHost.link(for: config.path, in: hub)
///     link?.describe([EntityDescription("pump", platform: "switch", ["command_topic": "pump", "state_topic": "pump/is"])])
///     link?.onOrders = { orders in … }
///     link?.report("ON", on: "pump/is")
///
/// A description has the members of Home Assistant's MQTT discovery, but its topics exist only within the link.
public protocol DeviceLink: AnyObject {
    /// Gets all that one command has an entity send.
    var onOrders: ([(topic: String, payload: String)]) throws -> Void { get set }
    /// Calls back once the device has just shown that it is there. A door's warning relies on that.
    var probe: (@escaping () -> Void) -> Void { get set }

    /// Replaces all of the device's entities. With `movesDoor` its switches, buttons and covers take no commands.
    func describe(_ entities: [EntityDescription], movesDoor: Bool)
    func report(_ payload: String, on topic: String)
    /// The entity for a description, unless that is disabled or was left out.
    func entity(named name: String) -> Entity?
    /// Whether the device has a garage door or a gate, by its own word or the owner's.
    var hasDoor: Bool { get }
}

public struct EntityDescription {
    /// The name that tells the entity from the device's others.
    public let name: String
    public let platform: String
    /// A `unique_id` must start with the plugin's key and a colon. No client of the broker can announce such a one.
    public let members: [String: JSON]
    /// The section of the configuration that drives this very thing, so that it is left out here.
    public var twinOf: String?
    /// Whether the owner has said that it cannot move the device's door.
    public var isHarmless = false
    /// For a garage door, the lines below `garage:` that drive it, or a comment on how to.
    public var garageLines: String?

    public init(_ name: String, platform: String, _ members: [String: JSON]) {
        self.name = name
        self.platform = platform
        self.members = members
    }

    /// Puts `stem` before each topic among `members`, so that entities of one kind can all be described alike.
    public static func placing(_ members: [String: JSON], below stem: String) -> [String: JSON] {
        var placed = members
        for case (let key, .string(let topic)) in members where key.hasSuffix("topic") {
            placed[key] = "\(stem)/\(topic)"
        }
        return placed
    }
}

/// The extension by which discovery offers its entities, whether or not it is configured.
public struct EntityHost: Extension {
    private let make: (_ section: String, Context) -> any DeviceLink

    public init(make: @escaping (_ section: String, Context) -> any DeviceLink) { self.make = make }

    /// Call this in `init`. `section` is the instance's path. Returns nil in a program without the MQTT entities.
    public static func link(for section: String, in hub: Context) -> (any DeviceLink)? {
        hub.services.extensions(EntityHost.self).first?.make(section, hub)
    }
}
