import HubCore
import Testing

@Suite("A1 to A7: arrival") struct ArrivalTests {
    @Test func oneTripOpensOnceAndEveryDecisionIsExplained() throws {
        let house = try House(edits: ["auto_close: 30s": ""])
        house.at(10).beacon("enter")
        house.at(100).position("mira", metres: 300, ["vel": 40])
        #expect(!house.isReady("mira"))
        house.at(130).beacon("leave")
        try house.at(500).restart(at: 900, reed: "closed")
        house.at(2000).beacon("enter")
        house.at(2200).beacon("leave")
        house.at(2400).beacon("enter")
        #expect(house.pulses == [2000])
        #expect(house.hub.events("arrival").map { $0["decision"] } == ["refused", "ready", "open", "refused"])
        #expect(house.hub.events("door").compactMap { $0["by"].string }.first == "mira")
    }

    @Test func aHomecomingThatTheHubHeardOfWithItsClockBehindStillEndsReady() throws {
        let house = try House()
        house.at(10).drivesOff("mira")
        house.at(8000).hub.stepClock(by: .seconds(-7200))
        house.position("mira", metres: 5, age: -7200, retained: true)
        house.at(8060).hub.stepClock(by: .seconds(7200))
        house.at(20000).beacon("enter")
        #expect(house.pulses.isEmpty)
    }

    @Test func anEnterThatHasWaitedLongForTheClockIsOldWhateverThatSays() throws {
        let house = try House()
        house.at(10).drivesOff("mira")
        house.at(100).hub.cutPower()
        house.at(3700).hub.stepClock(by: .seconds(-3600))
        try house.restart(at: 3700, reed: nil)
        house.send("reed", "closed")
        house.beacon("enter", age: -3600)
        house.at(3800).hub.stepClock(by: .seconds(3500))
        #expect(house.at(3900).pulses == [] && !house.isReady("mira"))
    }

    @Test(arguments: [(3600.0, []), (0, [3720])] as [(Double, [Double])])
    func afterABootAnEnterIsJudgedOnlyByAClockThatHasBeenSet(age: Double, pulses: [Double]) throws {
        let house = try House(edits: ["auto_close: 30s": ""])
        house.at(10).drivesOff("mira")
        house.at(100).hub.cutPower()
        house.at(3700).hub.stepClock(by: .seconds(-3600))
        try house.restart(at: 3700, reed: nil)
        house.send("reed", "closed")
        house.beacon("enter", age: age - 3600)
        house.at(3719.5).hub.stepClock(by: .seconds(3600))
        #expect(house.at(3800).pulses == pulses)
    }

    @Test func afterAnOutageThePhonesOnATripAreAskedWhereTheyAre() throws {
        let house = try House()
        house.at(10).drivesOff("mira")
        try house.at(100).restart(at: 900, reed: "closed")
        #expect(house.times("owntracks/mira/phone/cmd") == [900] && house.times("owntracks/theo/phone/cmd").isEmpty)
    }

    @Test(
        arguments: [
            (999, [:], false), (1001, [:], true), (300, ["vel": 24], false), (300, ["vel": 25], true),
            (300, ["motionactivities": ["automotive"]], true), (50, ["vel": 50], false),
        ] as [(Double, [String: JSON], Bool)])
    func aTripIsRealWhenFarOrDriven(metres: Double, fields: [String: JSON], isReady: Bool) throws {
        let house = try House()
        house.at(100).position("mira", metres: metres, fields)
        #expect(house.isReady("mira") == isReady)
    }

    @Test func withNoMinimumLeavingTheFenceIsEnough() throws {
        let house = try House(edits: ["beacon: driveway,": "beacon: driveway, min_distance: 0m,"])
        house.at(100).fence("mira", "leave")
        house.at(160).beacon("enter")
        #expect(house.pulses == [160])
    }

    @Test(arguments: [(159.0, 0.0, "only just left"), (1000, 61, "61 s late")])
    func anEnterThatIsEarlyOrLateEndsReadyWithoutOpening(time: Double, age: Double, reason: String) throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(time).beacon("enter", age: age)
        #expect(house.pulses == [])
        #expect(!house.isReady("mira"))
        #expect(house.lastDecision.contains(reason))
    }

    @Test func aQueueDeliveredAtOnceIsJudgedByItsOwnTimes() throws {
        let house = try House()
        house.at(3000).position("mira", metres: 4000, age: 2500)
        house.fence("mira", "enter", age: 2000)
        house.at(3001).position("mira", metres: 300, age: 1900, ["vel": 40])
        house.beacon("enter", age: 5)
        #expect(house.pulses == [3001])
    }

    @Test func aQueueThatShowsALongStayAtHomeEndsReady() throws {
        let house = try House()
        house.at(3000).position("mira", metres: 4000, age: 2500)
        house.fence("mira", "enter", age: 2000)
        house.fence("mira", "leave", age: 1000)
        house.beacon("enter", age: 5)
        #expect(house.pulses == [])
    }

    @Test(arguments: [(0.0, []), (1900, [2300])] as [(Double, [Double])])
    func aLeaveWithNoEnterEndsReadyIfItIsFromAfterTheHomecoming(age: Double, pulses: [Double]) throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).fence("mira", "enter")
        house.at(2100).beacon("leave", age: age)
        house.at(2300).beacon("enter")
        #expect(house.pulses == pulses)
    }

    @Test(arguments: [0.0, 40]) func theLastFixOfTheDriveDoesNotStartAnotherTrip(age: Double) throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).beacon("enter")
        house.position("mira", metres: 400, age: age, ["vel": 45])
        house.at(2010).beacon("leave")
        #expect(!house.isReady("mira"))
    }

    @Test func aTagOpensWithThePersonInside() throws {
        let house = try House()
        house.at(100).drivesOff("theo")
        house.at(1990).fence("theo", "enter")
        house.tag(from: 2000, to: 2010)
        #expect(house.pulses == [2000])
    }

    @Test(arguments: [(2119.0, [2119.0]), (2121.0, [Double]())])
    func aTagThatComesFirstWaitsTwoMinutesForThePhone(answer: Double, pulses: [Double]) throws {
        let house = try House()
        house.at(100).drivesOff("theo")
        house.tag(from: 2000, to: 2115)
        #expect(house.times("owntracks/theo/phone/cmd") == [2000])
        house.at(answer).position("theo", metres: 20)
        #expect(house.pulses == pulses)
        #expect(!house.isReady("theo"))
    }

    @Test func aTagThatHasGoneAgainOpensNothing() throws {
        let house = try House()
        house.at(100).drivesOff("theo")
        house.tag(from: 2000)
        house.at(2070).position("theo", metres: 20)
        #expect(house.pulses == [])
        #expect(house.isReady("theo"))
    }

    @Test func aTagThatWasUnknownHasNotArrived() throws {
        let house = try House()
        house.at(100).drivesOff("theo")
        house.at(1900).fence("theo", "enter")
        try house.restart(at: 1990, reed: "closed")
        house.tag(from: 2000)
        #expect(house.pulses == [])
        #expect(!house.isReady("theo"))
    }

    @Test func takingTheBusLeavesTheCarAtHome() throws {
        let house = try House()
        house.tag(from: 5, to: 100)
        house.drivesOff("theo")
        house.tag(from: 105, to: 300)
        #expect(!house.isReady("theo"))
    }

    @Test func twoPeopleInOneCarOpenOnceEvenIfOnePhoneIsSlow() throws {
        let house = try House(edits: ["person: theo": "person: [theo, mira]"])
        for person in ["mira", "theo"] { house.at(100).drivesOff(person) }
        house.at(1990).fence("theo", "enter")
        house.tag(from: 2000)
        house.at(2001).send("reed", "open")
        house.tag(from: 2005, to: 2060)
        house.send("reed", "closed")
        house.at(2090).position("mira", metres: 10)
        #expect(house.at(2200).pulses == [2000, 2050])
    }

    @Test(arguments: [0, 7200, -7200]) func comingInOnFootEndsReadyWhateverTheClockDoes(step: Int) throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).fence("mira", "enter")
        house.at(2100).hub.stepClock(by: .seconds(step))
        #expect(house.at(2599).isReady("mira"))
        #expect(!house.at(2600).isReady("mira"))
    }

    @Test func aPositionThatDriftsOutsideDoesNotKeepTheRuleReady() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).fence("mira", "enter")
        house.at(2400).position("mira", metres: 130)
        house.at(50_000).beacon("enter")
        #expect(house.pulses == [])
    }

    @Test func theWindowRunsOnThroughAPowerCut() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).fence("mira", "enter")
        try house.restart(at: 5000, reed: "closed")
        house.beacon("enter")
        #expect(house.pulses == [])
    }

    @Test func usingTheRemoteEndsReadyOnlyForWhoeverIsHome() throws {
        let house = try House()
        for person in ["mira", "theo"] { house.at(100).drivesOff(person) }
        house.at(2000).fence("mira", "enter")
        house.at(2010).send("reed", "open")
        house.at(2060).send("reed", "closed")
        #expect(!house.at(2070).isReady("mira"))
        #expect(house.isReady("theo"))
    }

    @Test(arguments: [(119.0, [100, 150]), (121, [100, 150, 170])] as [(Double, [Double])])
    func aDoorThatWasOpenForSomeoneElseEndsReadyIfTheyHadTimeToDriveIn(inside: Double, pulses: [Double]) throws {
        let house = try House()
        house.at(10).drivesOff("mira")
        house.openAt100()
        house.at(inside).fence("mira", "enter")
        house.at(160).send("reed", "closed")
        house.at(170).beacon("enter")
        #expect(house.pulses == pulses)
    }

    @Test func aSimulatedExitOutlastsTheClosingOfTheLastTry() throws {
        let house = try House()
        house.openAt100()
        try house.at(110).hubd("arrival", "simulate-exit", "mira")
        house.at(160).send("reed", "closed")
        house.at(170).beacon("enter")
        #expect(house.pulses == [100, 150, 170])
    }

    @Test func aSimulatedExitOutlastsWalkingAwayFromTheBeacon() throws {
        let house = try House()
        try house.at(100).hubd("arrival", "simulate-exit", "mira")
        house.at(110).beacon("leave")
        house.at(120).beacon("leave")
        house.at(170).beacon("enter")
        #expect(house.pulses == [170])
    }

    @Test func retainedMessagesInformButNeverOpen() throws {
        let house = try House()
        for person in ["mira", "theo"] { house.at(100).drivesOff(person) }
        house.at(2000).transition("mira", "enter", "driveway", kind: "b", retained: true)
        house.tag(from: 2010)
        house.at(2015).position("theo", metres: 10, retained: true)
        #expect(house.pulses == [])
        #expect(house.hub.state(of: "binary_sensor.driveway_mira") == "on")
        #expect(house.hub.state(of: "person.theo") == "home")
    }

    @Test func aDoorThatRefusesIsNamedInTheDecision() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(200).send("relay/status", "offline")
        house.at(2000).beacon("enter")
        #expect(house.lastDecision.contains("its relay is offline"))
    }

    @Test func anExitIsSimulatedOnlyFromInsideTheHub() throws {
        let house = try House()
        #expect(house.at(1000).ask("hub/button/mira_simulate_exit/set", "PRESS")["error"] == "not_allowed")
        house.send("hub/binary_sensor/mira_ready/state", "on")
        house.send("$local/fence/home/mira", "{}")
        #expect(!house.isReady("mira"))
        house.hub.send("PRESS", to: EntityID(.button, "mira_simulate_exit"))
        house.at(1002).beacon("enter")
        #expect(house.pulses == [1002])
    }
}
