import HubCore

extension Context {
    /// Calls `update` at the start, and whenever the clock has been set.
    func onStartAndClockStep(_ update: @escaping () -> Void) {
        onStart(update)
        clock.onStep { [self] in
            // Nothing has happened in the house just because the clock was set.
            cause.isDoubtful = true
            update()
        }
    }
}
