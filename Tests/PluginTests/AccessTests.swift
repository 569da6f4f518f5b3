import HubCore
import Testing

@Suite("Who may command a door") struct AccessTests {
    @Test(arguments: ["04726O=1", "04726O=1\n", "04726O=1\r\n", #"{"pin":"04726","command":"open"}"#])
    func theMasterPinOpens(message: String) throws {
        let house = try House()
        #expect(house.at(100).pin(message) == ["ok": true])
        #expect(house.pulses == [100])
        #expect(house.hub.events("door").compactMap { $0["by"].string }.first == "master")
        #expect(!(house.hub.sent.map(\.payload) + house.hub.log).contains { $0.contains(House.master) })
    }

    @Test(arguments: [
        ("4726O=1", "malformed"), ("047260=1", "malformed"), ("04726O=2", "malformed"), ("04726O=1\n\n", "malformed"),
        (#"{"pin":4726,"command":"OPEN"}"#, "malformed"), (#"{"pin":"04726","command":"FLY"}"#, "malformed"),
        ("٠٤٧٢٦O=1", "malformed"), ("04727O=1", "wrong_pin"), ("047260O=1", "wrong_pin"),
    ])
    func anythingElseIsRefusedByName(message: String, error: String) throws {
        let house = try House()
        #expect(house.at(100).pin(message)["error"].string == error)
        #expect(house.pulses == [])
    }

    @Test func theBrokerMayDoOnlyWhatItIsTrustedWith() throws {
        let house = try House(door: "trust_broker: [close, hold]")
        for (topic, word) in [("cover/main", "OPEN"), ("cover/main", "TOGGLE"), ("number/main_auto_close", "0")] {
            #expect(house.ask("hub/\(topic)/set", word)["error"] == "pin_required")
        }
        house.at(50).send("reed", "open")
        #expect(house.ask("hub/switch/main_hold/set", "on") == ["ok": true])
        #expect(house.at(100).ask("hub/cover/main/set", " close\n") == ["ok": true])
        #expect(house.at(110).pulses == [105])
    }

    @Test(arguments: [("hub-pin/main", "04726O=1"), ("hub/cover/main/set", "OPEN")])
    func aRetainedCommandIsClearedAndNeverObeyed(topic: String, payload: String) throws {
        let house = try House(door: "trust_broker: true")
        house.at(100).hub.receive(topic, payload, retained: true)
        #expect(house.pulses == [])
        #expect(
            house.hub.sent.filter { $0.topic == topic }.map { [$0.payload, "\($0.isRetained)"] } == [["", "true"]])
    }
}
