import HubCore
import Testing

@Suite struct LightsTests {
    @Test func theLightFollowsTheDoorAcrossARestart() throws {
        let house = try House()
        house.at(100).send("reed", "open")
        #expect(house.at(102).last("light") == "ON")
        house.at(199).send("reed", "closed")
        try house.at(300).restart(at: 310, reed: "closed")
        #expect(house.at(499).last("light") == "ON")
        #expect(house.at(500).last("light") == "OFF")
    }

    @Test func switchingItOnByHandEndsTheCountdown() throws {
        let house = try House()
        house.at(100).send("reed", "open")
        house.at(200).send("reed", "closed")
        house.at(300).ask("hub/light/ceiling/set", "on")
        #expect(house.at(5000).last("light") == "ON")
        house.ask("hub/light/ceiling/set", "TOGGLE")
        #expect(house.hub.state(of: "light.ceiling") == "off")
    }

    @Test func anOfflineLightSaysSo() throws {
        let house = try House()
        house.send("light/status", "Offline")
        #expect(house.hub.state(of: "light.ceiling") == "unavailable")
        #expect(house.ask("hub/light/ceiling/set", "ON")["error"] == "unavailable")
    }

    @Test func aBouncingReedChangesStateOnce() throws {
        let house = try House()
        for (time, word) in [(100, "open"), (100.25, "closed"), (100.5, "open")] {
            house.at(time).send("reed", word)
        }
        #expect(house.at(110).times("hub/binary_sensor/reed/state", "on") == [101.5])
    }

    @Test func theSimulatedDoorReversesOnAnObstacle() throws {
        let house = try House(edits: [
            "{mqtt: {topic: relay, availability: relay/status}}": "{simulated: {}}",
            "{mqtt: {topic: reed, availability: reed/status}}": "{simulated: {}}",
        ])
        house.at(100).command("OPEN")
        house.at(155).ask("hub/switch/main_obstacle/set", "ON")
        #expect(house.at(300).problems == ["did_not_close", "stuck"])
        house.ask("hub/switch/main_obstacle/set", "OFF")
        house.ask("hub/button/main_wall_button/set", "PRESS")
        #expect(house.at(320).door == "closed")
    }
}
