extension Hub {
    /// Registers the core's own commands of the command line, and its rows of `hubd status`. Those go below the plugins' rows.
    func addOwnControls() {
        controls.statusRows.append(
            (
                "brokers",
                { [unowned self] in
                    [["address": .string(settings.mqtt.login.address.description), "connected": .bool(uplink != nil)]]
                }
            ))
        controls.statusRows.append(
            (
                "longest_turn",
                { [unowned self] in
                    currentVitals.longestTurn.map {
                        [
                            [
                                "cause": .string($0.cause),
                                "milliseconds": .number(($0.length.seconds * 1e4).rounded() / 10),
                            ]
                        ]
                    } ?? []
                }
            ))
        controls.slowHandlers["log"] = { [unowned self] in
            try JournalReader($0, in: self).read(with: longWork, then: $1)
        }
        controls.add("call", name: nil) { [unowned self] in try EntityCommands.call($0, in: self) }
        controls.slowHandlers["states"] = { [unowned self] in EntityCommands.states($0, in: self, then: $1) }
        controls.problems = { [unowned self] in currentVitals.sentences }
        controls.add("doctor", name: nil) { [unowned self] _ in
            // Root may be able to use a device that the hub's own user cannot.
            let failures = vitals.problems.filter { !$0.key.hasPrefix("hub.") }.values.sorted().map { problem in
                Check(subject: "running hub", needsBroker: true) { throw Failure("\(problem).") }
            }
            let rows = (checks.filter(\.needsBroker) + failures).map(\.row)
            return .ok(["connected": .bool(uplink != nil), "checks": Listing(rows).json])
        }
    }
}
