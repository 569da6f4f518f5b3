import HubCore
import Templates

/// The steps under one key of a template entity or of its block.
final class TemplateSteps: Routine {
    /// Gets the variables of each run that has not failed.
    var onSuccess: (Variables) -> Void = { _ in }
    private let key: String

    init(under key: String, of entity: Entity, _ config: Config, hub: Context) {
        self.key = key
        super.init(stepsUnder: key, of: entity, config, hub: hub)
        engine.add(self)
    }

    override func read(with reader: Reader) {
        reader.usesVariables = true
        if !["action", "actions"].contains(key) { reader.commandedEntity = entity }
        _ = reader.block(config, key)
    }

    override func runsChanged() {}

    override func didFinish(_ run: Run) { if run.failure == nil { onSuccess(run.scope.variables) } }
}
