import FoundationEssentials
import HubCore
import Templates

/// The `for` of one trigger on one subject: it fires once something has stayed so for a time.
///
/// Where the hub loses sight of the subject, through a restart or an outage, the count goes on, and the first thing
/// that it learns afterwards decides.
final class ForClause {
    struct Saved: Codable, Equatable {
        var deadline: Deadline.Saved
        /// The value that must stay the same while the time counts.
        let reference: Value
        let detail: String
        let members: Variables
    }

    private let watch: Watch
    private let trigger: Trigger
    private let subject: String
    private let period: Dynamic?
    private var pending: (saved: Saved, deadline: Deadline)?
    private var provenance = Provenance.unknown
    private var isInDoubt = false
    private var isDue = false

    private var engine: Engine { watch.engine }
    private var key: String { "\(watch.key()).\(trigger.index).\(subject)" }
    var isFree: Bool { pending == nil || isInDoubt }
    var isCounting: Bool { pending != nil }
    var reference: Value? { pending?.saved.reference }

    init(_ period: Dynamic?, trigger: Trigger, subject: String, watch: Watch) {
        self.period = period
        self.trigger = trigger
        self.subject = subject
        self.watch = watch
        guard period != nil else { return }
        watch.onCancel(cancel)
        if !engine.unclaimedClauses.isEmpty, engine.unclaimedClauses.remove(key) != nil,
            let saved = engine.forClauses.rows[key]
        {
            count(saved)
            isInDoubt = true
        }
    }

    /// Starts the count once the trigger's own test has passed. Without a `for`, the trigger fires at once.
    func begin(_ detail: String, reference: Value = .null, members: @escaping () -> Variables) throws {
        let firing = Firing(trigger: trigger, detail: detail) { members().setting("for", to: .null) }
        guard let period else { return watch.fire(firing) }
        guard isFree else { return }
        cancel()
        let variables = watch.variables.merging(["trigger": firing.variable]) { $1 }
        let length = try Period.read(period.value(variables, in: engine.world))
        let deadline = Deadline(after: length, engine: engine)
        provenance = engine.hub.cause.provenance
        let all = members().setting("for", to: Value(length))
        count(
            Saved(
                deadline: deadline.saved, reference: reference, detail: "\(detail), for \(length.spoken)", members: all),
            deadline)
    }

    /// Tells the clause whether the subject still passes the test. `stillHolds` is nil while that cannot be known.
    func update(stillHolds: Bool?, isNews: Bool) {
        guard let saved = pending?.saved else { return }
        guard let stillHolds else {
            isInDoubt = true
            return
        }
        // A device that comes back by itself starts the count afresh, as in Home Assistant.
        guard stillHolds, !(isInDoubt && isNews) else { return cancel() }
        isInDoubt = false
        if isDue { count(saved) }
    }

    private func count(_ saved: Saved, _ fresh: Deadline? = nil) {
        let deadline = fresh ?? Deadline(saved.deadline, engine: engine)
        pending = (saved, deadline)
        isDue = false
        deadline.start(moved: save) { [self] isLongOverdue in
            guard !isInDoubt || isLongOverdue else {
                isDue = true
                return
            }
            cancel()
            guard !isLongOverdue else {
                return engine.hub.journal.record(
                    "automation", "A trigger was dropped as long overdue: \(saved.detail).", by: nil)
            }
            engine.hub.cause.provenance = provenance
            watch.fire(Firing(trigger: trigger, detail: saved.detail) { saved.members })
        }
        save()
    }

    private func save() {
        if let deadline = pending?.deadline { pending?.saved.deadline = deadline.saved }
        if watch.isStored { engine.forClauses.force(pending?.saved, as: key) }
    }

    func cancel() {
        guard let deadline = exchange(&pending, with: nil)?.deadline else { return }
        deadline.cancel()
        isInDoubt = false
        save()
    }
}
