import HubCore
import Templates

/// Sensors and binary sensors that are worked out from other entities.
public final class TemplateEntities: ReplaceablePlugin {
    public static let key = "template"
    public static let help = Help(
        "A list of blocks, as Home Assistant writes them: each with `sensor` or `binary_sensor`, and perhaps `triggers`."
    )
    public static let layout = Layout.list(alsoSpelt: "templates")

    public static func instances(in root: Config) -> [Config] { root.sections(root.spelling(key, "templates")) }

    public init(_ block: Config, hub: Context) {
        let engine = Engine.shared(in: hub)
        let all = [EntityID.Domain.sensor, .binarySensor].flatMap { domain in
            block.sections(domain.word).map { TemplateEntity(domain, $0, hub: hub) }
        }
        _ = block.raw("unique_id")
        hub.onceAllDeclared {
            let reader = Reader(hub)
            let key = block.spelling("triggers", "trigger")
            let variables = reader.assignments(block, "variables")
            let triggers = reader.triggers(block, key)
            let conditions = reader.conditions(block, block.spelling("conditions", "condition"))
            for one in all { one.read(with: reader, shared: variables, isTriggered: block.has(key)) }
            guard block.has(key) else { return }
            let name = all.first?.entity.id.description ?? Self.key
            let watch = Watch(
                engine, key: name, complain: { hub.complain("\(name) failed: \($0).") },
                fire: { firing in
                    let given = ["trigger": firing.variable]
                    guard
                        conditions.objection(
                            in: Scope(world: engine.world, variables: given, triggerID: firing.trigger.id)) == nil
                    else { return }
                    for one in all { one.update(given) }
                })
            hub.onClose(watch.cancel)
            engine.whenArming { for trigger in triggers { trigger.arm(watch) } }
        }
    }
}

private final class TemplateEntity {
    private typealias Reading = (state: String, attributes: [String: JSON])

    let entity: Entity
    private unowned let engine: Engine
    private let config: Config
    private let delay: HubTimer
    private let watch: Watch
    private var variables = Assignments()
    private var parts: [String: Dynamic] = [:]
    /// The state that the entity takes when its delay is over.
    private var coming: String?
    /// An entity that has triggers keeps its state across restarts, since nothing else would bring the state back.
    private var isTriggered = false

    init(_ domain: EntityID.Domain, _ config: Config, hub: Context) {
        self.config = config
        engine = Engine.shared(in: hub)
        delay = hub.timer()
        watch = Watch(engine)
        let name = config.optional("name", .text).flatMap { Template.isOne($0) ? nil : $0 }
        let wishes = [
            config.optional("default_entity_id", .text).flatMap(EntityID.init)?.name, name,
            config.optional("unique_id", .text).map { "template_\($0)" },
        ]
        let slug = wishes.compactMap { $0?.abridged(to: 200).slug }.first { !$0.isEmpty }
        if slug == nil { config.fault("name", "it has no fixed name", fix: "Add one, or a default_entity_id") }
        entity = hub.declare(
            domain, slug ?? "template", uniqueID: config.optional("unique_id", .text).map { "template \($0)" })
        entity.title = name?.printable
        entity.unit = Reader(hub).words(config, "unit_of_measurement")?.first.flatMap {
            $0.trimmed.isEmpty ? nil : $0.printable
        }
        entity.deviceClass = config.optional("device_class", .name)
        for unused in ["icon", "picture", "state_class", "device_id"] { _ = config.raw(unused) }
        engine.refreshers[entity.id] = { [unowned self] in if !isTriggered { update([:]) } }
        hub.onClose { [self] in
            watch.cancel()
            engine.refreshers[entity.id] = nil
        }
    }

    func read(with reader: Reader, shared: Assignments, isTriggered: Bool) {
        variables = Assignments(members: shared.members + reader.assignments(config, "variables").members)
        config.require("state", example: "\"{{ states('sensor.a') }}\"")
        for key in ["state", "availability", "attributes"] { parts[key] = reader.dynamic(config, key) }
        for key in ["delay_on", "delay_off", "auto_off"] where entity.id.domain == .binarySensor {
            parts[key] = reader.period(config, key)
        }
        guard isTriggered else {
            return engine.whenStarting { [self] in follow() }
        }
        self.isTriggered = true
        entity.state = engine.templateStates.rows["\(entity.id)"] ?? "unknown"
    }

    func update(_ given: Variables) { show(reading(given)) }

    private func follow() {
        let reads = Reads(for: watch)
        func refresh() { show(reads.note { reading([:]) }) }
        let derivation = entity.derive(with: refresh)
        reads.onTime = refresh
        reads.onNewEntities = { entities, _ in derivation.follow(entities) }
        refresh()
    }

    private func reading(_ given: Variables) -> Reading {
        do {
            try engine.spendStep()
            var scope = Scope(
                world: engine.world,
                variables: given.merging(["this": .state(engine.world.state(of: entity, entity.snapshot))]) { $1 })
            try variables.assign(to: &scope.variables, in: engine.world)
            guard try parts["availability"].map(scope.value).map({ $0.asFlag == true }) != false else {
                return ("unavailable", entity.attributes)
            }
            let text = try parts["state"]?.text(scope.variables, in: engine.world) ?? ""
            guard text.utf8.count <= 255 else { throw Failure("a state has 255 bytes at most") }
            let state =
                text == "None"
                ? "unknown"
                : entity.id.domain == .sensor ? text.printableLines : Value(reading: text).asFlag == true ? "on" : "off"
            return (state, try parts["attributes"].map(scope.value)?.json.object ?? [:])
        } catch {
            // A failure at the start is not reported, since the template's sources have yet to report.
            if engine.isSettled { engine.hub.complain("\(entity.id) failed: \(error).") }
            return ("unavailable", entity.attributes)
        }
    }

    private func show(_ reading: Reading) {
        entity.attributes = reading.attributes
        guard reading.state != coming || reading.state == entity.state else { return }
        guard reading.state != entity.state, let wait = period("delay_\(reading.state)") else {
            return settle(on: reading.state)
        }
        settle(on: reading.state, after: wait)
    }

    private func period(_ key: String) -> Duration? {
        parts[key].flatMap { try? Period.read($0.value([:], in: engine.world)) }
    }

    private func settle(on state: String, after wait: Duration) {
        let name = entity.id.description
        if wait < Lineage.shortestRealWait, let circle = engine.hub.cause.circle(through: name) {
            return engine.hub.complain("\(name) was stopped: these set each other off without end: \(circle).")
        }
        coming = state
        delay.start(after: wait) { [self, cause = engine.hub.cause, lineage = Lineage(engine)] in
            lineage.carryOver(after: wait)
            engine.hub.cause.chain.append(name)
            engine.hub.cause.isDoubtful = cause.isDoubtful || cause.isOldNews
            settle(on: state)
        }
    }

    private func settle(on state: String) {
        delay.cancel()
        coming = nil
        entity.state = state
        let wait = state == "on" ? period("auto_off") : nil
        if isTriggered { engine.templateStates.setSoon(wait == nil ? state : "off", as: "\(entity.id)") }
        if let wait { settle(on: "off", after: wait) }
    }
}
