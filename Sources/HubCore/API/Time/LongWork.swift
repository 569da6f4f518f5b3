/// Does long work a few milliseconds at a time, with the hub's other work in between.
///
///     var lines: [String] = []
///     hub.longWork.forEach(of: hub.entities.all, about: "the list") { lines.append($0.label) } then: {
///         finish(.ok([:], display: lines.joined(separator: "\n")))
///     }
///
/// The first part is done at once. In virtual time, and before the hub runs, all of it is.
public final class LongWork {
    /// How long a part may go on. What it has set off is done after that, and may take several times as long.
    private static let share = Duration.milliseconds(3)

    /// The most work that may wait while messages are held. Urgent ones still come, and a flood of those would add to
    /// it for ever, so more is done at once.
    private static let mostHolding = 10

    private struct Job {
        let subject: String
        let cause: Cause
        let caller: Caller?
        let step: () -> Bool
    }

    private unowned let runtime: Hub
    /// The work that holds back the broker's messages, in its order.
    private var holding: [Job] = []
    private var isInHolding = false
    private var isHoldingDue = false

    /// Whether some work is holding back the broker's messages.
    var holdsMessages: Bool { !holding.isEmpty }

    init(_ runtime: Hub) { self.runtime = runtime }

    /// Calls `step` until it returns false. `subject` names the work in the log, if a part takes long.
    ///
    /// With `holdingMessages`, only urgent messages are read until the work is done, so that none overtakes it.
    public func repeating(about subject: String, holdingMessages: Bool = false, _ step: @escaping () -> Bool) {
        guard let loop = runtime.surroundings.loop, runtime.isRunning else {
            while step() {}
            return
        }
        let job = Job(subject: subject, cause: runtime.bus.cause, caller: runtime.caller, step: step)
        guard holdingMessages else { return goOn(with: job, on: loop) }
        holding.append(job)
        if holding.count == 1 || holding.count > Self.mostHolding { goOnHolding(on: loop) }
    }

    private func goOn(with job: Job, on loop: EventLoop) {
        guard !work(on: job, while: { loop.stretch < Self.share }) else { return }
        inLaterTurn(of: job, on: loop) { self.goOn(with: job, on: loop) }
    }

    private func goOnHolding(on loop: EventLoop) {
        guard !exchange(&isInHolding, with: true) else { return }
        func hasTime() -> Bool { holding.count > Self.mostHolding || loop.stretch < Self.share }
        while let job = holding.first, work(on: job, while: hasTime) {
            holding.removeFirst()
            guard hasTime() else { break }
        }
        isInHolding = false
        guard let next = holding.first, !exchange(&isHoldingDue, with: true) else { return }
        inLaterTurn(of: next, on: loop) { [self] in
            isHoldingDue = false
            goOnHolding(on: loop)
        }
    }

    /// Takes at least one step, and returns whether the job is done.
    private func work(on job: Job, while hasTime: () -> Bool) -> Bool {
        let outer = exchange(&runtime.bus.cause, with: job.cause)
        defer { runtime.bus.cause = outer }
        return Commands(runtime: runtime).acting(for: job.caller) {
            while job.step() { guard hasTime() else { return false } }
            return true
        }
    }

    private func inLaterTurn(of job: Job, on loop: EventLoop, _ work: @escaping () -> Void) {
        loop.later { [runtime] in
            loop.meter.work = .other(job.subject)
            runtime.turn(isOldNews: job.cause.isOldNews, work)
        }
    }

    /// Calls `handle` with each item, and then `finish`.
    public func forEach<Item>(
        of items: [Item], about subject: String, holdingMessages: Bool = false, _ handle: @escaping (Item) -> Void,
        then finish: @escaping () -> Void = {}
    ) {
        var rest = items.makeIterator()
        repeating(about: subject, holdingMessages: holdingMessages) {
            guard let item = rest.next() else {
                finish()
                return false
            }
            handle(item)
            return true
        }
    }

    /// Works out a value on a thread, and hands it back on the loop.
    public func compute<Value: Sendable>(
        _ work: @escaping @Sendable () -> Value, then finish: @escaping (Value) -> Void
    ) {
        guard let loop = runtime.surroundings.loop else { return finish(work()) }
        loop.worker.run(work) { [runtime] result in runtime.turn { finish((try? result.get()) ?? work()) } }
    }
}
