import HubCore
import Templates

/// One pass through a routine's steps. It is stored while it waits, and only then.
final class Run {
    struct Saved: Codable, Equatable {
        let routine: String
        let fingerprint: String
        let actor: String
        let caller: Caller?
        let variables: Variables
        let triggerID: String?
        let isDoubtful: Bool
        /// The run's place in its steps, or nil while the run is queued.
        let strand: Strand.Saved?
        let provenance: Provenance?
    }

    let id: Int
    let routine: Routine
    let trace: Trace
    /// The automation for which this run acts, even if it is a script's run.
    let actor: String
    /// The caller who started the run by hand, whose rights limit its steps. A trigger's run has none.
    let caller: Caller?
    var scope: Scope
    var provenance = Provenance.unknown
    /// Whether a step has left something undone, and the run has gone on.
    private(set) var hasPassedOver = false
    /// What a script hands to the step that called it.
    var response: Value?
    /// Called when the run ends. A step that waits for this run sets it.
    var onEnd: () -> Void = {}
    private(set) var failure: (any Error)?
    private(set) var isOver = false
    private var isDoubtful: Bool
    private var strand: Strand?
    private var isStored = false
    private var isRestored = false
    /// What set the run off. It is kept for a run that starts only after standing in the queue.
    private let lineage: Lineage
    /// The routines that led to this run's latest work, ending with its own routine.
    private var chain: [String] = []

    var engine: Engine { routine.engine }
    var origin: Origin {
        .local(
            by: caller?.name ?? actor, via: "automation",
            reason: caller.map { "\($0.name) ran \(actor)" } ?? "\(actor) asked")
    }

    init(_ routine: Routine, scope: Scope, actor: String, caller: Caller?, trace: Trace, id: Int? = nil) {
        self.routine = routine
        self.scope = scope
        self.actor = actor
        self.caller = caller
        self.trace = trace
        self.id = id ?? routine.engine.newRunID()
        isDoubtful = routine.engine.hub.cause.isDoubtful
        lineage = Lineage(routine.engine)
    }

    convenience init(_ routine: Routine, saved: Saved, id: Int, trace: Trace) {
        let scope = Scope(world: routine.engine.world, variables: saved.variables, triggerID: saved.triggerID)
        self.init(routine, scope: scope, actor: saved.actor, caller: saved.caller, trace: trace, id: id)
        isDoubtful = saved.isDoubtful
        provenance = saved.provenance ?? .unknown
        isStored = true
        isRestored = true
        strand = saved.strand.map { Strand($0, run: self, parent: nil) }
    }

    func start() {
        guard strand == nil, !isOver else { return }
        let main = Strand(block: routine.blocks.count - 1, run: self, parent: nil)
        strand = main
        proceed(main.advance)
    }

    func startFromQueue() {
        let outer = engine.hub.cause
        if strand == nil { lineage.carryOver() }
        start()
        engine.hub.cause = outer
    }

    /// Takes up the waits of a run that was stored.
    func resume(among others: [Run]) {
        if strand == nil, routine.runs.first === self { return dropAsOverdue() }
        strand?.resume(among: others)
    }

    /// Does some of the run's work, with the run as the cause of whatever follows, and stores how far it got.
    func proceed(_ work: () -> Void) {
        let hub = engine.hub
        let outer = hub.cause
        isDoubtful = isDoubtful || outer.isDoubtful || outer.isOldNews
        // A run that goes on after its own short delay, or after a script that it called, adds no link to the chain.
        if chain.isEmpty || !outer.chain.starts(with: chain) { chain = outer.chain + [routine.name] }
        hub.cause = Cause(isDoubtful: isDoubtful, chain: chain)
        hub.cause.provenance = provenance
        engine.world.hidingSecrets(routine.isFromPage) { hub.commands.acting(for: caller, work) }
        hub.cause = outer
        if isStored || strand?.isWorthStoring == true { save() }
    }

    /// Notes, in the trace and the journal, what the current step has left undone.
    func passOver(_ problem: String) {
        hasPassedOver = true
        trace.amendLastStep(routine.concealing("passed over: \(problem)"))
        routine.report("passed over a step: \(problem)")
    }

    func save() {
        guard !isOver else { return }
        isStored = true
        let saved = Saved(
            routine: routine.name, fingerprint: routine.fingerprint, actor: actor, caller: caller,
            variables: scope.variables,
            triggerID: scope.triggerID, isDoubtful: isDoubtful, strand: strand?.saved, provenance: provenance)
        engine.runs.force(saved, as: "\(id)")
    }

    func finish(_ outcome: String, failure: (any Error)? = nil) {
        guard !exchange(&isOver, with: true) else { return }
        routine.end(trace, with: outcome)
        self.failure = failure
        exchange(&strand, with: nil)?.abandon()
        if isStored { engine.runs.force(nil, as: "\(id)") }
        routine.ended(self)
        exchange(&onEnd, with: {})()
    }

    func dropAsOverdue() {
        let reason = "its wait ended long before the hub was back"
        routine.entity.record("automation", "A run of \(routine.name) was dropped: \(reason).")
        // The runs that queued behind this one before the restart are just as stale.
        for run in routine.runs where run.isRestored && run.strand == nil && run !== self {
            run.finish("dropped with the run before it")
        }
        finish("dropped: \(reason)", failure: Failure(reason))
    }
}
