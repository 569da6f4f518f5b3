/// One feature of the hub. It owns one top-level key of the configuration, and the hub makes one instance for each
/// name below that key.
public protocol Plugin: AnyObject {
    /// The top-level key. Without it in the configuration the plugin is off.
    static var key: String { get }

    /// Reads the settings, declares entities and subscribes.
    ///
    /// `hubd check` runs this too, so it must touch no device and no network: do that in ``Context/onStart(_:)``.
    init(_ config: Config, hub: Context)
}
