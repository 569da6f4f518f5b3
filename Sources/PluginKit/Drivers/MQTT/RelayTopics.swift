import HubCore

/// The further topics on which a relay takes orders, worked out from the order that the hub gives it.
///
/// A switch or an automation on one of them would move the door with no PIN and none of the door's rules.
struct RelayTopics {
    /// The last levels with which any Zigbee device can be switched.
    private static let zigbeeOrders = ["set", "state", "countdown", "command", "zclcommand", "write", "scene_recall"]

    private let own: [String]
    private let order: String
    private let payload: JSON

    init(_ order: OutputDialect.Order) {
        (own, self.order, payload) = (order.topic.topicLevels, order.payload, Self.json(order.payload))
    }

    /// Whether a message could switch the relay. Without `payload`, only topics other than the relay's own count.
    func isSwitched(on topic: String, by payload: String?) -> Bool {
        let levels = topic.topicLevels
        if isTasmotas(levels) { return true }
        return levels == own
            ? payload.map(isForTheRelay) ?? false : isShellys(levels) || isZigbee2MQTTs(levels, payload)
    }

    func isOwn(_ topic: String) -> Bool { topic.topicLevels == own }

    /// Whether the payload holds a word that moves a door. `open` does not count, since it also says that a relay's
    /// contact is off.
    static func movesDoor(_ payload: String) -> Bool {
        guard case .object(let members) = json(payload) else {
            return ["close", "stop", "toggle", "press", "query"].contains(payload.lowercased())
        }
        return members.contains { $0 == "trigger" || $1.string.map(movesDoor) == true }
    }

    private static func json(_ text: String) -> JSON { (try? JSON(parsing: Array(text.utf8))) ?? .null }

    /// A device may take the orders for all its outputs on one topic.
    private func isForTheRelay(_ other: String) -> Bool {
        guard case .object(let ours) = payload, case .object(let theirs) = Self.json(other) else {
            return other.lowercased() == order.lowercased() || Self.movesDoor(other)
                || own.suffix(2) == ["command", "door"] || payload.object != nil && own.last == "set"
        }
        guard own.last == "rpc" else { return own.contains("set") && ours.keys.contains(where: theirs.keys.contains) }
        return theirs["method"]?.string?.lowercased().hasPrefix("switch.") == true
            && theirs["params"]?["id"] == payload["params"]["id"]
    }

    /// Backlog, rules and events can all switch a Tasmota's relay, so only commands that surely cannot are let through.
    private func isTasmotas(_ levels: [String]) -> Bool {
        guard own.count >= 3, own[0] == "cmnd", let channel = Self.tasmotaChannel(own[own.count - 1]),
            levels.starts(with: own.dropLast()) || levels.starts(with: ["cmnd", "tasmotas"]), let command = levels.last
        else { return false }
        if let other = Self.tasmotaChannel(command) { return other == channel || other == 0 }
        return !["status", "state", "dimmer"].contains(command.lowercased())
    }

    /// Letter case does not matter, `POWER` is `POWER1`, and `POWER0` is all of them.
    private static func tasmotaChannel(_ command: String) -> Int? {
        guard command.lowercased().hasPrefix("power") else { return nil }
        return command.count == 5 ? 1 : Int(command.dropFirst(5))
    }

    private func isShellys(_ levels: [String]) -> Bool {
        if own.last == "rpc", let channel = payload["params"]["id"].number {
            return levels == own.dropLast() + ["command", "switch:\(JSON.number(channel).text)"]
        }
        return own.dropLast().last == "command" && own.last?.hasPrefix("switch:") == true
            && levels == own.dropLast(2) + ["rpc"]
    }

    /// `NAME/set`, `NAME/set/PROPERTY` and `NAME/ENDPOINT/set` lead to one device. Its other endpoints stay free.
    private func isZigbee2MQTTs(_ levels: [String], _ other: String?) -> Bool {
        guard let set = own.lastIndex(of: "set"), set > 0 else { return false }
        // The request `action` sends any frame to any device.
        if levels.first == own.first, levels.suffix(3).map({ $0.lowercased() }) == ["bridge", "request", "action"] {
            return true
        }
        // The level before `set` may be an endpoint.
        if levels == own[..<(set - 1)] + ["set", "state_\(own[set - 1])"] { return true }
        guard levels.starts(with: own[..<set]) else { return false }
        var properties = Array(own[(set + 1)...])
        if case .object(let members) = payload { properties += members.keys }
        let rest = Array(levels[set...])
        if rest.first == "set" { return (properties + Self.zigbeeOrders).contains(rest[rest.count - 1]) }
        guard rest.count > 1, rest[1] == "set" else { return false }
        // The hub cannot tell which endpoint a number stands for, and a member such as `state_l1` outranks the topic.
        let members = other.flatMap { Self.json($0).object }?.keys.map(\.self) ?? []
        return properties.contains("state_\(rest[0])") || rest[0] == "default" || Double(rest[0]) != nil
            || (members + rest[2...]).contains { $0 != "state" && properties.contains($0) }
    }
}
