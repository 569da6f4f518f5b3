import HubCore

/// The lines that put a discovered garage door or gate under `garage:`. Each value is quoted, since a stranger wrote it.
enum GarageLines {
    private static let stateKeys =
        ["state_topic", "value_template"] + ["open", "opening", "closed", "closing", "stopped"].map { "state_\($0)" }
    private static let positionKeys = ["position_topic", "position_template", "position_closed", "position_open"]
    private static let availabilityWords = ["payload_available", "payload_not_available"]

    /// Returns the lines, or nil unless the item is a door that is not under `garage:` yet.
    static func text(for item: Inventory.Item, hub: Context) -> String? {
        if let lines = item.door?.hints.garageLines { return item.twinOf == nil ? lines : nil }
        guard let door = item.door, let orders = door["command_topic"].string, !hub.claims.isReserved(topic: orders),
            let id = item.givenID
        else { return nil }
        let head = "  \(id.name.prefix(40))_door:\n    relay:\n".replacing("_door_door:", with: "_door:")
        let root = String(orders.dropLast("/command/door".count))
        if orders == "\(root)/command/door", door["state_topic"] == "\(root)/status/door" {
            return "\(head)      ratgdo: {topic: \(quoted(.string(root)))}"
        }
        guard door["state_topic"] != .null || door["position_topic"] != .null else {
            return "  # \(id) reports no state. Give it a relay and a sensor, as docs/hardware.md shows."
        }
        guard door.members["payload_open"] != .null, door.members["payload_close"] != .null else {
            return
                "  # \(id) does not take both open and close. Give it a relay and a sensor, as docs/hardware.md shows."
        }
        let keys =
            ["command_topic", "payload_open", "payload_close"]
            + (door["state_topic"] == .null ? positionKeys : stateKeys)
        // A `null` says that nothing stops the door, where a key that is left out means STOP.
        let stop = door.members["payload_stop"].map { ["payload_stop: \(quoted($0))"] } ?? []
        let lines = members(keys, of: .object(door.members)) + stop + availability(of: door)
        return "\(head)      mqtt_cover:\n" + lines.map { "        \($0)" }.joined(separator: "\n")
    }

    private static func availability(of door: Component) -> [String] {
        guard let sources = door["availability"].array, !sources.isEmpty else {
            guard door["availability_topic"] != .null else { return [] }
            return members(
                ["availability_topic", "availability_template"] + availabilityWords, of: .object(door.members))
        }
        let entries = sources.map {
            "  - {\(members(["topic", "value_template"] + availabilityWords, of: $0).joined(separator: ", "))}"
        }
        // An announcement that leaves the mode out means `latest`, and the configuration then means `all`.
        return ["availability:"] + entries + [
            "availability_mode: \(quoted(.string(door["availability_mode"].string ?? "latest")))"
        ]
    }

    private static func members(_ keys: [String], of object: JSON) -> [String] {
        keys.filter { object[$0] != .null && object[$0] != "" }.map { "\($0): \(quoted(object[$0]))" }
    }

    /// Quotes a value. Templates print a flag as Python does, so an announced `true` becomes `True`.
    private static func quoted(_ value: JSON) -> String {
        (value.bool.map { JSON.string($0 ? "True" : "False") } ?? value).text.printable
    }
}
