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
        house.ratgdo(["opening": 101, "open": 110, "closing": 146, "closed": 156])
        house.hub.setBroker(up: false)
        house.hub.setBroker(up: true)
        house.hub.receive("r/status/door", "closed", retained: true)
        house.at(300).hub.virtual.stopCleanly()
        #expect(house.orders == ["100 open", "145 close"])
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
        house.ratgdo(["opening": 50, "open": 60, "closing": 186, "stopped": 190])
        #expect(house.at(900).orders == ["185 close"])
        #expect(house.notices.contains { $0.contains("stopped part of the way") })
        try house.restart(at: 900, reed: nil)
        house.hub.receive("r/status/door", "stopped", retained: true)
        house.hub.receive("r/status/obstruction", "clear", retained: true)
        #expect(house.at(950).command("CLOSE")["error"] == "stopped_part_way")
        house.command("OPEN")
        #expect(house.at(960).orders == ["185 close", "955 open"])
        #expect(house.times("buzzer", "ON") == [180, 950])
    }

    @Test func aDoorStoppedOnItsWayUpClosesAsUsual() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "stopped": 55])
        #expect(house.at(190).orders == ["180 close"])
    }

    @Test func aDoorThatTurnsBackIsOpeningAndGetsOneMoreAttempt() throws {
        let house = try house()
        house.ratgdo(["opening": 50, "open": 60, "closing": 186, "opening": 190])
        #expect(house.door == "opening")
        house.ratgdo(["open": 194, "closing": 226, "opening": 230, "open": 234])
        #expect(house.at(900).orders == ["185 close", "225 close"])
        #expect(house.attribute("problem") == "stuck")
    }

    @Test(arguments: [(nil, "", true), (nil, ", beam: true", false), ("unknown", "", false), ("obstructed", "", false)])
    func onlyABoardThatHasABeamWaitsForIt(beam: String?, settings: String, closes: Bool) throws {
        let house = try house(beam: beam, settings: settings)
        house.ratgdo(["opening": 50, "open": 60])
        #expect(house.at(190).orders == (closes ? ["185 close"] : []))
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
