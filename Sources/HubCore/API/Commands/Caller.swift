/// The login on whose behalf commands are given. Work that has none, such as a timer's, has the owner's rights.
///
/// It is a class so that it adds only a pointer to each message.
public final class Caller: Codable, Equatable, Sendable {
    public let name: String
    public let rights: Rights

    public init(name: String, rights: Rights) {
        self.name = name
        self.rights = rights
    }

    public static func == (a: Caller, b: Caller) -> Bool { a.name == b.name && a.rights == b.rights }
}
