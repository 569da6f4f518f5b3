import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// Makes a sensor for each probe that says hello, and removes it when the probe says goodbye.
private final class Probes: Plugin {
    static let key = "probes"
    static let layout = Layout.single

    init(_ config: Config, hub: Context) {
        hub.entities.mayAddLater(in: [.sensor])
        hub.subscribe("hello") { message in
            guard let probe = hub.entities.add(EntityID(.sensor, message.text), uniqueID: "serial-\(message.text)")
            else {
                throw Failure("it cannot be added")
            }
            probe.device = Device(id: message.text, name: "Probe")
            probe.device?.area = "Cellar"
            probe.attributes["depth"] = 2
            hub.broker.subscribe("value", for: probe) { message in
                hub.log("\(probe.id) heard \(message.text)\(message.isRetained ? ", retained" : "")")
                probe.state = message.text
            }
        }
        hub.subscribe("goodbye") { hub.entities[EntityID(.sensor, $0.text)]?.remove() }
        hub.subscribe("json") { message in
            for _ in 1...2 { message.read { hub.log("parsed") } }
        }
        hub.subscribe("+") { if $0.topic == "json" { $0.read { hub.log("parsed") } } }
    }
}

@Suite struct ComingAndGoingTests {
    private static let configuration = """
        probes: {}
        home_assistant: {}
        automations:
          - triggers: {trigger: numeric_state, entity_id: sensor.a, above: 20}
            actions: {action: mqtt.publish, data: {topic: warm, payload: "{{ states('sensor.a') }}"}}
        """
    private let hub: TestHub

    init() throws { hub = try TestHub(Self.configuration, plugins: builtInPlugins + [Probes.self]) }

    private func payloads(_ topic: String) -> [String] { hub.sent.filter { $0.topic == topic }.map(\.payload) }
    private var heard: [String] { hub.log.filter { $0.contains(" heard ") } }

    @Test func anEntityIsPublishedOnceItIsSetUpAndClearedWhenItGoes() {
        hub.receive("hello", "a")
        hub.receive("value", "4")
        let entity = hub.virtual.entity(named: "sensor.a")?.json
        #expect(entity?["unique_id"] == "serial-a" && entity?["device"] == "Probe" && entity?["area"] == "Cellar")
        hub.receive("goodbye", "a")
        hub.receive("value", "5")
        #expect(hub.state(of: "sensor.a") == nil)
        #expect(heard == ["sensor.a heard 4"])
        #expect(payloads("hub/sensor/a/state") == ["unknown", "4", ""])
        #expect(payloads("hub/sensor/a/attributes") == [#"{"depth":2}"#, ""])
        #expect(payloads("homeassistant/sensor/hubd_hub/sensor-a/config").map(\.isEmpty) == [false, true])
    }

    @Test func theTopicsOfOneThatTheNextStartLacksAreCleared() throws {
        hub.receive("hello", "b")
        hub.advance(by: .seconds(5))
        hub.cutPower()
        try hub.start()
        #expect(payloads("hub/sensor/b/state") == ["unknown", ""])
    }

    @Test func aSecondListenerGetsTheLastMessageAsOldNewsAndTheFirstIsLeftAlone() {
        hub.receive("hello", "a")
        hub.receive("value", "4")
        hub.receive("hello", "b")
        hub.receive("goodbye", "a")
        hub.receive("value", "5")
        #expect(heard == ["sensor.a heard 4", "sensor.b heard 4, retained", "sensor.b heard 5"])
    }

    @Test func anAutomationWorksWheneverItsEntityIsThere() throws {
        let notes = try Setup(path: "hubd.yaml", text: Self.configuration, plugins: builtInPlugins + [Probes.self])
            .notes
        #expect(notes.contains { $0.description.contains("has not yet seen sensor.a") })
        for warm in ["25", "30"] {
            hub.receive("hello", "a")
            for value in ["10", warm] { hub.receive("value", value) }
            hub.receive("goodbye", "a")
        }
        #expect(payloads("warm") == ["25", "30"])
    }

    @Test(arguments: ["a", "a/b", "#", "Ä"]) func anIDThatIsTakenOrIsNoTopicLevelIsRefused(name: String) {
        hub.receive("hello", "a")
        hub.receive("hello", name)
        #expect(hub.log.contains { $0.contains("it cannot be added") })
    }

    @Test func aPayloadIsParsedOnceForAllSubscribers() {
        hub.receive("json", "{}")
        #expect(hub.log.count { $0 == "parsed" } == 1)
    }
}
