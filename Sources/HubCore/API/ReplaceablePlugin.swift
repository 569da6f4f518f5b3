/// A plugin whose instances a reload replaces one by one, while the rest of the hub goes on.
///
/// The hub closes the ``Context`` of an instance that has changed or gone. That takes back its entities, timers,
/// subscriptions, offered actions and handlers for the clock. Undo anything else in ``Context/onClose(_:)``.
/// An entity that the next instance declares again stays the same object, so that all who follow it go on doing so.
public protocol ReplaceablePlugin: Plugin {
    /// Splits a section into the settings of its instances, each under a name of its own. Without it there is one.
    ///
    /// An instance is replaced if its name or its settings differ, other than in `description`.
    static func instances(in section: Config) -> [Config]
}

extension ReplaceablePlugin {
    public static func instances(in section: Config) -> [Config] { [section] }
}
