import ESPHomeAPI
import Glibc
import HubCore
import Signals
import Templates

/// What a device asks of the hub: to know its states, to fire events, and to call its actions.
final class Wishes {
    private struct Wish: Hashable {
        let entity: EntityID
        /// Empty for the state itself.
        let attribute: String
    }

    private static let mostWishes = 200
    private static let mostCallsPerSecond = 50
    private static let mostStepsPerSecond = 50_000

    private let node: Node
    private let hub: Context
    private let section: String
    private let allowedStates: [String]
    private let allowedActions: [String]
    /// The device's templates see no entity, since they could otherwise send out what it may not read.
    private let world: World
    /// What the device was last told for each wish that stands, by the entity.
    private var told: [EntityID: [Wish: String?]] = [:]
    private var second = (end: Duration.zero, calls: 0)

    init(_ node: Node, config: Config, hub: Context) {
        self.node = node
        self.hub = hub
        section = config.path
        allowedStates = config.list("allow_states", .line)
        allowedActions = config.list("allow_actions", .line)
        world = World(hub: hub, seesEntities: false)
    }

    func grant() {
        node.on(.wish, take)
        node.on(.call, carryOut)
        node.onChange.append { [self] in if node.session == nil { told = [:] } }
        guard !allowedStates.isEmpty else { return }
        hub.services.shared("esphome watchers", Watchers.init).all.append { [self] entity in
            for wish in told[entity.id]?.keys.sorted(by: \.attribute) ?? [] { tell(wish) }
        }
    }

    /// One observer of all entities for all devices. It exists only if some device may read a state.
    private final class Watchers {
        var all: [(Entity) -> Void] = []

        init(hub: Context) {
            hub.entities.observe { [self] entity, _ in for watch in all { watch(entity) } }
            hub.entities.onAdd { [self] entity in for watch in all { watch(entity) } }
        }
    }

    private static func allows(_ patterns: [String], _ name: String) -> Bool {
        patterns.contains { fnmatch($0, name, 0) == 0 }
    }

    // MARK: States

    private func take(_ request: Record) {
        guard let id = EntityID(request.text("entity").lowercased()), id.isWellFormed, isWithinRate() else { return }
        guard Self.allows(allowedStates, id.description) else {
            return hub.complain("\(section) would read \(id). To let it, add that to its allow_states.")
        }
        guard told.values.reduce(0, { $0 + $1.count }) < Self.mostWishes else {
            return hub.complain("\(section) would read over \(Self.mostWishes) states. The rest are left out.")
        }
        let wish = Wish(entity: id, attribute: request.text("attribute").abridged(to: 255))
        let stood = told[id]?[wish] != nil
        told[id, default: [:]][wish] = .some(nil)
        tell(wish)
        if request.flag("is_once"), !stood { told[id]?[wish] = nil }
        if told[id]?.isEmpty == true { told[id] = nil }
    }

    private func tell(_ wish: Wish) {
        guard let entity = hub.entities[wish.entity], let text = text(of: entity, attribute: wish.attribute),
            told[wish.entity]?.updateValue(text, forKey: wish) != text
        else { return }
        node.send(
            .wishAnswer, ["entity": "\(wish.entity)", "state": .string(text), "attribute": .string(wish.attribute)])
    }

    private func text(of entity: Entity, attribute: String) -> String? {
        guard !entity.isSecret(attribute: attribute.isEmpty ? nil : attribute) else { return nil }
        guard !attribute.isEmpty else { return entity.state }
        guard let value = world.state(of: entity, entity.snapshot).attributes[attribute] else { return nil }
        if case .bool(let flag) = value { return flag ? "on" : "off" }
        return value.text.abridged(to: 4000)
    }

    // MARK: Events and actions

    private func isWithinRate(cost: Int = 0) -> Bool {
        if hub.now.uptime >= second.end {
            second = (hub.now.uptime + .seconds(1), 0)
            world.steps = 0
        }
        second.calls += cost
        guard second.calls > Self.mostCallsPerSecond || world.steps > Self.mostStepsPerSecond else { return true }
        hub.complain(
            "\(section) makes over \(Self.mostCallsPerSecond) calls a second, or its templates are too slow. The rest are dropped."
        )
        return false
    }

    private func carryOut(_ call: Record) {
        let name = call.text("name").abridged(to: 200).printable
        let finish = { [self] (reply: Reply) in
            if reply.error != nil { hub.complain("\(section) called \(name) in vain: \(reply.message ?? "")") }
            guard call["call"] != 0 else { return }
            let answer: JSON =
                call.flag("wants_answer") ? .string(JSON.object(["response": .object(reply.details)]).text) : ""
            node.send(
                .callAnswer,
                [
                    "call": call["call"], "is_done": .bool(reply.error == nil), "error": JSON(reply.message),
                    "json": answer,
                ])
        }
        guard isWithinRate(cost: 1) else { return }
        do {
            let data = try data(of: call)
            if call.flag("is_event") { try fire(name, data) } else { try perform(name, data, call, then: finish) }
        } catch { finish(error as? Reply ?? .refused("failed", "Its template failed: \(error).")) }
    }

    private func data(of call: Record) throws -> [String: JSON] {
        func pairs(_ name: String) -> [String: String] {
            Dictionary(call.records(name).map { ($0.text("name"), $0.text("value")) }) { $1 }
        }
        let variables = pairs("variables").mapValues(Value.string)
        let rendered = try pairs("templates").mapValues { source -> JSON in
            world.steps += source.utf8.count
            guard world.steps <= Self.mostStepsPerSecond else { throw Failure("it is too much work") }
            return try Template(source).value(variables, in: world).json
        }
        return pairs("data").mapValues(JSON.string).with(rendered)
    }

    private func fire(_ type: String, _ data: [String: JSON]) throws(Reply) {
        guard type.hasPrefix("\(ESPHome.key).") else {
            throw .refused("malformed", "An event's name must begin with esphome.")
        }
        let device = node.contents?.deviceID ?? ""
        if type == "esphome.tag_scanned", let tag = data["tag_id"]?.scalarText {
            return hub.signals.emit(TagScanned(tagID: tag, deviceID: device), about: node.name)
        }
        hub.signals.emit(DeviceEvent(type: type, data: ["device_id": .string(device)].with(data)), about: node.name)
    }

    private func perform(
        _ action: String, _ data: [String: JSON], _ call: Record, then finish: @escaping (Reply) -> Void
    )
        throws(Reply)
    {
        guard Self.allows(allowedActions, action) else {
            throw .refused("not_allowed", "To let it, add that to its allow_actions.")
        }
        guard call["answer_template"] == "" else { throw .refused("malformed", "The hub takes no response_template.") }
        // The doubt also reaches the automations that the action sets off, which the caller's limit does not.
        let cause = hub.cause
        defer { hub.cause = cause }
        hub.cause.isDoubtful = true
        hub.commands.acting(for: Caller(barredFromDoors: section)) {
            hub.commands.call(action, data: data, from: .local(by: node.name, via: ESPHome.key), finish: finish)
        }
    }
}
