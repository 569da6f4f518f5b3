/// The login on whose behalf commands are given. Work that has none, such as a timer's, has the owner's rights.
///
/// It is a class so that it adds only a pointer to each message.
public final class Caller: Codable, Equatable, Sendable {
    public let name: String
    public let rights: Rights
    let doorLimit: DoorLimit?

    /// Holds what an entity does in obeying to the one door that it has declared, so that it is no way round the rules.
    struct DoorLimit: Codable, Equatable {
        /// Stands for the door of a holder who cannot declare one.
        static let never = ""

        let holder: String
        let door: String?
    }

    var isLogin: Bool { doorLimit?.holder != name }

    /// False for the steps of a template entity and for a device, which may open one declared door at most.
    public var mayReachAnyDoor: Bool { doorLimit == nil }

    public init(name: String, rights: Rights) {
        self.name = name
        self.rights = rights
        doorLimit = nil
    }

    /// Makes a caller who may do what `caller` may, but who opens or moves no entrance besides the entity's `affectedDoor`.
    public init(_ caller: Caller?, actingAs entity: Entity) {
        let isBarred = caller?.doorLimit?.door == DoorLimit.never
        name = caller.flatMap { $0.isLogin || isBarred ? $0.name : nil } ?? entity.id.description
        rights = caller?.rights ?? Rights()
        // A caller who is barred from doors does not reach one through an entity that has declared it.
        doorLimit =
            isBarred
            ? caller?.doorLimit : DoorLimit(holder: entity.id.description, door: entity.affectedDoor?.description)
    }

    /// Makes a caller, such as a device, who may do anything but open or move an entrance.
    public init(barredFromDoors name: String) {
        self.name = name
        rights = Rights()
        doorLimit = DoorLimit(holder: name, door: DoorLimit.never)
    }

    public static func == (a: Caller, b: Caller) -> Bool {
        a.name == b.name && a.rights == b.rights && a.doorLimit == b.doorLimit
    }
}
