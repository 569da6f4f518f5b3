/// Lets the page make sections of a plugin. List it among the plugin's `extensions`.
///
///     static var extensions: [any Extension] { [Editable(key, noun: "pump")] }
///
/// Each such section is a file in the data folder, `made/KEY/NAME.yaml`, which the hub reads as a part of the
/// configuration. It may hold no `!secret` and no `!include`. Never offer a plugin whose settings can name a program
/// or a file.
public struct Editable: Extension {
    /// The plugin's key, which is also the name of the folder.
    public let key: String
    /// What one section is called in a sentence.
    public let noun: String
    /// Whether the sections hold passwords. The page can then write one, but never read it, and a restore brings back
    /// none that has been removed or changed.
    public let isPrivate: Bool
    /// Puts a section into words for the page: a `sentence`, and whatever else its form needs.
    public var describe: (YAMLNode, Context) -> [String: JSON] = { _, _ in [:] }
    /// Set this for files that are no sections, but that sections name. They seem to lie in this folder beside the
    /// configuration.
    public var sideFolder: String?

    public init(_ key: String, noun: String, isPrivate: Bool = false) {
        self.isPrivate = isPrivate
        self.key = key
        self.noun = noun
    }
}

/// A change to one of the files that the hub owns.
public struct Edit: Codable, Equatable, Sendable {
    public let key: String
    public let name: String
    /// The file's new content, or nil to remove it.
    public let text: String?
    /// The revision of the file as the editor last saw it, or nil for a new file.
    public let replaces: String?

    var path: String { "\(key)/\(name).yaml" }

    public init(key: String, name: String, text: String?, replaces: String?) {
        self.key = key
        self.name = name
        self.text = text
        self.replaces = replaces
    }

    /// A word that differs for each content of a file.
    public static func revision(of text: String) -> String { String(text.utf8.stableHash, radix: 36) }
}

/// The section of the running configuration that has declared an entity.
public struct Source {
    public let entity: Entity
    public let kind: Editable
    /// The name of the hub's own file that holds the section, or nil if a person has written it.
    public let name: String?
    /// The file and the line.
    public let location: String
    let written: YAMLNode
    let secretEntities: [String]

    /// The section as it is written, but for its secrets and codes.
    public var node: YAMLNode { written.withoutSecrets(of: secretEntities) }
}
