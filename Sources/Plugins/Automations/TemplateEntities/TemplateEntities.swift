import HubCore
import Templates

/// Entities that are worked out from other entities, and that take steps when they are commanded.
public final class TemplateEntities: ReplaceablePlugin {
    public static let key = "template"
    public static let help = Help(
        "A list of blocks, as Home Assistant writes them: each with entities such as `sensor` or `switch`, and perhaps `triggers`."
    )
    public static let layout = Layout.list(alsoSpelt: "templates")

    public static func instances(in root: Config) -> [Config] { root.sections(root.spelling(key, "templates")) }

    public init(_ block: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let key = block.spelling("triggers", "trigger")
        let all = TemplateKind.all.flatMap { kind in
            block.sections(kind.domain.word).map { TemplateEntity(kind, $0, isTriggered: block.has(key), hub: hub) }
        }
        block.passOver("unique_id")
        let stepsKey = block.spelling("actions", "action")
        let steps = all.first.flatMap {
            block.has(stepsKey) ? TemplateSteps(under: stepsKey, of: $0.entity, block, hub: hub) : nil
        }
        steps?.onSuccess = { variables in for one in all { one.update(variables) } }
        if steps != nil { block.require(key, example: "[{trigger: time_pattern, hours: /1}]") }
        hub.onceAllDeclared {
            let reader = Reader(hub)
            let variables = reader.assignments(block, "variables")
            let triggers = reader.triggers(block, key)
            let conditions = reader.conditions(block, block.spelling("conditions", "condition"))
            for one in all { one.read(with: reader, shared: steps == nil ? variables : Assignments()) }
            guard block.has(key) else { return }
            let name = all.first?.entity.id.description ?? Self.key
            let watch = Watch(
                engine, key: name, complain: { hub.complain("\(name) failed: \($0).") },
                fire: { firing in
                    let given = ["trigger": firing.variable]
                    var scope = Scope(world: engine.world, variables: given, triggerID: firing.trigger.id)
                    try? variables.assign(to: &scope.variables, in: engine.world)
                    guard conditions.objection(in: scope) == nil else { return }
                    guard let steps else {
                        for entity in all { entity.update(given) }
                        return
                    }
                    steps.begin(
                        Trace(firing.detail, kind: firing.trigger.kind, at: hub.now), given: { given },
                        triggerID: firing.trigger.id)
                })
            hub.onClose(watch.cancel)
            engine.whenArming { for trigger in triggers { trigger.arm(watch) } }
        }
    }
}
