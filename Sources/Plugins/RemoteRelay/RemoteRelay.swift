import Drivers
import FoundationEssentials
import HubCore

/// The far end of a door's `hubd` device. The door's rules are the other hub's.
public final class RemoteRelay: Plugin {
    public static let key = "relay"
    public static let help = Help("A relay on one device, which this hub pulses for another hub's door.").adding(
        deviceHelp)
    public static var extensions: [any Extension] {
        // It has no actions, so that no automation can press the button of a door whose rules are elsewhere.
        [DomainDescriptor(EntityID.Domain(word: key), "A relay that only another hub can pulse.", states: ["online"])]
    }

    /// The other hub decided on a pulse for that moment, not for when a frozen broker or hub thaws.
    private static let freshness: TimeInterval = 2

    public init(_ config: Config, hub: Context) {
        let (entity, output) = (hub.declare(EntityID.Domain(word: Self.key)), config.output(.relay(nil), hub: hub))
        // It moves a door, so a login that has only its room may not pulse it.
        entity.affectedDoor = entity.id
        func show() { entity.state = output.isOnline ? "online" : "unavailable" }
        output.onChange = show
        hub.onStart(show)
        hub.claims.prioritize(topic: hub.topics.of(entity.id, "set"))
        var lastOrder: Date?
        entity.onCommand { [unowned entity] command, origin in
            if command == "OFF" {
                output.set(on: false)
                return .ok
            }
            let words = command.split(separator: " ").map(String.init)
            guard words.count == 3, words[0] == "PULSE", let time = Date(rfc3339: words[2]),
                let length = try? Format.pulse.parse(words[1])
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
