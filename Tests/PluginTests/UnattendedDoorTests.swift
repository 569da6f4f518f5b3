import HubCore
import Testing

@Suite("D10 and D13: a door that nobody watches") struct UnattendedDoorTests {
    private static let door = EntityID(.cover, "main")
    private static let callers = """
        script: {shut: {sequence: {action: cover.close_cover, target: {entity_id: cover.main}}}}
        automations: [{triggers: {trigger: mqtt, topic: go}, actions: {action: cover.toggle, target: {entity_id: cover.main}}}]
        web: {password: a long secret}
        visitor: {}
        \(House.notify)arrival:
        """

    private func house(door: String = "travel: 15s", reed: String = "closed_sensor: reed") throws -> House {
        try House(door: door, edits: ["arrival:": Self.callers, "auto_close: 30s": "", "closed_sensor: reed": reed])
    }

    private func close(_ house: House, by caller: String) throws {
        switch caller {
        case "automation": house.send("go", "")
        case "script": try house.hubd("call", "script.turn_on", "script.shut")
        default: house.hub.send("CLOSE", to: Self.door)
        }
    }

    private func buttons(_ house: House) -> [String] {
        let list = house.last("hub/notify/family/buttons").flatMap { try? JSON(parsing: Array($0.utf8)) }
        return list?.array?.compactMap { $0["title"].string } ?? []
    }

    @Test(arguments: ["automation", "script", "plugin"]) func itsClosingWaitsWhileTheDoorIsKeptOpen(caller: String)
        throws
    {
        let house = try house(door: "keep_open_while: light.bench")
        house.hub.send("ON", to: EntityID(.light, "bench"))
        house.openAt100()
        try close(house.at(200), by: caller)
        #expect(house.at(800).pulses == [100] && house.notices.last?.contains("kept open by Bench") == true)
        house.hub.send("OFF", to: EntityID(.light, "bench"))
        #expect(house.at(840).pulses == [100, 835])
    }

    @Test(arguments: ["automation", "script", "plugin"]) func itsClosingWaitsForTheSensor(caller: String) throws {
        let house = try house()
        house.openAt100()
        try house.at(150).restart(at: 160, reed: nil)
        try close(house.at(200), by: caller)
        house.at(2000).send("reed", "open")
        #expect(house.at(2030).pulses == [100, 2025])
    }

    @Test(arguments: [["door", "close"], ["call", "cover.close_cover", "cover.main"]])
    func aPersonClosesItAllTheSame(words: [String]) throws {
        let house = try house(door: "keep_open_while: light.bench")
        house.hub.send("ON", to: EntityID(.light, "bench"))
        house.openAt100()
        _ = try house.at(200).hubd(words)
        #expect(house.at(210).pulses == [100, 205])
    }

    @Test(arguments: [("", [105.0]), ("blind_auto_close: true", [105, 205])])
    func withNoSensorItNeedsTheOwnersLeave(setting: String, pulses: [Double]) throws {
        let house = try house(reed: setting)
        house.at(100).command("OPEN")
        house.at(200).send("go", "")
        #expect(house.at(210).pulses == pulses && house.notices.count == 2 - pulses.count)
    }

    @Test func aClosingThatAStopOfTheHubDropsIsToldOf() throws {
        let house = try house(door: "keep_open_while: light.bench")
        house.hub.send("ON", to: EntityID(.light, "bench"))
        house.openAt100()
        house.at(200).send("go", "")
        house.hub.virtual.stopCleanly()
        #expect(house.problems == ["kept_open", "hub_stopping"])
    }

    @Test func onlyAPersonTogglesADoorThatIsUnknown() throws {
        let house = try house()
        house.at(100).send("reed/status", "offline")
        #expect(house.hub.send("TOGGLE", to: Self.door)?.error == "unknown_position")
    }

    // MARK: Alerts

    @Test(arguments: [true, false]) func closeIsOfferedOnlyWhileTheSensorShowsTheDoorOpen(isSeen: Bool) throws {
        let house = try house()
        house.openAt100()
        if !isSeen { house.at(200).send("reed/status", "offline") }
        #expect(house.at(720).notices == ["Door main \(isSeen ? "is still" : "may still be") open."])
        #expect(buttons(house) == (isSeen ? ["Close", "Hold"] : ["Hold"]))
    }

    @Test(arguments: [true, false]) func aDoorOutOfSightIsToldOfThroughAChangeOfCauseUntilItIsHeld(byButton: Bool)
        throws
    {
        let house = try house()
        house.at(100).send("reed/status", "offline")
        house.at(400).send("reed/status", "online")
        #expect(house.at(1400).times("hub/notify/family/sent") == [700, 1300] && buttons(house) == ["Hold"])
        let list = try JSON(parsing: Array((house.last("hub/notify/family/buttons") ?? "").utf8))
        if byButton { house.visit("POST", list.array?.first?["url"].string ?? "") } else { house.command("HOLD") }
        #expect(house.at(9000).notices.count == 2)
        house.send("reed", "open")
        #expect(house.hub.state(of: "switch.main_hold") == (byButton ? "off" : "on"))
    }

    @Test func anEarlierHoldDoesNotHideThatTheSensorHasGone() throws {
        let house = try house()
        house.openAt100()
        house.at(120).command("HOLD")
        house.at(1000).send("reed/status", "offline")
        #expect(house.at(9000).times("hub/notify/family/sent") == [1600])
    }

    @Test func aDoorThatAStopHoldsIsStillToldOf() throws {
        let house = try house(door: "open_sensor: top")
        house.openAt100()
        house.at(105).command("STOP")
        try house.at(200).restart(at: 210, reed: "open")
        #expect(house.at(800).hub.state(of: "switch.main_hold") == "on" && house.notices.count == 1)
    }

    @Test func aStopThatCallsOffAToggleSetsNoHold() throws {
        let house = try house()
        house.at(50).send("reed/status", "offline")
        house.at(100).command("TOGGLE")
        house.at(102).command("STOP")
        #expect(house.hub.state(of: "switch.main_hold") == "off")
    }

    @Test func aStopOnADoorAtRestOnlyRestartsItsTimer() throws {
        let house = try House()
        house.openAt100()
        house.at(130).command("STOP")
        #expect(house.at(170).pulses == [100, 165])
    }
}
