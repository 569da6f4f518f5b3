import HubCore
import Services

/// How the entities of one domain add up to one. Each follows that platform of Home Assistant's group integration.
protocol GroupRule {
    static var domain: String { get }
    /// The keys that it reads, with their meanings.
    static var keys: [String: String] { get }
    init(_ config: Config)
    /// Sets the group's state and attributes. At least one of the members is available.
    func show(_ members: [Entity], on group: Entity, attributes: inout [String: JSON]) -> String?
    /// Notes what is odd about the members, as far as the configuration shows it.
    func check(_ members: [Entity], _ config: Config)
}

extension GroupRule {
    func check(_: [Entity], _: Config) {}
}

/// The members of all groups of one domain, by the groups' ids.
private final class Memberships {
    var members: [EntityID: [Entity]] = [:]

    /// The members that are no groups, each once, however many of the inner groups hold it.
    func leaves(of group: Entity) -> [Entity] {
        var found: [Entity] = []
        var waiting = [group]
        var seen = Set([group.id])
        while let next = waiting.popLast() {
            if let inner = members[next.id] {
                waiting += inner.filter { seen.insert($0.id).inserted }.reversed()
            } else {
                found.append(next)
            }
        }
        return found
    }
}

/// Several entities of one domain as one more entity of that domain, such as a `light`.
final class DomainGroup<Rule: GroupRule>: ReplaceablePlugin {
    static var key: String { "\(Rule.domain)_group" }
    static var help: Help {
        let keys = [
            "entities": "Its members, which are of the same domain.",
            "device_class": "What it is.",
        ]
        return Help("Several entities as one `\(Rule.domain)`.", keys: keys.merging(Rule.keys) { $1 }).adding(
            Help.nameAndHidden)
    }

    private let hub: Context
    private let group: Entity
    private let rule: Rule
    private let toggle = CoverToggle()
    private let memberships: Memberships
    private var members: [Entity] = []

    init(_ config: Config, hub: Context) {
        self.hub = hub
        memberships = hub.services.shared("groups") { _ in Memberships() }
        group = hub.declare(.init(word: Rule.domain))
        group.title = config.optional("name", .line)
        group.deviceClass = config.optional("device_class", .name)
        group.isHidden = config.value("hidden", .flag, default: false)
        // The members' own openings and refusals are in the journal.
        group.journalsItself = true
        rule = Rule(config)
        config.require("entities", example: "[\(Rule.domain).hall, \(Rule.domain).porch]")
        let ids = config.entities("entities")
        let domains = [Rule.domain] + (Rule.domain == "sensor" ? ["number", "input_number"] : [])
        if let stray = ids.first(where: { !domains.contains($0.domain.word) }) {
            config.fault("entities", "\(stray) is no \(Rule.domain)", fix: "Remove it, or put them all under group")
        }
        config.declare(group.id, holding: ids, key: "entities")
        if !group.domain.actions.isEmpty { group.onAction { [unowned self] in obey($0) } }
        hub.onClose { [self] in memberships.members[group.id] = nil }
        hub.onceAllDeclared { [self] in
            members = ids.compactMap(hub.entities.expect)
            memberships.members[group.id] = members
            rule.check(members, config)
            group.derive(with: update).follow(members)
            hub.onStart { [self] in
                update()
                hub.later(about: "\(group.id)", update)
            }
        }
    }

    /// A group that holds a door is guarded as a door is: no room, label or `all` opens it.
    private func update() {
        let movesDoor = members.contains {
            $0.isPresent && ($0.affectedDoor != nil || $0.canLetIn && $0.id.domain == .cover)
        }
        group.affectedDoor = movesDoor ? group.id : nil
        group.isEntrance = group.affectedDoor != nil || members.contains { $0.isPresent && $0.canLetIn }
        group.traits = members.reduce([]) { $0.union($1.traits) }
        var attributes = ["entity_id": JSON.array(members.map { "\($0.id)" })]
        let isAvailable = members.contains { $0.state != "unavailable" }
        let state = isAvailable ? rule.show(members, on: group, attributes: &attributes) ?? "unknown" : "unavailable"
        group.attributes = attributes
        group.state = state
        toggle.note(state)
        if members.allSatisfy(\.snapshot.isKnown) { group.countFirstValueAsNews() }
    }

    /// Each member that can take the command gets it, as if from the same sender.
    private func obey(_ given: Command) -> Reply {
        guard group.state != "unavailable" else { return .refused("unavailable", "\(group.id) is offline.") }
        var command = Command(given.name, data: given.data, from: given.origin)
        // The brightness in per cent would count over the exact one.
        command.data["brightness_pct"] = nil
        if command.name == "toggle" {
            let canStop = members.contains { $0.actions.contains { $0.name == "stop_cover" } }
            command.name = toggle.action(
                state: group.state, position: group.attributes["current_position"], canStop: canStop)
        }
        if group.id.domain == .button { group.state = hub.now.date.stamp(after: group.state) }
        let refusals = memberships.leaves(of: group).filter { $0.actions.contains { $0.name == command.name } }.map {
            hub.commands.perform(command, on: $0)
        }
        return refusals.first { $0.error != nil && $0.error != "unavailable" } ?? .ok
    }
}
