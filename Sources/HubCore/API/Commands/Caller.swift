/// The login on whose behalf commands are given. Work that has none, such as a timer's, has the owner's rights.
///
/// It is a class so that it adds only a pointer to each message.
public final class Caller: Codable, Equatable, Sendable {
    public let name: String
    public let rights: Rights
    let doorLimit: DoorLimit?

    /// Holds what an entity does in obeying to the one door that it has declared, so that it is no way round the rules.
    struct DoorLimit: Codable, Equatable {
        let holder: String
        let door: String?
    }

    var isLogin: Bool { doorLimit?.holder != name }

    public init(name: String, rights: Rights) {
        self.name = name
        self.rights = rights
        doorLimit = nil
    }

    /// Makes a caller who may do what `caller` may, but who opens or moves no entrance besides the entity's `affectedDoor`.
    public init(_ caller: Caller?, actingAs entity: Entity) {
        name = caller.flatMap { $0.isLogin ? $0.name : nil } ?? entity.id.description
        rights = caller?.rights ?? Rights()
        doorLimit = DoorLimit(holder: entity.id.description, door: entity.affectedDoor?.description)
    }

    public static func == (a: Caller, b: Caller) -> Bool {
        a.name == b.name && a.rights == b.rights && a.doorLimit == b.doorLimit
    }
}
