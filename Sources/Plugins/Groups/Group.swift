import HubCore
import Services

/// The ways to name many entities at once.
public var groupPlugins: [any Plugin.Type] {
    [
        Group.self, DomainGroup<BinarySensors>.self, DomainGroup<Buttons>.self, DomainGroup<Covers>.self,
        DomainGroup<Fans>.self,
        DomainGroup<Lamps>.self, DomainGroup<Locks>.self, DomainGroup<Sensors>.self, DomainGroup<Switches>.self,
        DomainGroup<Valves>.self,
        MinMax.self, Areas.self, Labels.self,
    ]
}

/// Several entities as one. A command to it goes to each member, as if from the same sender.
final class Group: ReplaceablePlugin {
    static let key = "group"
    static let help = Help(
        "Several entities as one.",
        keys: [
            "name": "Its name on dashboards.", "entities": "Its members, which may be groups.",
            "all": "It is on only while all are, and not while any is.",
            "icon": Help.notUsed,
        ])

    static var extensions: [any Extension] {
        [
            DomainDescriptor(
                .group,
                "Several entities as one. Where all its members have other words for on and off, such as `home` or `open`, so has it.",
                actions: Action.switching, restStates: ["off", "not_home", "closed", "locked"])
        ]
    }

    init(_ config: Config, hub: Context) {
        let group = hub.declare(.group)
        let needsAll = config.value("all", .flag, default: false)
        config.require("entities", example: "[light.hall, light.porch]")
        let ids = config.entities("entities")
        config.declare(group.id, holding: ids, key: "entities")
        config.passOver("icon")
        (group.title, group.attributes) = (config.optional("name", .line), ["entity_id": .array(ids.map { "\($0)" })])
        hub.onceAllDeclared {
            let members = ids.compactMap(hub.entities.expect)
            func update() {
                let state = Self.state(of: hub.entities.expanding(group), direct: members, needsAll: needsAll)
                // As in Home Assistant, a group whose members are all lost is off. But it never says so of doors and locks.
                let rest = ["on": "off", "off": "off", "home": "not_home", "not_home": "not_home"][group.state]
                group.state =
                    ["unknown", "unavailable"].contains(state) && hub.isBrokerConnected ? rest ?? state : state
            }
            group.derive(with: update).follow(members)
            hub.onStart { hub.later(about: "\(group.id)", update) }
        }
        group.onAction {
            hub.commands.call("homeassistant.\($0.name)", data: ["entity_id": "\(group.id)"], from: $0.origin)
        }
    }

    private static func state(of leaves: [Entity], direct members: [Entity], needsAll: Bool) -> String {
        // A member that is neither on nor off, such as a thermometer, does not count.
        func counts(_ entity: Entity) -> Bool {
            !entity.domain.restStates.isEmpty || ["on", "off"].contains(entity.state)
        }
        let members = members.filter(counts)
        let known = members.filter(\.snapshot.isKnown)
        guard !known.isEmpty else {
            return members.allSatisfy { $0.state == "unavailable" } && !members.isEmpty ? "unavailable" : "unknown"
        }
        let vocabulary = leaves.filter(counts).map(\.domain.groupStates)
        let (on, off) =
            vocabulary.allSatisfy { $0 == vocabulary[0] } ? vocabulary.first ?? ("on", "off") : ("on", "off")
        func isOn(_ member: Entity) -> Bool {
            let active = member.domain.groupStates.active
            // Someone who is at work is not at rest, but not home either.
            let isPlace = member.domain.states.isEmpty && active != "on"
            return isPlace
                ? member.state == active : member.state != "off" && !member.domain.restStates.contains(member.state)
        }
        return (needsAll ? known.count == members.count && known.allSatisfy(isOn) : known.contains(where: isOn))
            ? on : off
    }
}
