import HubCore
import Templates

/// What one run did, for `hubd trace`. It is kept in memory, and put into words only when asked for.
final class Trace {
    static let kept = 5
    private static let mostSteps = 100

    private struct Entry {
        let step: Step
        var outcome: String
        let time: Duration
    }

    private let cause: String
    private let kind: String?
    private let start: Duration
    private var steps: [Entry] = []
    private var omitted = 0
    /// How the run ended, or nil while it is under way.
    var end: String?

    init(_ cause: String, kind: String? = nil, at start: Moment) {
        self.cause = cause
        self.kind = kind
        self.start = start.uptime
    }

    func add(_ step: Step, _ outcome: String, at time: Duration) {
        if steps.count == Self.mostSteps {
            // A step from the middle is dropped, since a run's first and last steps say the most.
            steps.remove(at: Self.mostSteps / 2)
            omitted += 1
        }
        steps.append(Entry(step: step, outcome: outcome, time: time))
    }

    func amendLastStep(_ remark: String) {
        guard let last = steps.indices.last else { return }
        steps[last].outcome = (steps[last].outcome.isEmpty ? remark : "\(steps[last].outcome); \(remark)").abridged(
            to: 1000)
    }

    static func answer(_ name: String?, routines: [Routine], now: Moment) throws -> Reply {
        guard let name else {
            let listing = Listing(
                routines.map { routine in
                    let last = routine.traces.last?.json(now) ?? .null
                    return [
                        "name": .string(routine.name), "state": .string(routine.entity.state),
                        "last_fired": last["time"], "result": last["result"],
                        "waits_for": JSON(routine.awaited?.description),
                    ]
                })
            return .ok(["automations": listing.json], display: listing.text(ifEmpty: "There are no automations."))
        }
        let found = routines.first { [$0.name, $0.id.name, $0.config.node["id"]?.value.text].contains(name) }
        guard let routine = found ?? routines.first(where: { $0.entity.id.name == name.slug }) else {
            let hint = name.nearest(of: routines.map(\.entity.id.name)).map { "Did you mean \($0)?" }
            throw UsageError("No automation or script has that name. \(hint ?? "`hubd trace` lists them.")")
        }
        let shown = routine.traces.map { $0.text(now) }.joined(separator: "\n\n")
        return .ok(
            ["runs": .array(routine.traces.map { $0.json(now) })],
            display: shown.isEmpty ? "Nothing has set off \(routine.name) since the hub started." : shown)
    }

    private var fired: String { kind.map { "the \($0) trigger: \(cause)" } ?? cause }

    private func json(_ now: Moment) -> JSON {
        let rows = steps.map { entry -> JSON in
            [
                "time": .string(now.date(atUptime: entry.time).rfc3339), "place": "\(entry.step.location)",
                "step": .string(entry.step.label), "outcome": .string(entry.outcome),
            ]
        }
        return [
            "time": .string(now.date(atUptime: start).rfc3339), "cause": .string(fired), "steps": .array(rows),
            "omitted": .number(Double(omitted)), "result": .string(end ?? "still running"),
        ]
    }

    private func text(_ now: Moment) -> String {
        var rows = steps.map {
            [
                "  " + LocalTime.text(now.date(atUptime: $0.time), format: "%T"), "\($0.step.location)", $0.step.label,
                $0.outcome,
            ]
        }
        if omitted > 0 { rows.insert(["", "", "(\(omitted) more steps)", ""], at: Self.mostSteps / 2) }
        let heading = "\(LocalTime.text(now.date(atUptime: start)))  set off by \(fired)".printable
        return [heading, Listing.aligned(rows), "  \(end ?? "still running")".printable].filter { !$0.isEmpty }.joined(
            separator: "\n")
    }
}
