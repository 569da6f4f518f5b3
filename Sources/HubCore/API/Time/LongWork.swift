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

    private unowned let runtime: Hub
    /// The work that holds back the broker's messages, in its order. The first is under way.
    private var holding: [() -> Void] = []

    /// Whether some work is holding back the broker's messages.
    public var holdsMessages: Bool { !holding.isEmpty }

    init(_ runtime: Hub) { self.runtime = runtime }

    /// Calls `step` until it returns false. `subject` names the work in the log, if a part takes long.
    ///
    /// With `holdingMessages`, only urgent messages are read until the work is done, so that none overtakes it.
    public func repeating(about subject: String, holdingMessages: Bool = false, _ step: @escaping () -> Bool) {
        guard let loop = runtime.surroundings.loop, runtime.isRunning else {
            while step() {}
            return
        }
        let cause = runtime.bus.cause
        let caller = runtime.caller
        func doPart() {
            while Commands(runtime: runtime).acting(for: caller, step) {
                if loop.stretch > Self.share { return loop.later(goOn) }
            }
            guard holdingMessages else { return }
            holding.removeFirst()
            holding.first.map(loop.later)
        }
        func goOn() {
            loop.meter.work = .other(subject)
            runtime.turn(isOldNews: cause.isOldNews) {
                runtime.bus.cause = cause
                doPart()
            }
        }
        if holdingMessages { holding.append(goOn) }
        if !holdingMessages || holding.count == 1 { doPart() }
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
