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

    let cause: String
    private let kind: String?
    let start: Duration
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
        // A step is noted as it begins, and its failure belongs on that line.
        if outcome.begins(with: "failed: "), let last = steps.last, last.outcome.isEmpty,
            "\(last.step.location)" == "\(step.location)", last.step.label == step.label
        {
            steps.removeLast()
        }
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

    /// How the run ended, with the step that ended it early, if one did.
    var account: String {
        guard let outcome = steps.last?.outcome, outcome.begins(with: "no: ") || outcome.begins(with: "failed: ") else {
            return end ?? "still running"
        }
        return end == "failed" ? outcome : "stopped early: \(outcome.trimmingPrefix("no: "))"
    }

    private var fired: String { kind.map { "the \($0) trigger: \(cause)" } ?? cause }

    func json(_ now: Moment) -> JSON {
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

    func text(_ now: Moment) -> String {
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
