import HubCore

public final class DoorbellPlugin: Plugin {
    public static let key = "doorbell"
    public static let help = Help(
        "A button at the door.",
        keys: ["button": "The topic on which it says anything.", "quiet": "Further presses this soon are one ring."])

    public init(_ config: Config, hub: Context) {
        let quiet = config.value("quiet", .duration(), default: .seconds(3))
        let bell = hub.declare(.event)
        bell.deviceClass = "doorbell"
        bell.eventTypes = ["ring"]
        let rings = hub.stored("rings", default: 0)
        var quietUntil = Duration.zero

        hub.subscribe(config.value("button", .topic)) { message in
            // A retained press is an old one.
            guard !message.isRetained, hub.now.uptime >= quietUntil else { return }
            quietUntil = hub.now.uptime + quiet
            rings.value += 1
            bell.fire("ring")
            bell.record("doorbell", "Someone rang at \(config.name): ring number \(rings.value).")
        }
    }
}
