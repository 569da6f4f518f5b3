/// One feature of the hub. It owns one top-level key of the configuration.
public protocol Plugin: AnyObject {
    /// The top-level key. Without it in the configuration the plugin is off.
    static var key: String { get }

    /// What stands below the key. Unless the plugin says otherwise, it is ``Layout/named``.
    static var layout: Layout { get }

    /// The plugin's text for `hubd plugins` and `hubd schema`, which find its keys and their defaults by themselves.
    static var help: Help { get }

    /// The plugin's commands of the command line. By default it has none.
    static var commands: [Subcommand] { get }

    /// What the plugin adds to the program even when it is not configured: domains, drivers, kinds of signal and so on.
    static var extensions: [any Extension] { get }

    /// Reads the settings, declares entities and subscribes.
    ///
    /// `hubd check` runs this too, so it must touch no device and no network. Do that in ``Context/onStart(_:)``,
    /// if ``Context/isLive``.
    init(_ config: Config, hub: Context)
}

extension Plugin {
    public static var layout: Layout { .named }
    public static var help: Help { Help("") }
    public static var commands: [Subcommand] { [] }
    public static var extensions: [any Extension] { [] }
}

/// Something that must be known before any plugin reads its settings, such as a ``DomainDescriptor`` or a driver.
public protocol Extension {
    /// The help for the keys that the extension adds to other plugins' settings, as in ``Help/init(_:keys:)``.
    var keyHelp: [String: String] { get }
}

extension Extension {
    public var keyHelp: [String: String] { [:] }
}

extension [any Plugin.Type] {
    package func extensions<Kind: Extension>() -> [Kind] { flatMap { $0.extensions }.compactMap { $0 as? Kind } }
}

/// What a plugin is for, and what each of its keys means.
public struct Help: Sendable {
    let summary: String
    let keys: [String: String]
    let others: String?

    /// - Parameters:
    ///   - summary: One sentence.
    ///   - keys: By the key's name, or where that is ambiguous by the end of its path, such as `warning.light`.
    public init(_ summary: String, keys: [String: String] = [:]) {
        self.summary = summary
        self.keys = keys
        others = nil
    }

    /// Makes the help of a plugin whose keys are explained elsewhere. The reference only lists them, after the sentence
    /// `keysAre`.
    public init(_ summary: String, keysAre: String) { (self.summary, keys, others) = (summary, [:], keysAre) }

    /// Returns this help, plus the help for keys that several plugins read in the same way.
    public func adding(_ shared: [String: String]) -> Help {
        others == nil ? Help(summary, keys: keys.merging(shared) { own, _ in own }) : self
    }
}

/// How a plugin's settings are laid out.
public struct Layout: Equatable, Sendable {
    /// Names, each with its settings. The hub makes one instance of the plugin for each.
    public static let named = Layout(kind: .named)
    /// The settings themselves, for one instance.
    public static let single = Layout(kind: .single)

    /// A list, for one instance. Its section holds nothing but its key, or this other spelling, which it reads itself.
    public static func list(alsoSpelt other: String) -> Layout { Layout(kind: .list(otherKey: other)) }

    enum Kind: Equatable {
        case named, single
        case list(otherKey: String)
    }

    let kind: Kind
}
