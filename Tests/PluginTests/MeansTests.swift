import HubCore
import Testing

extension House {
    static func judging(_ means: String, more: String = "") throws -> House {
        let house = try House(edits: [
            "arrives_by: anything": "arrives_by: \(means)",
            "arrival:": "\(more)\narrival:",
        ])
        house.at(30).beacon("leave")
        house.drivesOff("mira")
        return house
    }

    /// Mira reports each 50 m of each leg, and hears the beacon at 30 m, at the time 2000.
    func comesHome(_ legs: (from: Double, speed: Double)..., with more: [String: JSON] = [:]) {
        var (fixes, metres, time) = ([(time: Double, metres: Double, speed: Double)](), 30.0, 2000.0)
        for leg in legs.reversed() {
            while metres < leg.from {
                (metres, time) = (metres + 50, time - 180 / leg.speed)
                fixes.insert((time, metres, leg.speed), at: 0)
            }
        }
        for fix in fixes {
            at(fix.time).position("mira", metres: fix.metres, more.merging(["vel": .number(fix.speed)]) { $1 })
        }
        at(2000).beacon("enter")
        at(2003)
    }
}

@Suite struct MeansTests {
    @Test(arguments: [
        ("car", 40.0, true), ("car", 15, false), ("car", 5, false), ("bicycle", 40, true), ("bicycle", 15, true),
        ("bicycle", 5, false), ("anything", 5, true),
    ])
    func theSpeedDecides(means: String, speed: Double, opens: Bool) throws {
        let house = try House.judging(means)
        house.comesHome((1000, speed))
        #expect(house.pulses == (opens ? [2000] : []))
        #expect(!house.isReady("mira"))
    }

    @Test func aWalkFromTheBusSaysWhy() throws {
        let house = try House.judging("car")
        house.comesHome((1200, 45), (330, 5))
        #expect(house.pulses == [])
        #expect(house.lastDecision == "Not opening door main for mira: the last 330 m took 4 minutes.")
        #expect(try house.hubd("status").text.contains("Not opened: the last 330 m took 4 minutes."))
        house.at(2100).beacon("leave")
        house.at(2110).position("mira", metres: 60, ["vel": 40])
        house.at(2120).beacon("enter")
        #expect(house.at(2200).pulses == [])
    }

    @Test func aCarMayCrawlUpTheDrive() throws {
        let house = try House.judging("car")
        house.comesHome((1200, 45), (130, 5))
        #expect(house.pulses == [2000])
        #expect(house.lastDecision.contains("km/h"))
    }

    @Test(arguments: [("walking", 12.0, false), ("cycling", 30, false), ("automotive", 4, true), ("walking", 45, true)])
    func theMotionSensorsCount(activity: String, speed: Double, opens: Bool) throws {
        let house = try House.judging("car")
        house.comesHome((600, speed), with: ["motionactivities": [.string(activity)]])
        #expect(house.pulses.count == (opens ? 1 : 0))
    }

    @Test(arguments: [(1.0, [2001.0]), (5.0, [Double]())])
    func theFixAfterTheEnterCountsIfItComesAtOnce(delay: Double, pulses: [Double]) throws {
        let house = try House.judging("car")
        house.at(2000).beacon("enter")
        house.at(2000 + delay).position("mira", metres: 70, age: delay + 5, ["vel": 30])
        #expect(house.at(2010).pulses == pulses)
        #expect(house.lastDecision.contains(pulses.isEmpty ? "too little" : "reported 30 km/h"))
    }

    @Test(arguments: [("walking", [Double]()), ("automotive", [2000.0]), ("", [2001.5])])
    func anOldWordOfTheMotionSensorsWaitsForTheNext(next: String, pulses: [Double]) throws {
        let house = try House.judging("car")
        house.at(1915).position("mira", metres: 200, ["motionactivities": ["automotive"]])
        house.at(2000).beacon("enter")
        if !next.isEmpty { house.position("mira", metres: 30, ["motionactivities": [.string(next)]]) }
        #expect(house.at(2010).pulses == pulses)
    }

    @Test func aFixThatJumpsBackMakesNoCarOfAWalker() throws {
        let house = try House.judging("car")
        for metres in [300.0, 250, 200, 150, 100] {
            house.at(2020 - 0.9 * metres).position("mira", metres: metres, ["vel": 4])
        }
        house.at(1990).position("mira", metres: 230, ["acc": 65])
        house.at(2000).beacon("enter")
        #expect(house.at(2010).pulses == [])
    }

    @Test func aSimulatedExitNeedsNoEvidenceUnlessARealTripFollows() throws {
        for isReal in [false, true] {
            let house = try House.judging("car")
            try house.at(1900).hubd("arrival", "simulate-exit", "mira")
            if isReal { house.position("mira", metres: 9000) }
            house.at(2300).beacon("enter")
            #expect(house.at(2310).pulses == (isReal ? [] : [2300]))
        }
    }

    @Test func vagueFixesShowNoSpeed() throws {
        let house = try House.judging("bicycle")
        house.at(1980).position("mira", metres: 400, ["acc": 150])
        house.at(1999).position("mira", metres: 90, ["acc": 65])
        house.at(2000).beacon("enter")
        #expect(house.at(2010).pulses == [])
    }

    @Test(arguments: [("ON", 4.0, true), ("OFF", 45, false)])
    func theOwnersEntitySettlesIt(word: String, speed: Double, opens: Bool) throws {
        let house = try House.judging("car, in_car: input_boolean.link", more: "input_boolean: {link: {}}")
        house.send("hub/input_boolean/link/set", word)
        house.comesHome((600, speed))
        #expect(house.pulses == (opens ? [2000] : []))
        #expect(house.lastDecision.contains("input_boolean.link says"))
    }

    @Test func someoneWhoLingersInTheStreetIsAskedOnce() throws {
        let house = try House.judging("car")
        house.at(1000).position("mira", metres: 80, ["vel": 30])
        for (time, event) in [(1700.0, "enter"), (1750, "leave"), (1800, "enter")] {
            house.at(time).beacon(.string(event))
        }
        #expect(house.hub.events("arrival").suffix(3).map { $0["decision"] } == ["ended", "in_doubt", "refused"])
        #expect(house.pulses == [])
    }

    @Test func aTagSettlesIt() throws {
        let house = try House(edits: ["beacon: car, door: main": "beacon: car, door: main, arrives_by: car"])
        house.at(300).drivesOff("theo")
        house.at(900).position("theo", metres: 50)
        house.tag(from: 905)
        #expect(house.pulses == [905])
    }

    // MARK: The phone's mode

    private func modes(_ house: House) throws -> [String] {
        try house.hub.sent.filter { $0.topic == "owntracks/mira/phone/cmd" && $0.payload.contains("setConf") }.map {
            "\(try JSON(parsing: Array($0.payload.utf8))["configuration"]["monitoring"].text) at \(Int($0.time.seconds))"
        }
    }

    @Test func anIPhoneThatGetsHomeNeedsNoOrder() throws {
        let house = try House.judging("car")
        house.at(100).transition("mira", "enter", "near-home", kind: "c")
        house.at(200).fence("mira", "enter")
        #expect(try modes(house.at(5000)) == [])
    }

    @Test func androidIsToldBothModes() throws {
        let house = try House.judging("car")
        house.at(100).transition("mira", "enter", "near-home|2|1", kind: "c")
        house.at(200).transition("mira", "enter", "home|1|1", kind: "c")
        house.transition("mira", "enter", "near-home|2|1", kind: "c")
        #expect(try modes(house.at(5000)) == ["2 at 100", "1 at 200"])
    }

    @Test func aPhoneThatNeverGetsHomeIsToldToRestUntilItDoes() throws {
        let house = try House.judging("car")
        house.at(100).transition("mira", "enter", "near-home", kind: "c")
        try house.restart(at: 500, reed: "closed")
        house.at(1100).position("mira", metres: 700, ["m": 2, "inregions": ["near-home|2|1"]])
        #expect(try modes(house.at(9000)) == ["1 at 1000", "1 at 2000"])
    }
}
