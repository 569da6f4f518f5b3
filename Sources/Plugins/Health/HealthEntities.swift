import HubCore

public final class HealthEntities: Plugin {
    public static let key = "health"
    public static let layout = Layout.single
    public static let help = Help(
        "The hub's own health, as entities.", keys: ["interval": "How often they are brought up to date."])

    public init(_ config: Config, hub: Context) {
        let interval = config.value("interval", .duration(from: .seconds(5)), default: .seconds(60))
        let broker = hub.declare(.binarySensor, "hub_broker")
        let problem = hub.declare(.binarySensor, "hub_problem")
        broker.deviceClass = "connectivity"
        problem.deviceClass = "problem"
        let uptime = hub.declare(.sensor, "hub_uptime")
        uptime.deviceClass = "duration"
        uptime.unit = "s"
        let counts = [("received", \Vitals.received), ("sent", \.sent), ("dropped", \.dropped)].map {
            (entity: hub.declare(.sensor, "hub_messages_\($0)"), count: $1)
        }
        let timer = hub.timer()
        func update() {
            let vitals = hub.status.vitals
            broker.state = hub.isBrokerConnected ? "on" : "off"
            uptime.state = "\(Int((hub.now.uptime - vitals.started).seconds))"
            for (entity, count) in counts { entity.state = "\(vitals[keyPath: count])" }
            problem.attributes = [
                "problems": .array(vitals.sentences.map(JSON.string)),
                "plugins": .object(
                    Dictionary(vitals.plugins.map { ($0, vitals.isWorking(plugin: $0) ? "ok" : "failing") }) { $1 }),
            ]
            problem.state = vitals.sentences.isEmpty ? "off" : "on"
            timer.start(after: interval, update)
        }
        // The first update waits until the other plugins have tried to start.
        hub.onStart { hub.afterCommit(update) }
        hub.onBrokerChange(update)
    }
}
