import HubCore

// The rules for the groups of each domain but sensors.

extension [Entity] {
    /// The whole-numbered mean of an attribute, among those that have it.
    fileprivate func mean(of attribute: String) -> JSON? {
        let numbers = compactMap { $0.attributes[attribute]?.number }
        return numbers.isEmpty ? nil : .number((numbers.reduce(0, +) / Double(numbers.count)).rounded(.down))
    }

    /// The first of `states` that a member has.
    fileprivate func foremost(of states: String...) -> String? {
        states.first { state in contains { $0.state == state } }
    }

    fileprivate func onOrOff(needsAll: Bool) -> String? {
        guard needsAll else { return foremost(of: "on", "off") }
        return allSatisfy(\.snapshot.isKnown) ? foremost(of: "off", "on") : nil
    }

    fileprivate func showMotion(in attributes: inout [String: JSON]) -> String? {
        for name in ["current_position", "current_tilt_position"] {
            // A group is not at 0 while one of its members is a little open.
            attributes[name] = mean(of: name).map {
                $0 == 0 && contains { $0.attributes[name]?.number ?? 0 > 0 } ? 1 : $0
            }
        }
        return foremost(of: "opening", "closing", "open", "closed")
    }
}

/// A group that is on while any member is, or with `all` while every one is.
protocol SwitchedRule: GroupRule {
    var needsAll: Bool { get }
    init(needsAll: Bool)
}

extension SwitchedRule {
    static var keys: [String: String] { ["all": "It is on only while all are, and not while any is."] }
    init(_ config: Config) { self.init(needsAll: config.value("all", .flag, default: false)) }
    func show(_ members: [Entity], on _: Entity, attributes _: inout [String: JSON]) -> String? {
        members.onOrOff(needsAll: needsAll)
    }
}

/// A group that has no keys of its own.
protocol PlainRule: GroupRule {
    init()
}

extension PlainRule {
    static var keys: [String: String] { [:] }
    init(_: Config) { self.init() }
}

struct BinarySensors: SwitchedRule {
    static let domain = "binary_sensor"
    let needsAll: Bool
}

struct Switches: SwitchedRule {
    static let domain = "switch"
    let needsAll: Bool
}

struct Lamps: SwitchedRule {
    static let domain = "light"
    let needsAll: Bool

    /// The group has the mean brightness of the lamps that are on, and the colour of the first of those that has one.
    func show(_ members: [Entity], on group: Entity, attributes: inout [String: JSON]) -> String? {
        let lit = members.filter { $0.state == "on" }
        let looks = (lit.first { $0.attributes["hs_color"] != nil } ?? lit.first)?.attributes ?? [:]
        attributes.merge(looks.filter { $0.key.contains("color") || $0.key == "effect" }) { $1 }
        for name in ["brightness", "brightness_255"] { attributes[name] = lit.mean(of: name) }
        attributes["min_color_temp_kelvin"] = members.compactMap { $0.attributes["min_color_temp_kelvin"]?.number }
            .min().map(JSON.number)
        attributes["max_color_temp_kelvin"] = members.compactMap { $0.attributes["max_color_temp_kelvin"]?.number }
            .max().map(JSON.number)
        let effects = Set(members.flatMap { $0.attributes["effect_list"]?.array?.compactMap(\.string) ?? [] })
        attributes["effect_list"] = effects.isEmpty ? nil : .array(effects.sorted().map(JSON.string))
        group.range = group.traits.contains("brightness") ? 0...100 : nil
        return members.onOrOff(needsAll: needsAll)
    }
}

struct Fans: PlainRule {
    static let domain = "fan"

    func show(_ members: [Entity], on group: Entity, attributes: inout [String: JSON]) -> String? {
        group.traits.remove("preset")
        attributes["percentage"] = members.mean(of: "percentage")
        for name in ["percentage_step", "oscillating", "direction"] {
            attributes[name] = members.lazy.compactMap { $0.attributes[name] }.first
        }
        return members.onOrOff(needsAll: false)
    }
}

struct Covers: PlainRule {
    static let domain = "cover"
    func show(_ members: [Entity], on _: Entity, attributes: inout [String: JSON]) -> String? {
        members.showMotion(in: &attributes)
    }
}

struct Valves: PlainRule {
    static let domain = "valve"
    func show(_ members: [Entity], on _: Entity, attributes: inout [String: JSON]) -> String? {
        members.showMotion(in: &attributes)
    }
}

struct Locks: PlainRule {
    static let domain = "lock"

    /// A group is locked only while every lock is known to be.
    func show(_ members: [Entity], on _: Entity, attributes _: inout [String: JSON]) -> String? {
        guard members.contains(where: \.snapshot.isKnown) else { return nil }
        return members.foremost(of: "jammed", "opening", "locking", "open", "unlocking")
            ?? (members.allSatisfy { $0.state == "locked" } ? "locked" : "unlocked")
    }
}

struct Buttons: PlainRule {
    static let domain = "button"
    func show(_: [Entity], on group: Entity, attributes _: inout [String: JSON]) -> String? {
        group.snapshot.isKnown ? group.state : nil
    }
}
