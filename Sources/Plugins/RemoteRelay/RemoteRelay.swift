import Drivers
import FoundationEssentials
import HubCore

/// The far end of a door's `hubd` device. The door's rules are the other hub's.
public final class RemoteRelay: Plugin {
    public static let key = "relay"
    public static let help = Help("A relay on one device, which this hub pulses for another hub's door.").adding(
        deviceHelp)
    public static var extensions: [any Extension] {
        let actions = [
            Action(
                "pulse", "Presses the button.", word: "PULSE",
                fields: [Field.text("length").required.bare, Field.text("time").required.bare]),
            Action("release", "Lets the button go.", word: "OFF"),
        ]
        let summary = "A relay that only another hub can pulse."
        return [DomainDescriptor(EntityID.Domain(word: key), summary, states: ["online"], actions: actions)]
    }

    /// An order older than this is refused. The other hub decided on a pulse for that moment, not for when a frozen
    /// broker or hub thaws.
    private static let freshness: TimeInterval = 2

    public init(_ config: Config, hub: Context) {
        let entity = hub.declare(EntityID.Domain(word: Self.key))
        let output = config.output(.relay(nil), hub: hub)
        // The relay moves a door, so a login that has only the relay's room may not pulse it.
        entity.affectedDoor = entity.id
        func show() { entity.state = output.isOnline ? "online" : "unavailable" }
        output.onChange = show
        hub.onStart(show)
        hub.claims.prioritize(topic: hub.topics.of(entity.id, "set"))
        var lastOrder: Date?
        entity.onAction { [unowned entity] command in
            let origin = command.origin
            if command.name == "release" {
                output.set(on: false)
                return .ok
            }
            // The door's rules are at the other hub, so nothing here may press its button.
            guard origin == .broker else {
                return .refused("not_allowed", "Only the door's own hub pulses this relay.")
            }
            guard let time = command["time"].string.flatMap(Date.init(rfc3339:)),
                let length = try? Format.pulse.parse(command["length"].string ?? "")
            else { return .refused("malformed", "Send OFF, or PULSE, its length and the time.") }
            guard abs(hub.now.date.timeIntervalSince(time)) <= Self.freshness, output.isOnline else {
                let cause =
                    output.isOnline ? "the order is over 2 s old, or the two hubs' clocks differ" : "it is offline"
                entity.record(
                    "door_problem", "Relay \(config.name) was not pulsed: \(cause).",
                    details: ["problem": "relay_offline"])
                return .refused("unavailable", "It was not pulsed: \(cause).")
            }
            guard exchange(&lastOrder, with: time) != time else { return .ok }
            hub.storage.commitAtOnce()
            output.pulse(for: length, to: .either)
            entity.record(
                "entrance", "Relay \(config.name) is pulsed.", by: origin.actor,
                details: ["action": "pulse", "via": .string(origin.via)])
            return .ok
        }
    }
}
