import Testing

@testable import HubCore
@testable import HubTesting

final class Doorbell: Plugin {
    static let key = "doorbell"

    init(_ config: Config, hub: Context) {
        let ringing = hub.declare(.binarySensor)
        let rings = hub.stored("rings", default: 0)
        let quiet = hub.timer()
        let length = config.value("length", .duration(), default: .seconds(3))
        ringing.state = "off"
        hub.subscribe(config.value("button", .topic)) { message in
            guard !message.isRetained else { return }
            rings.value += 1
            ringing.state = "on"
            ringing.record("doorbell", "Someone rang, for time number \(rings.value).")
            quiet.start(after: length) { ringing.state = "off" }
        }
    }
}

private final class Probe: Plugin {
    static let key = "probe"

    init(_ config: Config, hub: Context) {
        hub.claims.keepSecret(below: "hub-pin")
        hub.onStart { throw Failure("it has no parts") }
        hub.subscribe("#") { if $0.origin == .broker { hub.log("heard \($0.topic)") } }
        hub.subscribe("json/+") { _ = try $0.json() }
        hub.subscribe("echo") { _ in for _ in 1...4 { hub.publish("echo", "again") } }
        hub.subscribe("fan") { for _ in 0..<(Int($0.text) ?? 0) { hub.publish("$local/leaf", "") } }
        hub.subscribe("$local/leaf") { _ in }
        hub.subscribe("order") { _ in
            hub.publish("second", "")
            hub.log("first")
            for name in ["third", "fourth"] { hub.timer().start(after: .seconds(1)) { hub.log(name) } }
        }
        hub.subscribe("second") { _ in hub.log("second") }
        hub.subscribe("late") { _ in hub.watch(EntityID(.binarySensor, "front")) { hub.log("front is \($0)") } }
    }
}

@Suite struct BusTests {
    private let hub: TestHub

    init() throws {
        hub = try TestHub("doorbell: {front: {button: porch}}\nprobe: {a: {}}", plugins: [Probe.self, Doorbell.self])
    }

    private var dropped: [String] { hub.log.filter { $0.hasPrefix("Dropped") } }

    @Test func aSmallPluginHasStateEventsTimersAndStorage() throws {
        hub.receive("porch", "pressed", retained: true)
        hub.receive("porch", "pressed")
        #expect(hub.state(of: "binary_sensor.front") == "on")
        hub.advance(by: .seconds(3))
        #expect(
            hub.sent.last
                == TestHub.Sent(
                    time: .seconds(3), topic: "hub/binary_sensor/front/state", payload: "off", isRetained: true))
        hub.cutPower()
        try hub.start()
        hub.receive("porch", "pressed")
        #expect(
            hub.events("doorbell").last == [
                "entity": "binary_sensor.front", "reason": "Someone rang, for time number 2.",
                "time": "2026-03-02T16:00:03.000Z",
            ])
    }

    @Test func aPluginThatFailsToStartIsNamedAndTheRestCarryOn() {
        #expect(hub.log.first == "probe.a could not start: it has no parts. The rest carries on.")
        #expect(hub.state(of: "binary_sensor.front") == "off")
    }

    @Test func messagesFollowTheirHandlerAndTimersKeepTheirOrder() {
        hub.receive("order", "")
        hub.advance(by: .seconds(1))
        #expect(hub.log.filter { !$0.hasPrefix("heard") }.suffix(4) == ["first", "second", "third", "fourth"])
    }

    @Test func aLateSubscriberGetsTheRetainedValue() {
        hub.receive("late", "")
        #expect(hub.log.last == "front is off")
    }

    @Test func anEndlessCascadeIsCutOff() {
        hub.receive("echo", "")
        #expect(dropped.first == "Dropped a message on echo: plugins keep answering each other in a loop.")
    }

    @Test func soIsOneThatIsOnlyWide() {
        // The event itself counts, once for each of its two subscriptions.
        hub.receive("fan", "\(Limit.cascadeSize - 2)")
        #expect(dropped.isEmpty)
        hub.receive("fan", "\(Limit.cascadeSize - 1)")
        #expect(dropped.count == 1)
    }

    @Test func onlyStatesAreSentAfterAnOutage() {
        hub.setBroker(up: false)
        hub.send("ON", to: EntityID(.light, "none"))
        let before = hub.sent.count
        hub.setBroker(up: true)
        #expect(hub.sent[before...].map(\.topic) == ["hub/binary_sensor/front/state", "hub/status"])
    }

    @Test(arguments: ["hub/cover/main/state", "hub/events/door", "hub/status", "$local/x", "hub-pin/main"])
    func aWideFilterHearsNeitherForgeriesNorPins(topic: String) {
        hub.receive(topic, "x")
        hub.receive("elsewhere", "x")
        #expect(hub.log.filter { $0.hasPrefix("heard") } == ["heard elsewhere"])
    }

    @Test func everyCommandGetsAnAnswer() {
        #expect(hub.send("ON", to: EntityID(.light, "none"))?.error == "no_such_entity")
        #expect(hub.send("ON", to: EntityID(.binarySensor, "front"))?.error == "malformed")
    }

    @Test(arguments: [
        ("{nope", "it is not valid JSON"), ("{} {}", "it is not valid JSON"),
        (String(repeating: "[", count: 40) + String(repeating: "]", count: 40), "it is nested more than 32 deep"),
        (String(repeating: "[", count: 60_000), "it is nested more than 32 deep"),
        (String(repeating: " ", count: 65_536) + "1", "it is over 64 KiB"),
    ])
    func aBadPayloadGetsOneLineAMinute(payload: String, reason: String) {
        for _ in 1...3 { hub.receive("json/a", payload) }
        #expect(dropped == ["Dropped a message on json/a: \(reason)."])
        hub.advance(by: .seconds(60))
        hub.receive("json/a", payload)
        #expect(dropped.count == 2)
    }

    @Test func aFloodOfTopicsCannotFillOrForgeTheLog() {
        for number in 1...100 { hub.receive("json/\u{1B}[2J\n\(number)", "?") }
        #expect(dropped.count == Limit.complaintsPerMinute)
        #expect(dropped.first == "Dropped a message on json/?[2J 1: it is not valid JSON.")
    }
}
