import HubCore
import Templates

/// Runs a template entity's steps when it is commanded. They reach no door but the one that the entity declares.
final class TemplateCommands {
    let toggle = CoverToggle()
    var sharedVariables = Assignments()
    private let kind: TemplateKind
    private unowned let entity: Entity
    private let hub: Context
    private let steps: [String: TemplateSteps]
    private let assume: (TemplateKind.Order) -> Void

    init(
        _ kind: TemplateKind, of entity: Entity, _ config: Config, hub: Context,
        assume: @escaping (TemplateKind.Order) -> Void
    ) {
        self.kind = kind
        self.entity = entity
        self.hub = hub
        self.assume = assume
        let keys = kind.stepKeys.filter(config.has)
        steps = Dictionary(
            uniqueKeysWithValues: keys.map { ($0, TemplateSteps(under: $0, of: entity, config, hub: hub)) })
        for key in kind.requiredKeys {
            config.require(key, example: "[{action: switch.turn_on, target: {entity_id: switch.pump}}]")
        }
        entity.onAction(only: kind.actions(Set(keys))) { [unowned self] in obey($0) }
        guardDoors(config)
    }

    private func guardDoors(_ config: Config) {
        entity.affectedDoor = config.entities("door").first
        let isGarage = entity.id.domain == .cover && ["garage", "gate"].contains(entity.deviceClass)
        entity.isEntrance =
            entity.id.domain.word == "lock"
            || entity.id.domain == .cover && (isGarage || entity.deviceClass == "door" || entity.affectedDoor != nil)
        if isGarage, entity.affectedDoor == nil {
            config.fault("device_class", "a garage door or a gate needs the door rules", fix: "Put it under garage")
        }
        guard entity.reachesDoor(), !config.value("trust_broker", .flag, default: false) else {
            return
        }
        entity.limitBroker(
            to: entity.affectedDoor == nil ? ["lock"] : [],
            otherwise: .refused("not_allowed", "\(entity.id) takes that from the broker only with trust_broker: true."))
    }

    private func obey(_ given: Command) -> Reply {
        guard entity.state != "unavailable" else { return .refused("unavailable", "\(entity.id) is offline.") }
        var command = given
        if entity.id.domain == .cover, command.name == "toggle" {
            command.name = toggle.action(
                state: entity.state, position: entity.attributes["current_position"],
                canStop: steps["stop_cover"] != nil)
        }
        let engine = Engine.shared(in: hub)
        for order in kind.orders(command, Set(steps.keys)) {
            if order.isAssumedFirst { assume(order) }
            func variables() throws -> Variables {
                var all = order.variables
                try sharedVariables.assign(to: &all, in: engine.world, keepingGiven: true)
                return all
            }
            let run = hub.commands.acting(for: Caller(command.caller, actingAs: entity)) {
                steps[order.key]?.begin(Trace("a command", at: hub.now), given: variables, actor: command.origin.actor)
            }
            if let failure = run?.failure {
                return .refused("failed", run?.routine.concealing("\(entity.id) failed: \(failure).") ?? "")
            }
            if let run { engine.runsOfStep?.append(run) }
            if !order.isAssumedFirst { assume(order) }
        }
        return .ok
    }
}
