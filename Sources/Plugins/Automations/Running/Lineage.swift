import HubCore

/// What led up to a wait. The limits on loops count within one event, and the end of a wait is a new event, so after a
/// very short wait the counts are carried over. Otherwise a loop through a timer of zero would never be stopped.
struct Lineage {
    /// Waits from this length up leave the hub time for its other work.
    static let shortestRealWait = Duration.milliseconds(100)

    private unowned let engine: Engine
    private let chain: [String]
    private let effort: Engine.Effort
    private let start: Duration

    init(_ engine: Engine) {
        self.engine = engine
        (chain, effort, start) = (engine.hub.cause.chain, engine.currentEffort(), engine.hub.now.uptime)
    }

    /// Carries the counts over when a very short wait ends. Without a `length`, it uses the time that has passed.
    func carryOver(after length: Duration? = nil) {
        guard length ?? (engine.hub.now.uptime - start) < Self.shortestRealWait else { return }
        engine.hub.cause.chain = chain
        engine.resume(effort)
    }
}
