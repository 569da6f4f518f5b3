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

extension Cause {
    /// How often one name may appear in a chain of causes. No deliberate exchange takes this many turns.
    private static let mostRepeats = 10
    private static let longestChain = 50

    /// Names those that set each other off without end, if the chain has come round to `name` too often.
    func circle(through name: String) -> String? {
        guard chain.count >= Self.longestChain || chain.count(where: { $0 == name }) >= Self.mostRepeats else {
            return nil
        }
        return Set(chain.drop { $0 != name }).union([name]).sorted().joined(separator: ", ")
    }
}
