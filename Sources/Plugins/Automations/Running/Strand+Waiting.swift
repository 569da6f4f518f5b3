import HubCore
import Templates

// Delays, waits, and scripts that take their time.
extension Strand {
    func beginWait(for length: Duration?) throws {
        note(length.map { "up to \($0.written)" } ?? "")
        if case .wait(.template(let template), _, _)? = step?.kind, try scope.value(of: template).asFlag == true {
            wait = ["remaining": length.map { .float($0.seconds) } ?? .null, "completed": .bool(true)]
            return
        }
        guard length != .zero else { return try timeOut() }
        deadline = length.map { Deadline(after: $0, engine: engine) }
        listen()
    }

    func waitFor(_ script: Run) throws {
        guard !script.isOver else { return try takeResult(of: script) }
        (callee, calleeID, isWaiting) = (script, script.id, true)
        script.onEnd = { [self] in run.proceed { wake { try takeResult(of: script) } } }
    }

    func waitFor(_ job: Job) throws {
        guard let reply = job.reply else {
            self.job = job
            isWaiting = true
            job.onEnd = { [self, unowned job] in run.proceed { wake { try waitFor(job) } } }
            return
        }
        if reply.error != nil { throw Failure(String((reply.message ?? "").dropLast())) }
        if let remark = reply.message, reply.details.isEmpty, step?.label.hasPrefix("notify.") == true {
            run.passOver(String(remark.dropLast()))
        }
        if case .call(let call)? = step?.kind, let name = call.responseVariable {
            run.scope.variables[name] = Value(.object(reply.details))
        }
    }

    func resume(among runs: [Run]) {
        for branch in branches { branch.resume(among: runs) }
        guard branches.isEmpty else { return }
        if calleeID == nil, case .call? = step?.kind {
            run.routine.entity.record(
                "automation", "A run of \(run.routine.name) was dropped: the hub stopped during one of its commands.")
            return run.finish("dropped with its command")
        }
        guard let calleeID else { return listen() }
        guard let script = runs.first(where: { $0.id == calleeID && !$0.isOver }) else {
            run.routine.entity.record("automation", "A run of \(run.routine.name) was dropped with its script's.")
            return run.finish("dropped with its script's run")
        }
        try? waitFor(script)
    }

    func wake(_ rest: () throws -> Void) {
        stopWaiting()
        advance(after: rest)
    }

    func stopWaiting() {
        exchange(&deadline, with: nil)?.cancel()
        exchange(&watch, with: nil)?.cancel()
        exchange(&callee, with: nil)?.onEnd = {}
        exchange(&job, with: nil)?.onEnd = {}
        calleeID = nil
        isWaiting = false
    }

    private func listen() {
        isWaiting = true
        deadline?.start(moved: run.save) { [self] isLongOverdue in
            if isLongOverdue { run.dropAsOverdue() } else { run.proceed { wake(timeOut) } }
        }
        guard case .wait(let awaited, _, _)? = step?.kind else { return }
        let key = "\(run.id).\(frames[0].block)"
        let watch = Watch(engine, variables: scope.variables, key: key, complain: run.routine.complain) { [self] in
            complete(with: ["trigger": $0.variable], because: $0.detail)
        }
        self.watch = watch
        switch awaited {
        case .triggers(let triggers): for trigger in triggers { trigger.arm(watch) }
        case .template(let template):
            watch.track(template) { [self] holds, _ in
                guard (try? holds.get()) == true else { return }
                // The wait completes later, since a restored run can find its template true while other runs are still
                // being resumed.
                engine.hub.later(about: run.routine.name) {
                    if watch.isActive { self.complete(with: [:], because: "true") }
                }
            }
        }
    }

    private func complete(with members: Variables, because reason: String) {
        let remaining = deadline.map { Value.float($0.remaining.seconds) } ?? .null
        wait = Value(
            members: members.merging(["remaining": remaining, "completed": .bool(true)]) { $1 }.sorted(by: \.key))
        note("over: \(reason)")
        stopWaiting()
        isWaiting = true
        engine.triggerQueue.whenFree { [self] in if isWaiting { run.proceed { wake {} } } }
    }

    private func timeOut() throws {
        guard case .wait(let awaited, _, let goesOn)? = step?.kind else { return }
        var members: Variables = ["remaining": .float(0), "completed": .bool(false)]
        if case .triggers = awaited { members["trigger"] = .null }
        wait = Value(members: members.sorted(by: \.key))
        note("timed out")
        if !goesOn { throw Stop(outcome: "stopped: the wait timed out") }
    }

    private func takeResult(of script: Run) throws {
        if let failure = script.failure { throw failure }
        if case .call(let call)? = step?.kind, let name = call.responseVariable {
            run.scope.variables[name] = script.response ?? [:]
        }
    }
}
