import HubCore
import Templates

/// One template entity: it renders its templates, and shows the results.
final class TemplateEntity {
    /// The templates' results. One that has failed is null.
    private struct Rendered {
        var isAvailable = true
        var values: [String: Value] = [:]
        var scope: Scope
    }

    let entity: Entity
    private let kind: TemplateKind
    private unowned let engine: Engine
    private let config: Config
    private let isTriggered: Bool
    private let watch: Watch
    private let delay: HubTimer
    private let conversion: UnitConversion?
    private var commands: TemplateCommands?
    private var variables = Assignments()
    private var parts: [String: Dynamic] = [:]
    private var furtherParts: [(key: String, value: Dynamic)] = []
    private var fixedAttributes: [String: JSON] = [:]
    /// What the entity shows while it is available.
    private var shown = TemplateKind.Shown()
    private var lastValues: [String: Value]?
    private var isAvailable = true
    /// The state that the entity takes when its delay is over.
    private var coming: String?

    /// Whether a command counts at once, since no template tells what has come of it.
    private var isOptimistic = false
    /// Such an entity keeps its state across restarts, since nothing else would bring the state back.
    private var isKept: Bool { isTriggered || isOptimistic || parts["delay_on"] != nil || parts["delay_off"] != nil }

    init(_ kind: TemplateKind, _ config: Config, isTriggered: Bool, hub: Context) {
        self.kind = kind
        self.config = config
        self.isTriggered = isTriggered
        engine = Engine.shared(in: hub)
        delay = hub.timer()
        watch = Watch(engine)
        let name = config.optional("name", .text).flatMap { Template.isOne($0) ? nil : $0 }
        let uniqueID = config.optional("unique_id", .text)
        let wishes = [
            config.optional("default_entity_id", .text).flatMap(EntityID.init)?.name, name,
            uniqueID.map { "template_\($0)" },
        ]
        let slug = wishes.compactMap { $0?.abridged(to: 200).slug }.first { !$0.isEmpty }
        if slug == nil { config.fault("name", "it has no fixed name", fix: "Add one, or a default_entity_id") }
        entity = hub.declare(kind.domain, slug ?? "template", uniqueID: uniqueID.map { "template \($0)" })
        entity.title = name?.printable
        entity.deviceClass = config.optional("device_class", .name)
        entity.isHidden = config.value("hidden", .flag, default: false)
        let unit = Reader(hub).words(config, "unit_of_measurement")?.first.flatMap {
            $0.trimmed.isEmpty ? nil : $0.printable
        }
        let shownUnit = kind.domain == .sensor ? config.optional("shown_unit", .unit(like: unit)) : nil
        entity.unit = shownUnit ?? unit
        if kind.domain == .sensor { entity.precision = config.optional("precision", .precision) }
        conversion = shownUnit == unit ? nil : shownUnit.flatMap { UnitConversion(from: unit ?? "", to: $0) }
        fixedAttributes = kind.describe(entity, config)
        config.passOver("icon", "picture", "device_id")
        if !kind.stepKeys.isEmpty {
            commands = TemplateCommands(kind, of: entity, config, hub: hub) { [unowned self] in assume($0) }
            isOptimistic = config.optional("optimistic", .flag) ?? !(config.has("state") || config.has("position"))
        }
        engine.refreshers.add(entity) { [unowned self] in if !isTriggered { update([:]) } }
        hub.onClose { [self] in
            watch.cancel()
        }
    }

    func read(with reader: Reader, shared: Assignments) {
        variables = Assignments(members: shared.members + reader.assignments(config, "variables").members)
        commands?.sharedVariables = shared
        if kind.stepKeys.isEmpty { config.require("state", example: "\"{{ states('sensor.a') }}\"") }
        for key in ["availability"] + kind.templateKeys { parts[key] = reader.dynamic(config, key) }
        if entity.title == nil { parts["name"] = reader.dynamic(config, "name") }
        if let attributes = reader.dynamic(config, "attributes") {
            furtherParts = attributes.members
            if furtherParts.isEmpty { parts["attributes"] = attributes }
        }
        for key in ["delay_on", "delay_off", "auto_off"] where kind.domain == .binarySensor {
            parts[key] = reader.period(config, key)
        }
        let firstState = config.optional("first_state", .line)
        if isKept {
            shown.state = engine.templateStates.rows["\(entity.id)"] ?? firstState
            shown.attributes =
                engine.templateAttributes.rows["\(entity.id)"].flatMap { try? JSON(parsing: Array($0.utf8)).object }
                ?? [:]
            publish()
        }
        engine.whenStarting { [self] in
            if !isTriggered { follow() }
            if isTriggered || isOptimistic { entity.countFirstValueAsNews() }
        }
    }

    /// An entity may be rendered between the steps of a run that the page has made, and still sees every state.
    func update(_ given: Variables) { engine.world.hidingSecrets(false) { show(given) } }

    private func show(_ given: Variables) {
        var rendered = render(given)
        isAvailable = rendered.isAvailable
        if isAvailable || !isTriggered && parts["availability"] == nil {
            if let name = rendered.values["name"]?.string?.printable, exchange(&entity.title, with: name) != name {
                entity.showAgain()
            }
            var next = shown
            // What a command has made the entity show stays until a template gives something new.
            let isNew = exchange(&lastValues, with: rendered.values) != rendered.values
            if isNew || isTriggered || kind.stepKeys.isEmpty { kind.show(rendered.values, entity, &next) }
            if let conversion, let state = next.state, Double(state) != nil { next.state = conversion(state: state) }
            shown.attributes = next.attributes
            change(to: next.state, in: rendered.scope)
            // An attribute may be made from the entity's own new state. With triggers it sees the one before.
            if !isTriggered, shown.state != entity.state, !furtherParts.isEmpty {
                rendered.scope.variables["this"] = this(as: shown.state)
            }
            for (name, value) in furtherParts.map({ ($0.key, attempt($0.value, in: rendered.scope)?.json ?? .null) }) {
                shown.attributes[name] = value
            }
            shown.attributes.merge(rendered.values["attributes"]?.json.object ?? [:]) { $1 }
        }
        publish()
    }

    private func follow() {
        let reads = Reads(for: watch)
        func refresh() {
            reads.note { update([:]) }
            entity.isFromClock = reads.includesTime
        }
        let derivation = entity.derive(with: refresh)
        reads.onTime = refresh
        reads.onNewEntities = { entities, _ in derivation.follow(entities) }
        refresh()
    }

    private func this(as state: String?) -> Value {
        let own = engine.world.state(of: entity, entity.snapshot)
        return .state(
            EntityState(
                id: own.id, state: state ?? "unknown", attributes: own.attributes, changed: own.changed,
                updated: own.updated, provenance: own.provenance))
    }

    /// Each template fails by itself. Only a failure of the state's makes the entity unavailable, unless it has a template for that.
    private func render(_ given: Variables) -> Rendered {
        var rendered = Rendered(
            scope: Scope(world: engine.world, variables: given.setting("this", to: this(as: entity.state))))
        do {
            try engine.spendStep()
            try variables.assign(to: &rendered.scope.variables, in: engine.world)
        } catch {
            complain(error)
            rendered.isAvailable = false
            return rendered
        }
        if let availability = parts["availability"].flatMap({ attempt($0, in: rendered.scope) }) {
            rendered.isAvailable = availability.asFlag == true
        }
        for key in kind.templateKeys + ["name", "attributes"] {
            guard let part = parts[key] else { continue }
            let value = attempt(
                part, in: rendered.scope, asText: key == "name" || key == "state", isQuiet: !rendered.isAvailable)
            rendered.values[key] = value ?? .null
            if value == nil, key == "state", isTriggered || parts["availability"] == nil {
                rendered.isAvailable = false
            }
        }
        return rendered
    }

    private func attempt(_ part: Dynamic, in scope: Scope, asText: Bool = false, isQuiet: Bool = false) -> Value? {
        do {
            guard asText else { return try scope.value(of: part) }
            let text = try part.text(scope.variables, in: engine.world)
            guard text.utf8.count <= 255 else { throw Failure("a state has 255 bytes at most") }
            return text == "None" ? .null : .string(text)
        } catch {
            if !isQuiet, isAvailable || asText { complain(error) }
            return nil
        }
    }

    /// A failure at the start is not reported, since the template's sources have yet to report.
    private func complain(_ error: any Error) {
        if engine.isSettled { engine.hub.complain("\(entity.id) failed: \(error).") }
    }

    private func assume(_ order: TemplateKind.Order) {
        if isOptimistic {
            shown.state =
                kind.domain == .button
                ? engine.hub.now.date.stamp(after: entity.state) : order.outcome.state ?? shown.state
        }
        // An attribute that no template gives shows what was asked for.
        if isOptimistic || order.templateKey.map({ parts[$0] == nil }) == true {
            shown.attributes.merge(order.outcome.attributes) { $1 }
            if kind.domain == .light { shown.state = order.outcome.state }
        }
        publish()
    }

    private func publish() {
        entity.attributes = fixedAttributes.merging(isAvailable ? shown.attributes : [:]) { $1 }
        entity.state = isAvailable ? shown.state ?? "unknown" : "unavailable"
        commands?.toggle.note(entity.state)
        guard isKept else { return }
        let kept = isTriggered && !isAvailable ? nil : coming == "off" ? "off" : shown.state
        engine.templateStates.setSoon(kept, as: "\(entity.id)")
        engine.templateAttributes.setSoon(
            shown.attributes.isEmpty ? nil : JSON.object(shown.attributes).text, as: "\(entity.id)")
    }

    // MARK: Delays

    private func change(to state: String?, in scope: Scope) {
        guard state == nil || state != coming || period("delay_\(state ?? "")", in: scope) == nil else { return }
        guard let state, state != shown.state, let wait = period("delay_\(state)", in: scope) else {
            return settle(on: state, in: scope)
        }
        settle(on: state, after: wait, in: scope)
    }

    private func period(_ key: String, in scope: Scope) -> Duration? {
        guard let value = parts[key].flatMap({ attempt($0, in: scope) }) else { return nil }
        do { return try Period.read(value) } catch {
            complain(error)
            return nil
        }
    }

    private func settle(on state: String, after wait: Duration, in scope: Scope) {
        let name = entity.id.description
        if wait < Lineage.shortestRealWait, let circle = engine.hub.cause.circle(through: name) {
            return engine.hub.complain("\(name) was stopped: these set each other off without end: \(circle).")
        }
        coming = state
        delay.start(after: wait) { [self, cause = engine.hub.cause, lineage = Lineage(engine)] in
            lineage.carryOver(after: wait)
            engine.hub.cause.chain.append(name)
            engine.hub.cause.isDoubtful = cause.isDoubtful || cause.isOldNews
            settle(on: state, in: scope)
            publish()
        }
    }

    private func settle(on state: String?, in scope: Scope) {
        delay.cancel()
        coming = nil
        shown.state = state
        if state == "on", let wait = period("auto_off", in: scope) { settle(on: "off", after: wait, in: scope) }
    }
}
