import HubCore
import Testing

@Suite("D1 to D3: commands and motion") struct DoorCommandTests {
    @Test func startingAndReconnectingReleaseTheRelayAndNeverPulse() throws {
        let house = try House()
        house.at(50).hub.setBroker(up: false)
        house.at(60).hub.setBroker(up: true)
        house.at(70).send("relay/status", "offline")
        house.at(80).send("relay/status", "online")
        try house.restart(at: 90, reed: "open")
        house.at(95).hub.virtual.stopCleanly()
        #expect(house.pulses == [])
        #expect(house.times("relay", "OFF") == [0, 60, 80, 90, 95])
        #expect(house.last("hub/status") == "offline")
    }

    @Test func aPulseLastsAsLongAsItIsSetTo() throws {
        let house = try House(door: "pulse: 1500ms")
        house.openAt100()
        #expect(house.at(110).times("relay", "OFF") == [0, 101.5])
    }

    @Test func theDoorOpensWarnsAndCloses() throws {
        let house = try House()
        house.openAt100()
        #expect(house.at(114).door == "opening")
        #expect(house.at(115).door == "open")
        #expect(house.attribute("closes_at") == "2026-03-02T16:02:30.000Z")
        #expect(house.at(146).attribute("warning") == true)
        #expect(house.at(151).door == "closing")
        house.at(163).send("reed", "closed")
        #expect(house.at(164).door == "closed")
        #expect(house.at(1000).pulses == [100, 150])
        #expect(house.hub.events("door").map { $0["action"] } == ["closed", "open", "warn", "close", "closed"])
    }

    @Test func aCommandThatIsAlreadyMetDoesNotPulse() throws {
        let house = try House()
        #expect(house.at(50).command("CLOSE") == ["ok": true])
        house.openAt100()
        house.at(101.5).command("OPEN")
        house.at(140).command("OPEN")
        house.at(176).command("CLOSE")
        #expect(house.at(190).pulses == [100, 175])
    }

    @Test func theLatestCommandWaitsForTheDoorToRest() throws {
        let house = try House()
        house.openAt100()
        #expect(house.at(105).command("CLOSE")["message"] == "It waits until the door is at rest.")
        house.at(122).command("OPEN")
        house.at(123).command("CLOSE")
        house.at(133).send("reed", "closed")
        #expect(house.at(300).pulses == [100, 120])
    }

    @Test func openWhileClosingWaitsUntilClosed() throws {
        let house = try House()
        house.openAt100()
        house.at(155).command("OPEN")
        house.at(163).send("reed", "closed")
        #expect(house.at(170).pulses == [100, 150, 164])
    }

    @Test func openAsTheWallButtonIsPressedDoesNotStopTheDoor() throws {
        for word in ["OPEN", "TOGGLE"] {
            let house = try House()
            house.at(100).send("reed", "open")
            house.at(100.5).command(word)
            #expect(house.at(500).pulses == [])
        }
    }

    @Test func aWaitingOpenIsDroppedWhenTheSensorGoesOffline() throws {
        let house = try House()
        house.openAt100()
        house.at(155).command("OPEN")
        house.at(156).send("reed/status", "offline")
        house.at(400).send("reed/status", "online")
        house.send("reed", "closed")
        #expect(house.at(1000).pulses == [100, 150])
        #expect(house.problems == ["unknown_position", "sensor_offline"])
    }

    @Test func aToggleInTravelThatStopsNothingSetsNoHold() throws {
        let house = try House()
        house.at(100).command("TOGGLE")
        house.at(101).send("reed", "open")
        #expect(house.at(105).command("TOGGLE")["message"].string?.contains("not stopped") == true)
        #expect(house.hub.state(of: "switch.main_hold") == "off")
        house.at(120).command("TOGGLE")
        #expect(house.at(130).pulses == [100, 125])
    }

    @Test func stopPulsesOnlyBetweenTwoEndSensors() throws {
        let house = try House(door: "open_sensor: top")
        house.at(100).command("OPEN")
        house.at(100.5).command("STOP")
        house.at(101).send("reed", "open")
        house.at(106).command("STOP")
        #expect(house.door == "open")
        house.at(108).command("STOP")
        #expect(house.at(1000).pulses == [100, 106])
    }

    @Test func stopDoesNotRestartADoorThatShouldHaveArrived() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(167).command("STOP")
        #expect(house.at(1000).pulses == [100, 150])
    }

    @Test func theOpenSensorOutranksTheTimer() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(109).send("top", "closed")
        #expect(house.at(110).door == "open")
        #expect(house.at(146).pulses == [100, 145])
    }

    @Test func leavingTheOpenSensorIsClosingAndCancelsTheWarning() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(114).send("top", "closed")
        house.at(149.8).send("top", "open")
        #expect(house.at(152).door == "closing")
        #expect(house.last("buzzer") == "OFF")
        house.at(162).send("reed", "closed")
        #expect(house.at(500).pulses == [100])
    }

    @Test func sensorsThatDisagreeLeaveTheDoorUnknown() throws {
        let house = try House(door: "open_sensor: top")
        house.at(50).send("top", "closed")
        #expect(house.at(60).door == "unknown")
        #expect(house.command("OPEN")["error"] == "unknown_position")
        house.at(70).send("top", "open")
        #expect(house.at(72).door == "closed")
    }

    @Test func aDoorThatDidNotOpenIsWarnedUntilItsSensorChanges() throws {
        let house = try House()
        house.at(100).command("OPEN")
        #expect(house.at(116).attribute("problem") == "did_not_open")
        #expect(house.door == "closed")
        try house.restart(at: 200, reed: "closed")
        house.at(300).command("OPEN")
        house.at(306).send("reed", "open")
        #expect(house.at(310).attribute("problem") == .null)
        #expect(house.pulses == [100, 305])
    }

    @Test func anOfflineRelayRefusesAnOpeningAndKeepsNothingForLater() throws {
        let house = try House()
        house.at(50).send("relay/status", "offline")
        #expect(house.at(100).command("OPEN")["error"] == "relay_offline")
        house.at(110).send("relay/status", "online")
        #expect(house.at(500).pulses == [])
    }

    @Test func twoDoorsMoveApartAndShareALightAndABuzzer() throws {
        let second = """
              side:
                relay: {mqtt: {topic: side/relay}}
                closed_sensor: top
                \(House.warning)
                master_pin: \(House.master)
            arrival:
            """
        let house = try House(edits: ["arrival:": second, "follows: main": "follows: [main, side]"])
        house.openAt100()
        house.at(147).command("CLOSE", to: "side")
        #expect(house.at(151).last("buzzer") == "ON")
        #expect(house.at(153).last("buzzer") == "OFF")
        #expect(house.pulses == [100, 150])
        #expect(house.times("side/relay", "ON") == [152])
        house.at(160).send("reed", "closed")
        house.at(164).send("top", "closed")
        #expect(house.at(464).last("light") == "ON")
        #expect(house.at(465).last("light") == "OFF")
    }
}
