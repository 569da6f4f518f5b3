import HubCore
import Testing

@Suite("D8 and D9: restarts, clocks and missing sensors") struct DoorDoubtTests {
    private func blindHouse() throws -> House { try House(edits: ["closed_sensor: reed": "blind_auto_close: true"]) }

    @Test func aReedThatBouncesBackAsAHandOpensTheDoorLetsNoPulseThrough() throws {
        let house = try House()
        house.at(100).send("reed", "open")
        house.at(100.05).send("reed", "closed")
        house.at(100.15).hub.send("OPEN", to: EntityID(.cover, "main"))
        house.at(100.3).send("reed", "open")
        #expect(house.at(120).pulses.isEmpty && house.door == "open")
    }

    @Test func aPendingClosingGoesOnOnceTheSensorConfirms() throws {
        let house = try House()
        house.openAt100()
        try house.at(130).restart(at: 200, reed: nil)
        #expect(house.at(290).door == "open")
        #expect(house.attribute("assumed") == true)
        house.at(300).send("reed", "open")
        #expect(house.at(330).pulses == [100, 325])
    }

    @Test func aShortRestartKeepsTheDeadline() throws {
        let house = try House(edits: ["30s": "10m"])
        house.openAt100()
        try house.at(300).restart(at: 310, reed: "open")
        #expect(house.at(730).pulses == [100, 720])
    }

    @Test func aRestartJustAfterThePulseStillKnowsWhoOpened() throws {
        let house = try House()
        house.at(100).command("OPEN")
        try house.restart(at: 100.5, reed: "closed")
        house.at(101).send("reed", "open")
        #expect(house.at(160).pulses == [100, 150])
    }

    @Test func aDoorClosedDuringThePowerCutStaysClosed() throws {
        let house = try House()
        house.openAt100()
        try house.at(105).restart(at: 200, reed: "closed")
        #expect(house.at(1000).pulses == [100])
        #expect(house.problems == [])
    }

    @Test func switchingAutoCloseOffInTheFileEndsAPendingClosing() throws {
        let house = try House()
        house.openAt100()
        try house.at(130).restart(at: 140, reed: "open", configuration: House.configuration(edits: ["30s": "off"]))
        #expect(house.at(1000).pulses == [100])
    }

    @Test func aCommandedClosingIsNotCarriedOverARestart() throws {
        let house = try House()
        house.at(50).send("reed", "open")
        house.at(100).command("CLOSE")
        try house.at(103).restart(at: 104, reed: "open")
        #expect(house.at(1000).pulses == [])
    }

    @Test(arguments: [3600, -3600]) func aClockStepMovesNoTimer(step: Int) throws {
        let house = try House(edits: ["30s": "10m"])
        house.openAt100()
        house.at(200).hub.stepClock(by: .seconds(step))
        #expect(house.attribute("closes_at") == "2026-03-02T\(16 + step / 3600):12:00.000Z")
        try house.at(300).restart(at: 310, reed: "open")
        #expect(house.at(730).pulses == [100, 720])
    }

    @Test func bootingWithTheClockFarBehindDelaysAClosingByItsOwnTimeAtMost() throws {
        let house = try House()
        house.openAt100()
        house.at(130).hub.cutPower()
        house.hub.stepClock(by: .seconds(-86400 * 365))
        try house.restart(at: 200, reed: nil)
        house.send("reed", "open")
        #expect(house.at(240).pulses == [100, 235])
    }

    @Test func withNoSensorEveryPulseIsWarned() throws {
        let house = try blindHouse()
        #expect(house.door == "closed")
        #expect(house.attribute("assumed") == true)
        house.at(100).command("OPEN")
        #expect(house.at(400).pulses == [105, 155])
        #expect(house.times("buzzer", "ON") == [100, 150])
        #expect(house.door == "closed")
    }

    @Test(arguments: ["CLOSE", "HOLD", "STOP", "TOGGLE"]) func aCommandCancelsAWarnedOpening(word: String) throws {
        let house = try blindHouse()
        house.at(100).command("OPEN")
        house.at(102).command(word)
        #expect(house.at(400).pulses == [])
    }

    @Test func withNoSensorACloseIsNotKeptThroughALongOutage() throws {
        let house = try House(edits: ["closed_sensor: reed": "", "auto_close: 30s": ""])
        house.at(100).command("OPEN")
        house.at(200).command("CLOSE")
        house.at(202).hub.setBroker(up: false)
        house.at(1500).hub.setBroker(up: true)
        #expect(house.at(2000).pulses == [105])
    }

    @Test func holdEndsWhenADoorClosedByToggleReadsClosed() throws {
        let house = try House()
        house.openAt100()
        house.at(120).command("HOLD")
        house.send("reed/status", "offline")
        house.at(130).command("TOGGLE")
        house.at(160).send("reed/status", "online")
        house.send("reed", "closed")
        #expect(house.hub.state(of: "switch.main_hold") == "off")
    }

    @Test func anOfflineSensorDoesNotBuyAThirdAttempt() throws {
        let house = try House(door: "close_if_left_open: 1m")
        house.openAt100()
        house.at(172).send("reed", "open")
        house.at(195).send("reed/status", "offline")
        house.at(230).command("TOGGLE")
        house.at(300).send("reed/status", "online")
        house.send("reed", "open")
        #expect(house.at(1000).pulses == [100, 150, 190])
        #expect(house.attribute("problem") == "stuck")
    }

    @Test func aLastingSensorFaultIsTold() throws {
        let house = try House(door: "open_sensor: top")
        house.at(99).send("top", "closed")
        house.at(1000).send("reed/status", "offline")
        #expect(house.at(1500).times("hub/events/door_problem") == [160, 700, 1300])
    }

    @Test(arguments: [(52.0, 100.0), (90, 105)])
    func aReadingSentWhileOfflineCountsOnlyJustBeforeOnline(online: Double, pulse: Double) throws {
        let house = try House()
        house.at(50).send("reed/status", "offline")
        house.at(51).send("reed", "closed")
        house.at(online).send("reed/status", "online")
        house.at(100).command("OPEN")
        #expect(house.at(110).pulses == [pulse])
    }

    @Test func aWarnedOpeningIsNotResumedLater() throws {
        let house = try blindHouse()
        house.at(100).command("OPEN")
        house.at(102).send("buzzer/status", "offline")
        house.at(110).send("buzzer/status", "online")
        #expect(house.at(400).pulses == [])
        #expect(house.problems == ["warning_offline"])
    }

    @Test func withNoSensorARestartWhileOpenLeavesOnlyToggle() throws {
        let house = try blindHouse()
        house.at(100).command("OPEN")
        try house.at(130).restart(at: 140, reed: nil)
        #expect(house.at(300).door == "unknown")
        #expect(house.command("OPEN")["error"] == "unknown_position")
        #expect(house.command("CLOSE")["error"] == "unknown_position")
        house.command("TOGGLE")
        #expect(house.at(400).pulses == [105, 305])
        #expect(house.door == "closed")
    }

    @Test func aSilentSensorLeavesTheStoredStateAndWarnsBeforeOpening() throws {
        let house = try House()
        try house.restart(at: 10, reed: nil)
        #expect(house.door == "closed")
        house.at(100).command("OPEN")
        #expect(house.at(1000).pulses == [105])
        #expect(house.problems == ["sensor_silent", "sensor_silent"])
    }

    @Test func aSensorThatHasNeverSpokenLeavesTheDoorUnknown() throws {
        let house = try House(reed: nil)
        #expect(house.at(100).door == "unknown")
        house.send("reed", "closed")
        #expect(house.door == "closed")
    }

    @Test func whatAnOfflineSensorLeftOnTheBrokerIsNotBelieved() throws {
        let house = try House()
        house.openAt100()
        try house.at(130).restart(at: 140, reed: nil)
        house.hub.receive("reed/status", "offline", retained: true)
        house.hub.receive("reed", "open", retained: true)
        house.at(200).send("reed/status", "online")
        #expect(house.at(1000).pulses == [100])
    }

    @Test func toggleMovesADoorWithAnOfflineSensorAfterAWarning() throws {
        let house = try House()
        house.at(50).send("reed/status", "offline")
        house.at(100).command("TOGGLE")
        #expect(house.at(1000).pulses == [105])
        #expect(house.door == "unknown")
    }
}
