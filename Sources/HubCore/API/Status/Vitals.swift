/// How the hub is doing.
package struct Vitals {
    /// The uptime at which the process started. A reload leaves it.
    package internal(set) var started: Duration
    package internal(set) var received = 0
    package internal(set) var sent = 0
    package internal(set) var dropped = 0
    /// The keys of the plugins that are on.
    package internal(set) var plugins: [String] = []
    /// By a name that starts with its plugin's key and a dot, or is that key.
    var problems: [String: String] = [:]

    package var sentences: [String] { problems.values.sorted().map { "\($0)." } }

    package func isWorking(plugin: String) -> Bool { !problems.keys.contains { $0.prefix { $0 != "." } == plugin } }
}

extension Hub {
    var currentVitals: Vitals {
        var vitals = vitals
        vitals.dropped = log.drops
        vitals.problems["hub.store"] = store.writeFailure.map {
            "The hub cannot write its data, so a restart would lose changes: \($0)"
        }
        return vitals
    }
}
