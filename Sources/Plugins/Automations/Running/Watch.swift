import FoundationEssentials
import HubCore
import Templates

/// Triggers while they are armed: those of an automation that is on, or of a step that waits.
final class Watch {
    unowned let engine: Engine
    /// What templates in the triggers can see.
    let variables: Variables
    /// The start of the keys under which its `for` times are stored.
    let key: () -> String
    let fire: (Firing) -> Void
    let complain: (any Error) -> Void
    private(set) var isActive = true
    private var undo: [() -> Void] = []

    init(
        _ engine: Engine, variables: Variables = [:], key: @autoclosure @escaping () -> String = "",
        complain: @escaping (any Error) -> Void = { _ in }, fire: @escaping (Firing) -> Void = { _ in }
    ) {
        (self.engine, self.variables, self.key, self.complain, self.fire) = (engine, variables, key, complain, fire)
    }

    func onCancel(_ action: @escaping () -> Void) { undo.append(action) }

    func cancel() {
        isActive = false
        for action in exchange(&undo, with: []) { action() }
    }

    /// Tells `handler` whether a template is true: now, and whenever something that it looked at has changed.
    func track(_ template: Dynamic, _ handler: @escaping (Result<Bool, any Error>, (Entity, Entity.Change)?) -> Void) {
        track(
            { [unowned self] in Result { try template.value(variables, in: engine.world).asFlag == true } },
            then: handler)
    }

    /// The same for any work with templates. `own` is an entity whose changes come of this, and so do not count.
    func track<Outcome>(
        _ work: @escaping () -> Outcome, except own: EntityID? = nil,
        then handler: @escaping (Outcome, (Entity, Entity.Change)?) -> Void
    ) {
        var (sources, known): (Watch?, World.Reads?) = (nil, nil)
        func look(after change: (Entity, Entity.Change)?) {
            var outcome: Outcome?
            let reads = engine.world.reads { outcome = work() }
            if exchange(&known, with: reads) != reads {
                let new = Watch(engine)
                exchange(&sources, with: new)?.cancel()
                for entity in reads.entities.sorted().compactMap({ EntityID($0).flatMap(engine.hub.entities.expect) })
                where entity.id != own {
                    engine.changes(of: entity).listen(for: new) { look(after: (entity, $0)) }
                }
                if reads.time { Schedule(for: new, isDaily: false, next: Date.nextMinute) { look(after: nil) } }
            }
            if let outcome { handler(outcome, change) }
        }
        onCancel { sources?.cancel() }
        look(after: nil)
    }
}

/// Those who listen for one entity, topic or event.
final class Channel<News> {
    private var listeners: [(watch: Watch, hear: (News) throws -> Void)] = []

    func listen(for watch: Watch, _ hear: @escaping (News) throws -> Void) {
        listeners.append((watch, hear))
        watch.onCancel { [self] in listeners.removeAll { $0.watch === watch } }
    }

    func tell(_ news: News) {
        for (watch, hear) in listeners where watch.isActive {
            do { try hear(news) } catch { watch.complain(error) }
        }
    }
}
