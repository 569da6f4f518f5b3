import HubCore

/// A part of a plugin that the page needs even while the plugin has no section. List it among the `extensions`.
///
/// The web plugin calls `make` in its `init`. Make a shared part in it, so that there is only one.
public struct PagePart: Extension {
    public let make: (Context) -> Void

    public init(_ make: @escaping (Context) -> Void) { self.make = make }
}
