import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// Tests/Live has the web server, real deliveries, and a real Home Assistant.
struct DashboardTests {
    private func house(_ more: String, door: String = "pulse: 300ms") throws -> House {
        let house = try House(door: door, edits: ["arrival:": "\(more)\narrival:"])
        house.hub.advance(by: .seconds(30))
        return house
    }

    private func announced(_ hub: TestHub) -> [String: String] {
        Dictionary(hub.sent.filter { $0.topic.hasPrefix("homeassistant/") }.map { ($0.topic, $0.payload) }) { $1 }
    }

    @Test func discoveryOffersOnlyWhatTheBrokerMayDoAndHoldsNoSecret() throws {
        let all = announced(try house("home_assistant: {}", door: "trust_broker: [close]").hub)
        let door = try JSON(parsing: Array(try #require(all["homeassistant/cover/hubd_hub/cover-main/config"]).utf8))
        #expect(door.text.contains(#""payload_open":null"#) && !door.text.contains("payload_close"))
        #expect(
            all.filter { $0.value.contains("command_topic") }.keys.map { $0.topicLevels[3] }.sorted() == [
                "cover-main", "light-bench", "light-ceiling",
            ])
        #expect(!all.values.contains { $0.contains(House.master) || $0.contains("47.1") })
    }

    @Test func anEntityThatLeftIsWithdrawnUntilHomeAssistantHasHeard() throws {
        let hub = try TestHub("home_assistant: {}\ninput_boolean: {a: {}}", plugins: builtInPlugins)
        hub.cutPower()
        try hub.start(configuration: "home_assistant: {}")
        for _ in 1...2 { hub.receive("homeassistant/status", "online") }
        #expect(hub.sent.filter { $0.topic.contains("input_boolean-a") }.map(\.payload.isEmpty) == [false, true, true])
    }

    @Test func aTrackerSaysWhereSomeoneIsAndARetainedWordFiresNothing() throws {
        let hub = try TestHub(
            "people: {ada: {mqtt: {topic: ada, away: gone}}}\nnotify: {me: {ntfy: 'http://x', events: fence}}",
            plugins: builtInPlugins)
        var states: [String?] = []
        for (word, isRetained) in [("home", true), ("gone", true), ("unknown", false), ("HOME", false)] {
            hub.receive("ada", word, retained: isRetained)
            states.append(hub.state(of: "person.ada"))
        }
        #expect(states == ["home", "not_home", "unknown", "home"])
        #expect(hub.sent.filter { $0.topic == "hub/notify/me/sent" }.map(\.payload) == ["Ada arrived at home."])
    }

    @Test func aTagChecksInAndOutButNotByBeingAbsentAfterARestart() throws {
        let hub = try house("check_in: {tags: {theo: car}}").hub
        hub.receive("espresense/devices/\(House.tag)/garage", #"{"id":"x","distance":2}"#)
        hub.advance(by: .seconds(120))
        hub.cutPower()
        try hub.start()
        hub.advance(by: .seconds(120))
        #expect(hub.events("check_in").map { $0["action"] } == ["in", "out"])
    }

    @Test func theHouseholdHearsOfALockoutADoorLeftOpenAndOneThatDidNotClose() throws {
        let hub = try house("notify: {me: {ntfy: 'http://x'}}").hub
        for _ in 1...5 { hub.receive("hub-pin/main", "11111O=1") }
        hub.send("OPEN", to: EntityID(.cover, "main"))
        hub.receive("reed", "open")
        hub.advance(by: .seconds(700))
        let told = hub.sent.filter { $0.topic == "hub/notify/me/sent" }.map(\.payload)
        #expect(
            told.count == 3
                && zip(told, ["too many wrong PINs", "may not have closed", "may still be open"]).allSatisfy {
                    $0.contains($1)
                })
    }
}
