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
    /// The place, among its automation's triggers, of the one that is being armed.
    var triggerIndex = 0
    private(set) var isPart = false
    /// Whether the triggers' `for` times outlast a restart.
    var isStored = true
    /// Whether the triggers are those of a routine that the page has made.
    private(set) var hidesSecrets: Bool
    private var undo: [() -> Void] = []

    init(
        _ engine: Engine, variables: Variables = [:], key: @autoclosure @escaping () -> String = "",
        complain: @escaping (any Error) -> Void = { _ in }, fire: @escaping (Firing) -> Void = { _ in }
    ) {
        self.engine = engine
        hidesSecrets = engine.world.hidesSecrets
        self.variables = variables
        self.key = key
        self.complain = complain
        self.fire = fire
    }

    /// Makes a watch for some of another's triggers, which can be cancelled without the rest.
    convenience init(partOf whole: Watch, triggerIndex: Int) {
        self.init(
            whole.engine, variables: whole.variables, key: whole.key(), complain: whole.complain, fire: whole.fire)
        position = whole.position
        self.triggerIndex = triggerIndex
        isPart = true
        isStored = whole.isStored
        hidesSecrets = whole.hidesSecrets
    }

    func onCancel(_ action: @escaping () -> Void) { undo.append(action) }

    func cancel() {
        isActive = false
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
        reads.onTime = { [self] in engine.world.hidingSecrets(hidesSecrets) { look(after: nil) } }
        reads.onNewEntities = { [unowned engine] entities, listening in
            for entity in entities { engine.changes(of: entity).listen(for: listening) { look(after: (entity, $0)) } }
        }
        look(after: nil)
    }
}
