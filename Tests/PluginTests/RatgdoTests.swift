import HubCore
import Testing

@Suite struct RatgdoTests {
    private func house(beam: String? = "clear", settings: String = "", warning: String = House.warning) throws -> House
    {
        let house = try House(
            door: "close_if_left_open: 2m",
            edits: [
                House.relay: "{ratgdo: {topic: r\(settings)}}", "closed_sensor: reed": "", House.warning: warning,
                "arrival:": House.notify + "arrival:",
            ])
        house.hub.receive("r/status/door", "closed", retained: true)
        if let beam { house.hub.receive("r/status/obstruction", beam, retained: true) }
        return house
    }

    @Test func itIsSentNothingButItsOrders() throws {
        let house = try house()
        house.at(100).command("OPEN")
        house.ratgdo(["opening": 101, "open": 110, "closing": 147, "closed": 156])
        house.hub.setBroker(up: false)
        house.hub.setBroker(up: true)
        house.send("r/status/door", "closed")
        house.at(300).hub.virtual.stopCleanly()
        #expect(house.orders == ["100 open", "146 close"])
    }

    @Test func itIsAskedOnlyWhenTheHubKnowsNothingOfTheDoor() throws {
        let house = try house()
        house.at(100).send("r/status/availability", "offline")
        house.at(110).send("r/status/availability", "online")
        house.ratgdo(["unknown": 125.1])
        #expect(house.door == "unknown")
        house.ratgdo(["closed": 126])
        #expect(house.at(900).orders == ["125 query"] && house.door == "closed")
    }

    @Test func aDoorStoppedOnItsWayDownIsNotSentUpByAClosing() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60, "closing": 187, "stopped": 190])
        #expect(house.at(900).orders == ["186 close"])
        #expect(house.notices.contains { $0.contains("stopped part of the way") })
        try house.restart(at: 900, reed: nil)
        house.hub.receive("r/status/door", "stopped", retained: true)
        house.hub.receive("r/status/obstruction", "clear", retained: true)
        #expect(house.at(950).command("CLOSE")["error"] == "stopped_part_way")
        house.command("OPEN")
        #expect(house.at(960).orders == ["186 close", "955 open"])
        #expect(house.times("buzzer", "ON") == [181, 950])
    }

    @Test func aDoorStoppedOnItsWayUpClosesAsUsual() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "stopped": 55])
        #expect(house.at(190).orders == ["181 close"])
    }

    @Test func aDoorThatTurnsBackIsOpeningAndGetsOneMoreAttempt() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60, "closing": 187, "opening": 190])
        #expect(house.at(191).door == "opening")
        house.ratgdo(["open": 194, "closing": 227, "opening": 230, "open": 234])
        #expect(house.at(900).orders == ["186 close", "226 close"])
        #expect(house.attribute("problem") == "stuck")
    }

    @Test(arguments: [(nil, "", true), (nil, ", beam: true", false), ("unknown", "", false), ("obstructed", "", false)])
    func onlyABoardThatHasABeamWaitsForIt(beam: String?, settings: String, closes: Bool) throws {
        let house = try house(beam: beam, settings: settings)
        house.ratgdo(["opening": 50, "open": 60])
        #expect(house.at(190).orders == (closes ? ["186 close"] : []))
    }

    @Test func aBeamThatWasOnceHeardIsWaitedForAfterARestart() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60])
        try house.restart(at: 70, reed: nil)
        house.hub.receive("r/status/door", "open", retained: true)
        #expect(house.at(400).orders == [] && house.attribute("held_back") == "beam_unknown")
    }

    @Test func aDoorThatNeverSaysOpenDoesNotCloseByItself() throws {
        let house = try house()
        house.ratgdo(["opening": 50])
        #expect(house.at(900).orders == [] && house.attribute("held_back") == "sensor_silent")
    }

    @Test func aWaitingOpeningLetsTheDoorComeToRest() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60, "closing": 100])
        house.command("OPEN")
        house.ratgdo(["closed": 110])
        #expect(house.at(120).orders == ["111 open"])
    }

    @Test(arguments: ["stopped", "opening", "open"]) func aWordThatIsTakenBackAtOnceIsNoOpening(word: String) throws {
        let house = try house()
        house.ratgdo([word: 100, "closed": 100.9])
        #expect(
            house.at(900).hub.events("door").allSatisfy { $0["action"] == "closed" }
                && house.times("hub/cover/main/state").allSatisfy { $0 == 0 })
    }

    @Test func aStrayClosedEndsNoHold() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60])
        house.at(70).command("HOLD")
        house.ratgdo(["closed": 100, "open": 100.5])
        #expect(house.at(900).orders == [] && house.hub.state(of: "switch.main_hold") == "on")
    }

    @Test func aClosedThatEndsAnOpeningOfHoursIsNotBelieved() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "closed": 9000])
        #expect(house.at(9100).command("OPEN")["error"] == "unknown_position")
        house.ratgdo(["opening": 9200, "open": 9210, "closing": 9220, "closed": 9230])
        #expect(house.at(9240).door == "closed")
    }

    @Test(arguments: [(109.8, "unknown"), (110.2, "unknown"), (112, "closed")])
    func aClosedThatComesAsTheBeamBreaksIsNotBelieved(broken: Double, state: String) throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60, "closing": 100])
        if broken < 110 { house.at(broken).send("r/status/obstruction", "obstructed") }
        house.ratgdo(["closed": 110])
        if broken > 110 { house.at(broken).send("r/status/obstruction", "obstructed") }
        #expect(house.at(120).door == state)
    }

    @Test(arguments: [(nil, "unknown"), ("unlocked", "closed")])
    func aLateFirstWordIsDoubtedOnlyWhereReedsMayBeWired(lock: String?, state: String) throws {
        let house = try house()
        house.at(100).send("r/status/availability", "offline")
        house.at(200).send("r/status/availability", "online")
        house.ratgdo(["closed": 500])
        if let lock { house.send("r/status/lock", lock) }
        #expect(house.at(510).door == state)
    }

    @Test(arguments: ["opening", "closing"])
    func aLateClosedIsDoubtedAfterTheBoardHasForgottenTheDoor(word: String) throws {
        let house = try house()
        house.ratgdo([word: 50, "unknown": 100, "closed": 500])
        #expect(house.at(510).door == "unknown")
    }

    @Test func aFalseOpeningIsNotForgottenWithTheConnection() throws {
        let house = try house()
        house.ratgdo(["opening": 50])
        house.at(400).send("r/status/availability", "offline")
        house.at(450).send("r/status/availability", "online")
        house.ratgdo(["closed": 451])
        #expect(house.at(460).door == "unknown")
    }

    @Test func aBoardThatHasItsReedTheWrongWayRoundStaysInDoubt() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "closed": 400, "opening": 490, "closed": 500])
        #expect(house.at(510).door == "unknown")
    }

    @Test func aBoardThatGoesStraightFromClosedToOpenIsNotTakenForOpen() throws {
        let house = try house()
        house.ratgdo(["open": 50])
        #expect(house.at(900).orders == [] && house.problems.contains("stopped_part_way"))
    }

    @Test(arguments: [("off", ["181 on", "186 close"]), ("on", ["186 close"]), ("unknown", ["186 close"])])
    func aWarningWakesTheBeamByTheOpenersLampIfThatIsOff(lamp: String, orders: [String]) throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60])
        house.send("r/status/light", lamp)
        #expect(house.at(190).orders == orders)
    }

    @Test func itsOpenerDoesNotWarn() {
        let result = Result { try house(warning: "warning: by_opener") }
        #expect("\(result)".contains("must not close by itself without a warning"))
    }
}

extension House {
    fileprivate func ratgdo(_ words: KeyValuePairs<String, Double>) {
        for (word, time) in words { at(time).send("r/status/door", word) }
    }

    fileprivate var orders: [String] {
        hub.sent.filter { $0.topic.hasPrefix("r/") }.map { "\(Int($0.time.seconds)) \($0.payload)" }
    }
}
