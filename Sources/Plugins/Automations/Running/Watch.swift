import FoundationEssentials
import HubCore
import Templates

/// Triggers while they are armed: those of an automation that is on, or of a step that waits.
final class Watch {
    unowned let engine: Engine
    /// What templates in the triggers can see.
    let variables: Variables
    /// The prefix of the keys under which the triggers' `for` times are stored.
    let key: () -> String
    let fire: (Firing) -> Void
    let complain: (any Error) -> Void
    private(set) var isActive = true
    /// Where the watch's automation stands in the file. Automations that hear the same news do so in that order.
    var position: () -> Int = { .max }
    /// Each closure says whether a trigger's target now stands for other entities than the trigger listens to.
    var isOutdated: [() -> Bool] = []
    private var undo: [() -> Void] = []

    init(
        _ engine: Engine, variables: Variables = [:], key: @autoclosure @escaping () -> String = "",
        complain: @escaping (any Error) -> Void = { _ in }, fire: @escaping (Firing) -> Void = { _ in }
    ) {
        self.engine = engine
        self.variables = variables
        self.key = key
        self.complain = complain
        self.fire = fire
    }

    func onCancel(_ action: @escaping () -> Void) { undo.append(action) }

    func cancel() {
        isActive = false
        isOutdated = []
        for action in exchange(&undo, with: []) { action() }
    }

    /// Tells `handler` whether a template is true: now, and whenever something that it looked at has changed.
    func track(_ template: Dynamic, _ handler: @escaping (Result<Bool, any Error>, (Entity, Entity.Change)?) -> Void) {
        let reads = Reads(for: self)
        func look(after change: (Entity, Entity.Change)?) {
            let outcome = reads.note(during: {
                Result { try template.value(variables, in: engine.world).asFlag == true }
            })
            handler(outcome, change)
        }
        reads.onTime = { look(after: nil) }
        reads.onNewEntities = { [unowned engine] entities, listening in
            for entity in entities { engine.changes(of: entity).listen(for: listening) { look(after: (entity, $0)) } }
        }
        look(after: nil)
    }
}
