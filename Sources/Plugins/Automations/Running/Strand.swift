import HubCore
import Templates

/// A place in the steps of a run. A run has one, and one more for each branch of a `parallel`.
final class Strand {
    struct Frame: Codable, Equatable {
        let block: Int
        /// The index of the step after the current one.
        var next = 0
        var loop: Loop?
    }

    struct Loop: Codable, Equatable {
        var index = 0
        var count: Int?
        var items: [Value]?

        var variable: Value {
            var members: Variables = ["first": .bool(index == 1), "index": .int(index)]
            members["last"] = count.map { .bool(index == $0) }
            members["item"] = items?.dropFirst(max(0, index - 1)).first
            return Value(members: members.sorted(by: \.key))
        }
    }

    struct Saved: Codable, Equatable {
        let frames: [Frame]
        let wait: Value?
        let deadline: Deadline.Saved?
        /// The id of the script's run that the strand waits for.
        let callee: Int?
        let branches: [Saved]
    }

    /// Ends the whole run, without being a failure.
    struct Stop: Error {
        let outcome: String
    }

    let run: Run
    var frames: [Frame]
    /// The variable `wait`, which each branch has for itself.
    var wait: Value?
    var isWaiting = false
    var deadline: Deadline?
    var watch: Watch?
    var callee: Run?
    var calleeID: Int?
    var job: Job?
    var branches: [Strand] = []
    /// The first error of a branch. It is thrown only once the other branches have finished.
    private var branchError: (any Error)?
    private let parent: Strand?

    var engine: Engine { run.engine }
    var step: Step? { frames.last.flatMap(step(in:)) }

    var scope: Scope {
        var scope = run.scope
        guard run.routine.usesVariables else { return scope }
        for strand in sequence(first: self, next: \.parent).reversed() {
            if let loop = strand.frames.last(where: { $0.loop != nil })?.loop {
                scope.variables["repeat"] = loop.variable
            }
            if let wait = strand.wait { scope.variables["wait"] = wait }
        }
        return scope
    }

    var saved: Saved {
        Saved(frames: frames, wait: wait, deadline: deadline?.saved, callee: calleeID, branches: branches.map(\.saved))
    }

    /// A wait of under a second is not stored: a restart takes longer, and the write would cost more than it saves.
    var isWorthStoring: Bool {
        branches.isEmpty
            ? isWaiting && deadline?.saved.seconds ?? 1 >= 1 : branches.contains(where: \.isWorthStoring)
    }

    init(block: Int, run: Run, parent: Strand?) {
        frames = [Frame(block: block)]
        self.run = run
        self.parent = parent
    }

    init(_ saved: Saved, run: Run, parent: Strand?) {
        frames = saved.frames
        self.run = run
        self.parent = parent
        wait = saved.wait
        calleeID = saved.callee
        isWaiting = true
        deadline = saved.deadline.map { Deadline($0, engine: run.engine) }
        branches = saved.branches.map { Strand($0, run: run, parent: self) }
    }

    func advance() { advance(after: {}) }

    /// Takes steps until one waits. `first` finishes the current step.
    func advance(after first: () throws -> Void) {
        do {
            try attempt(first)
            while !isWaiting, !run.isOver, !frames.isEmpty {
                try attempt(takeStep)
                if !isWaiting { engine.triggerQueue.runBetweenSteps() }
            }
            if frames.isEmpty { end(with: nil) }
        } catch {
            end(with: error)
        }
    }

    func abandon() {
        let script = callee
        stopWaiting()
        script?.finish("stopped with its caller")
        for branch in exchange(&branches, with: []) { branch.abandon() }
    }

    func note(_ outcome: String) {
        if let step {
            run.trace.add(step, run.routine.concealing(outcome), at: engine.hub.now.uptime)
        }
    }

    private func step(in frame: Frame) -> Step? {
        run.routine.blocks.dropFirst(frame.block).first?.dropFirst(max(0, frame.next - 1)).first
    }

    private func attempt(_ work: () throws -> Void) throws {
        do { try work() } catch let stop as Stop { throw stop } catch {
            note("failed: \(error)")
            guard error is Failure, let level = frames.lastIndex(where: { step(in: $0)?.goesOnAfterError == true })
            else {
                throw error
            }
            run.routine.report("went on after a step that failed: \(error)")
            frames.removeSubrange((level + 1)...)
        }
    }

    private func end(with error: (any Error)?) {
        guard !run.isOver else { return }
        guard let parent else {
            guard let error, !(error is Stop) else {
                return run.finish((error as? Stop)?.outcome ?? (run.hasPassedOver ? "partly done" : "done"))
            }
            if error is Engine.Runaway { run.routine.complain(error) } else { run.routine.report("failed: \(error)") }
            return run.finish("failed", failure: error)
        }
        parent.branches.removeAll { $0 === self }
        parent.branchError = parent.branchError ?? error
        if parent.branches.isEmpty, parent.isWaiting { parent.wake(parent.join) }
    }

    private func join() throws { if let error = exchange(&branchError, with: nil) { throw error } }

    private func takeStep() throws {
        try engine.spendStep()
        let top = frames.count - 1
        let steps = run.routine.blocks[frames[top].block]
        guard frames[top].next < steps.count else { return try leaveBlock() }
        let step = steps[frames[top].next]
        frames[top].next += 1
        guard try step.isEnabled.map({ try scope.value(of: $0).asFlag == true }) ?? true else {
            return note("disabled")
        }
        try take(step.kind)
    }

    private func take(_ kind: Step.Kind) throws {
        switch kind {
        case .call(let call):
            note("")
            let pending = try call.perform(in: scope, for: run)
            if let script = pending as? Run {
                try waitFor(script)
            } else if let job = pending as? Job {
                try waitFor(job)
            }
        case .event(let type, let data):
            note("")
            let value = try scope.value(of: data)
            engine.fire(event: type, data: value)
        case .assign(let assignments):
            note("")
            var variables = scope.variables
            try assignments.assign(to: &variables, in: engine.world)
            for name in assignments.names { run.scope.variables[name] = variables[name] }
        case .require(let condition):
            guard let objection = condition.objection(in: scope) else { return note("yes") }
            note("no: \(objection)")
            frames[frames.count - 1].next = .max
        case .choose(let options):
            for (number, option) in zip(1..., options) {
                let objection = option.condition.objection(in: scope)
                note("option \(number): \(objection.map { "no: \($0)" } ?? "taken")")
                if objection == nil { return frames.append(Frame(block: option.block)) }
            }
        case .loop(let repetition, let block):
            note("")
            frames.append(Frame(block: block, next: .max, loop: try loop(repetition)))
        case .parallel(let blocks):
            note("")
            branches = blocks.map { Strand(block: $0, run: run, parent: self) }
            for branch in branches { branch.advance() }
            isWaiting = !branches.isEmpty
            if !isWaiting { try join() }
        case .delay(let period): try beginWait(for: Period.read(scope.value(of: period)))
        case .wait(_, let timeout, _): try beginWait(for: timeout.map { try Period.read(scope.value(of: $0)) })
        case .stop(let reason, let isError, let response):
            note("")
            if isError { run.routine.complain(Failure(reason)) }
            run.response = response.flatMap { scope.variables[$0] }
            throw Stop(outcome: "stopped: \(reason)")
        }
    }

    private func loop(_ repetition: Step.Repetition) throws -> Loop {
        switch repetition {
        case .count(let count):
            let value = try scope.value(of: count)
            guard let number = value.asNumber.flatMap({ Int(exactly: $0.rounded(.towardZero)) }) else {
                throw Failure("the count \(value.text.abridged(to: 60)) is no number")
            }
            return Loop(count: number)
        case .each(let list):
            guard let items = try scope.value(of: list).list else { throw Failure("for_each is no list") }
            return Loop(count: items.count, items: items)
        case .while, .until: return Loop()
        }
    }

    private func leaveBlock() throws {
        let top = frames.count - 1
        guard let loop = frames[top].loop, case .loop(let repetition, _)? = step(in: frames[top - 1])?.kind else {
            return frames.removeLast(1)
        }
        var goesOn = loop.index < loop.count ?? .max
        if case .until(let condition) = repetition, loop.index > 0 { goesOn = (try? condition.judge(scope)) != nil }
        frames[top].loop?.index += 1
        frames[top].next = 0
        if case .while(let condition) = repetition { goesOn = condition.objection(in: scope) == nil }
        if !goesOn { frames.removeLast() }
    }
}
