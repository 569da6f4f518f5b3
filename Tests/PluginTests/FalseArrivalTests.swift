import HubCore
import Testing

@Suite("A4, A8 and A10: what only looks like driving home") struct FalseArrivalTests {
    @Test(arguments: [(5, [Double]()), (40, [2000])]) func byDefaultOnlyACarOpens(speed: Double, pulses: [Double])
        throws
    {
        let house = try House(edits: [", arrives_by: anything": ""])
        house.at(100).drivesOff("mira")
        for before in [90.0, 60, 30] {
            house.at(2000 - before).position("mira", metres: speed / 3.6 * before, ["vel": .number(speed)])
        }
        house.at(2000).beacon("enter")
        #expect(house.at(2010).pulses == pulses)
    }

    @Test(arguments: [true, false]) func aLikeBeaconFarAwayOpensNothingAndSpoilsNothing(isInTheEnter: Bool) throws {
        let house = try House()
        house.at(100).position("mira", metres: 40_000)
        house.at(2000)
        if !isInTheEnter { house.position("mira", metres: 40_000, age: 5) }
        for (time, event) in [(2000.0, "enter"), (2100, "leave")] {
            let fix = isInTheEnter ? #","lat":47.46,"lon":8.2,"acc":10"# : ""
            house.at(time).send(
                "owntracks/mira/phone/event",
                #"{"_type":"transition","event":"\#(event)","desc":"driveway","t":"b","tst":\#(house.time(0).text)\#(fix)}"#
            )
        }
        #expect(house.pulses == [] && house.lastDecision.contains("too far from home"))
        #expect(house.hub.state(of: "binary_sensor.driveway_mira") == "off")
        house.at(5000).beacon("enter")
        #expect(house.pulses == [5000])
    }

    @Test func theFixThatFollowsALateLeaveStartsNoNewTrip() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        house.at(2000).beacon("leave")
        house.position("mira", metres: 400, age: 200, ["vel": 45])
        house.at(9000).beacon("enter")
        #expect(house.pulses == [])
    }

    @Test(arguments: [(80.0, false), (200, false), (400, true)])
    func aTagThatStayedBehindMustHaveBeenGoneForATrip(gap: Double, opens: Bool) throws {
        let house = try House()
        house.tag(from: 5, to: 100)
        house.drivesOff("theo")
        house.tag(from: 105, to: 3000 - gap)
        house.at(2995).position("theo", metres: 30)
        house.tag(from: 3000)
        #expect(house.pulses == (opens ? [3000] : []))
    }

    @Test(arguments: [("walking", false), ("automotive", true)]) func aTagInAWalkersPocketOpensNothing(
        activity: JSON, opens: Bool
    ) throws {
        let house = try House()
        house.at(100).drivesOff("theo")
        house.at(1990).position("theo", metres: 30, ["motionactivities": [activity]])
        house.tag(from: 2000)
        #expect(house.pulses == (opens ? [2000] : []))
    }

    @Test func aTagThatLeftWithItsOwnerOpensAfterAShortErrand() throws {
        let house = try House()
        house.tag(from: 5, to: 100)
        house.at(110).drivesOff("theo")
        house.at(290).position("theo", metres: 30)
        house.tag(from: 300)
        #expect(house.pulses == [300])
    }
}
