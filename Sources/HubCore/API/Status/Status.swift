/// What `hubd status`, `hubd doctor` and the health entities say of a plugin.
///
///     hub.status.addRow(to: "pumps") { ["name": .string(config.name), "running": .bool(pump.isOn)] }
///     hub.status.addCheck(config.path, needsBroker: false) { try pump.describeItself() }
public struct Status {
    unowned let runtime: Hub
    let owner: String

    /// How the hub as a whole is doing.
    public var vitals: Vitals { runtime.currentVitals }

    /// Adds a row to a table of `hubd status`. All rows of one table must have the same columns.
    public func addRow(to table: String, _ row: @escaping () -> KeyValuePairs<String, JSON>) {
        addRows(to: table) { [row()] }
    }

    /// Adds rows that come and go to a table of `hubd status`.
    public func addRows(to table: String, _ rows: @escaping () -> [KeyValuePairs<String, JSON>]) {
        runtime.controls.statusRows.append((table, rows))
    }

    /// Adds a line to `hubd doctor`. `run` returns what it found, or throws what is wrong and how to fix it.
    ///
    /// It must switch nothing. Unless it `needsBroker` it runs outside the hub, and may block.
    public func addCheck(_ subject: String, needsBroker: Bool, _ run: @escaping () throws -> String) {
        runtime.checks.append(Check(subject: subject, needsBroker: needsBroker, run: run))
    }

    /// Says what is wrong with the plugin, as a clause, or with nil that nothing is.
    public func setProblem(_ problem: String?) { runtime.vitals.problems[owner] = problem.map { "\(owner): \($0)" } }
}
