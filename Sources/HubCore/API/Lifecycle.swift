/// How the hub came to start, and how it ends.
///
///     hub.lifecycle.putOffReload(until: "the gate is at rest") { gate.isMoving }
public struct Lifecycle {
    /// Why a hub starts or stops.
    public enum Occasion: Sendable {
        case ordinary
        /// It starts afresh for a change of its configuration, which takes a moment.
        case reload
        /// It starts on a backup, so all that it has stored is old.
        case restore
    }

    unowned let runtime: Hub
    /// The path of the plugin's instance in the configuration.
    let section: String
    let lifetime: Lifetime?

    /// Where this instance of a ``ReplaceablePlugin`` stands among all, in the order of the file. A reload can change it.
    public var position: Int { lifetime?.position ?? 0 }

    /// Calls `handler` after each reload that has replaced instances in place.
    public func onReloadInPlace(_ handler: @escaping () -> Void) { runtime.hooks.reloaded.append(handler) }

    /// Why the hub has started or, in ``Context/onStop(_:)``, why it stops.
    public var occasion: Occasion { runtime.occasion }

    /// Whether a reload is making the plugin, in place or by a new start. Ask in the plugin's `init`.
    public var isReloading: Bool { runtime.occasion == .reload || runtime.isRunning }

    /// The machine has been off since the hub last ran, and the house's gateways perhaps with it.
    public var hasRebooted: Bool { runtime.boot.isNew }

    /// Puts a reload off, for a minute at most, while `isBusy` is true. `clause` tells the log what it waits for.
    public func putOffReload(until clause: String, while isBusy: @escaping () -> Bool) {
        runtime.hooks.reloadWaits.append((clause, isBusy))
    }

    /// Registers work for `hubd release`, which runs after a crash. `release` switches an output off, or returns the
    /// message that does.
    ///
    /// It is passed over if the section `device`, or else the plugin's own, has a fault: a guessed setting could switch
    /// the output on.
    public func onRelease(
        of device: Config? = nil, _ release: @escaping () throws -> (topic: String, payload: String)?
    ) {
        runtime.hooks.release.append((device?.path ?? section, release))
    }
}
