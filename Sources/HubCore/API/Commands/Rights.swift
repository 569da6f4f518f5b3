/// What a login of the web page may do. With no rooms and no doors it has the whole house.
public struct Rights: Codable, Equatable, Sendable {
    /// The names of the login's rooms, as entities have them.
    public var rooms: [String] = []
    /// The entity ids of doors and locks.
    public var doors: [String] = []
    public var onlyLooks = false
    public var isMaster = false

    public init() {}

    public var hasWholeHouse: Bool { rooms.isEmpty && doors.isEmpty }

    /// Whether it may do what could reach anything, such as publishing a message or running a program.
    public var isUnlimited: Bool { hasWholeHouse && !onlyLooks }

    /// Whether the login may see the entity. Nil stands for an entity that is gone, or for the hub itself.
    public func maySee(_ entity: Entity?) -> Bool {
        hasWholeHouse || entity.map { isOfOwnDoor($0) || isInOwnRoom($0) } == true
    }

    /// The same rights, for doors and rooms that have other names now.
    public func following(_ renames: Renames) -> Rights {
        var rights = self
        rights.rooms = rooms.map(renames.room)
        rights.doors = doors.map(renames.entity)
        return rights
    }

    private func isInOwnRoom(_ entity: Entity) -> Bool {
        entity.area.map { area in rooms.contains { entity.runtime.registry.rooms[$0] == area } } == true
    }

    /// A door or a lock must be named itself: having the hall's lights is not having the front door.
    /// Nor is having that door the right to set its codes.
    public func mayCommand(_ entity: Entity) -> Bool {
        !onlyLooks
            && (hasWholeHouse || isOfOwnDoor(entity) && !entity.isSecret
                || maySee(entity) && !entity.reachesDoor())
    }

    func isOfOwnDoor(_ entity: Entity) -> Bool {
        doors.contains((entity.affectedDoor ?? entity.id).description)
    }
}
