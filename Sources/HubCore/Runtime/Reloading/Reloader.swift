/// Reloads the configuration: in place if it can, and otherwise by running the program anew in the same process.
///
/// The second way is for drivers, threads and sockets, of which it can leave none behind.
final class Reloader {
    /// The longest that a new start waits for the doors.
    static let patience = Duration.seconds(60)
    private static let staysInForce = "The running configuration stays in force."

    /// Whether the loop has been stopped for a new start.
    private(set) var isDue = false
    let trial: ReloadTrial
    let program: ReloadTrial.Program
    /// A hash of what people have written of the running configuration.
    private(set) lazy var writtenHash = firstDocument.written.contentHash()
    private let firstDocument: Document
    /// Whether the hub has started on its last configuration that loaded, in place of a faulty one.
    private let isOnStandIn: Bool
    private let hub: Hub
    private let loop: EventLoop
    private let timer: HubTimer
    private let generation: JSON
    /// When a new start stops waiting for the doors, or nil if none is waiting.
    private var deadline: Duration?
    private var isTrying = false
    /// The callbacks of those who have asked for a reload since the trial began, and so may mean a newer file.
    private var askers: [(Reply) -> Void] = []
    /// The saves that wait for the trial that is under way.
    private var waiting: [() -> Void] = []

    private var state: Reply {
        .ok([
            "generation": generation, "waiting": .bool(deadline != nil),
            "problems": .array(hub.currentVitals.sentences.map(JSON.string)),
        ])
    }

    init(_ running: Setup, hub: Hub, loop: EventLoop) {
        trial = ReloadTrial(of: running.path ?? "", replacing: running.settings)
        program = ReloadTrial.Program(command: running.command, plugins: running.plugins)
        firstDocument = running.document
        isOnStandIn = running.isStandIn
        self.hub = hub
        self.loop = loop
        timer = loop.timer()
        generation = .string("\(hub.now.uptime)")
        guard running.path != nil else { return }
        hub.editor = Editor(hub: hub, reloader: self, worker: loop.worker)
        loop.onHangUp = { [unowned self] in request(telling: logRefusal) }
        hub.controls.slowHandlers["reload"] = { [unowned self] _, finish in request(telling: finish) }
        hub.controls.add("reload state", name: nil) { [unowned self] _ in state }
    }

    /// Tells the household that the hub has started on its last configuration that loaded.
    func reportStandIn() {
        hub.turn {
            hub.vitals.problems["hub.file"] = LastConfiguration.problem
            hub.record("problem", "\(LastConfiguration.problem).", entity: nil, by: nil, details: ["needs_help": true])
        }
    }

    /// Calls `work` once no trial is under way. It must call ``apply(notingFaults:_:then:)``.
    func whenFree(_ work: @escaping () -> Void) {
        waiting.append(work)
        goOn()
    }

    /// Runs a trial on a thread, and puts in force what has passed it. With `notingFaults` the trial is of the files
    /// on disk, so that a fault is the hub's problem too.
    func apply(
        notingFaults: Bool, _ work: @escaping @Sendable () throws(Failure) -> Result<ReloadTrial.Passed, Reply>,
        then finish: @escaping (Reply) -> Void
    ) {
        isTrying = true
        loop.worker.run(work) { [self] outcome in
            loop.meter.work = .other("a reload")
            let reply = Reply(catching: {
                let result = try outcome.get()
                return notingFaults ? take(result) : take(try result.get())
            })
            hub.turn { finish(reply) }
            // Freeing a large document takes a while, so the doors get a turn before it.
            loop.later { withExtendedLifetime(outcome) {} }
            isTrying = false
            goOn()
        }
    }

    private func request(telling asker: @escaping (Reply) -> Void) {
        askers.append(asker)
        goOn()
    }

    private func goOn() {
        guard !isTrying else { return }
        guard !askers.isEmpty else { return waiting.isEmpty ? () : waiting.removeFirst()() }
        let served = exchange(&askers, with: [])
        apply(notingFaults: true) { [trial, program] () throws(Failure) in
            try trial.run(program)
        } then: { reply in
            for asker in served { asker(reply) }
        }
    }

    private func take(_ outcome: Result<ReloadTrial.Passed, Reply>) -> Reply {
        if case .success(let passed) = outcome, hub.store.writeFailure == nil {
            _ = take(passed)
            return state
        }
        deadline = nil
        timer.cancel()
        hub.vitals.problems["hub.file"] = isOnStandIn ? LastConfiguration.problem : nil
        guard case .failure(let refusal) = outcome else {
            let cause = hub.store.writeFailure?.description ?? ""
            return .refused("malformed", "The hub cannot write its data (\(cause)), so it would forget what it knows.")
        }
        if refusal.error == "malformed" {
            hub.vitals.problems["hub.file"] =
                LastConfiguration.exists(for: trial.path)
                ? LastConfiguration.problem
                : "The configuration on disk is faulty, so the hub would not start again after a crash or a power cut"
        }
        return .refused("malformed", "\(refusal.message ?? "")\n\(Self.staysInForce)")
    }

    private func take(_ passed: ReloadTrial.Passed) -> Reply {
        let wasWaiting = exchange(&deadline, with: nil)
        timer.cancel()
        hub.vitals.problems["hub.file"] = nil
        writtenHash = passed.writtenHash
        // A stand-in's files of macros may differ from those on disk, which a reload in place would not notice.
        if wasWaiting == nil, !isOnStandIn, hub.sections?.replace(with: passed.document) == true {
            hub.log.write("Reloaded the configuration.")
        } else {
            deadline = wasWaiting ?? hub.now.uptime + Self.patience
            // The new start waits a moment, so that the answer goes out first.
            timer.start(after: .milliseconds(20)) { [self] in startAfresh(hasWaited: false) }
        }
        var reply = passed.verdict.reply
        reply.details["waiting"] = .bool(deadline != nil)
        return reply
    }

    private func startAfresh(hasWaited: Bool) {
        if hub.now.uptime < deadline ?? .zero, let wait = hub.hooks.reloadWaits.first(where: { $0.isBusy() }) {
            hub.log.complain("The reload waits until \(wait.clause).")
            return timer.start(after: .milliseconds(250)) { [self] in startAfresh(hasWaited: true) }
        }
        // The file may have changed again meanwhile.
        guard !hasWaited, !isTrying else { return request(telling: logRefusal) }
        isDue = true
        loop.stop()
    }

    private func logRefusal(_ reply: Reply) {
        guard reply.error != nil else { return }
        for line in (reply.message ?? "").split(separator: "\n") where line != Self.staysInForce {
            hub.log.write(String(line))
        }
        hub.record(
            "setting", "The configuration was not reloaded, and the running one stays in force.", entity: nil, by: nil,
            details: [:])
    }
}
