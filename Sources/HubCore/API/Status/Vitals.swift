/// How the hub is doing.
public struct Vitals {
    /// One piece of work, during which the hub did nothing else.
    public struct Turn {
        public let length: Duration
        /// What the work was, such as `a message on hall/motion`.
        public let cause: String
    }

    /// The longest turn since the start, or nil unless the hub is live.
    public internal(set) var longestTurn: Turn?
    /// The uptime at which the process started. A reload does not change it.
    public internal(set) var started: Duration
    /// Messages from the broker.
    public internal(set) var received = 0
    /// Messages to the broker.
    public internal(set) var sent = 0
    /// Messages that were malformed, too large or part of a loop.
    public internal(set) var dropped = 0
    /// The keys of the plugins that are on.
    public internal(set) var plugins: [String] = []
    /// The current problems. Each is stored under its plugin's key, alone or followed by a dot and more.
    var problems: [String: String] = [:]

    /// One sentence for each thing that does not work.
    public var sentences: [String] { problems.values.sorted().map { "\($0)." } }

    /// Whether the plugin with this key has no problem.
    public func isWorking(plugin: String) -> Bool { !problems.keys.contains { $0.prefix { $0 != "." } == plugin } }
}

extension Hub {
    var currentVitals: Vitals {
        var vitals = vitals
        vitals.dropped = log.drops
        vitals.longestTurn = surroundings.loop?.meter.longest
        vitals.problems["hub.store"] = store.writeFailure.map {
            "The hub cannot write its data, so a restart would lose changes: \($0)"
        }
        return vitals
    }
}
