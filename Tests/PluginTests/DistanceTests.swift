import HubCore
import Testing

extension House {
    /// The ceiling's sensor reports twice a second.
    func echoes(_ payload: String, from start: Double, to end: Double) {
        for time in stride(from: start, to: end, by: 0.5) { at(time).send("echo", payload) }
    }

    static func faults(_ edits: KeyValuePairs<String, String>) -> String {
        do { _ = try House(edits: edits) } catch { return "\(error)" }
        return ""
    }
}

@Suite struct DistanceTests {
    private static let ceiling = """
        distance: {ceiling: {mqtt: {topic: echo, unit: cm}, door: 30cm, car: 110cm, floor: 260cm}}
        door_sensor:
          overhead: {distance: {sensor: ceiling}}
        """

    private func house(sensors: String = "open_sensor: overhead") throws -> House {
        let house = try House(edits: ["door_sensor:": Self.ceiling, "closed_sensor: reed": sensors])
        house.echoes("260", from: 0, to: 100)
        return house
    }

    private func parked(_ house: House) -> String? { house.hub.state(of: "binary_sensor.ceiling_parked") }

    @Test func strayEchoesAndAPasserByChangeNothing() throws {
        let house = try house()
        let before = house.hub.sent.count
        for (index, stray) in ["30", "0", "nan", "900", "110"].enumerated() {
            house.at(100 + 3 * Double(index)).send("echo", stray)
            house.echoes("261", from: 100.5 + 3 * Double(index), to: 103 + 3 * Double(index))
        }
        #expect(house.hub.sent.count == before)
        house.echoes("100", from: 115, to: 125)
        house.echoes("260", from: 125, to: 160)
        #expect(!house.hub.sent[before...].contains { $0.topic.contains("parked") || $0.topic.contains("cover") })
        #expect(parked(house) == "off")
    }

    @Test func aCarIsParkedUntilTheDoorHidesIt() throws {
        let house = try house()
        house.echoes("112", from: 100, to: 125)
        #expect(parked(house) == "on")
        #expect(house.hub.state(of: "sensor.ceiling") == "1.12")
        house.echoes("30", from: 125, to: 128)
        #expect(parked(house) == "unknown")
    }

    @Test(arguments: ["nan", "0", "450", nil])
    func noEchoIsUnknownAndNeverClosed(payload: String?) throws {
        let house = try house()
        house.echoes("30", from: 100, to: 130)
        #expect(house.door == "open")
        if let payload { house.echoes(payload, from: 130, to: 400) }
        #expect(house.at(400).door == "unknown")
        #expect(house.pulses == [])
    }

    @Test func aloneItWarnsBeforeEachPulseAndClosesOnlyWhatItSeesOpen() throws {
        let house = try house()
        #expect(house.attribute("assumed") == true)
        house.command("OPEN")
        house.echoes("260", from: 100, to: 112)
        house.echoes("30", from: 112, to: 160)
        house.echoes("260", from: 160, to: 200)
        #expect(house.pulses == [104.5, 154.5])
        #expect(house.door == "closed" && house.attribute("assumed") == true)
    }

    @Test func aDoorThatNeverCameUpGetsNoClosingPulse() throws {
        let house = try house()
        house.command("OPEN")
        house.echoes("260", from: 100, to: 400)
        #expect(house.pulses == [104.5])
        #expect(house.door == "closed" && house.problems == ["did_not_open"])
    }

    @Test func aDoorThatClosedDuringASilenceIsNotTakenForOpen() throws {
        let house = try house()
        house.echoes("30", from: 100, to: 130)
        house.echoes("260", from: 200, to: 260)
        house.command("CLOSE")
        house.echoes("260", from: 260, to: 300)
        #expect(house.door == "closed" && house.pulses == [])
    }

    @Test func aRaisedTailgateIsNoDoor() throws {
        let house = try house()
        house.echoes("50", from: 100, to: 115)
        #expect(house.door == "closed")
    }

    @Test(arguments: ["20", "38", "50", "190"]) func aSensorStuckBetweenItsLevelsProvesNothing(centimetres: String)
        throws
    {
        let house = try house()
        house.echoes(centimetres, from: 100, to: 1200)
        #expect(house.door == "unknown" && house.pulses == [])
    }

    @Test func aDoorThatTurnsBackIsNotTakenForClosed() throws {
        let house = try house()
        house.echoes("30", from: 100, to: 130)
        house.command("CLOSE")
        house.echoes("30", from: 130, to: 140)
        house.echoes("260", from: 140, to: 158)
        house.echoes("30", from: 158, to: 165)
        #expect(house.door == "open")
        #expect(house.problems == ["did_not_close"])
    }

    @Test func stopDoesNotPulseSinceTheDoorMayBeAtRestUnseen() throws {
        let house = try house(sensors: "closed_sensor: reed\n    open_sensor: overhead")
        house.openAt100()
        house.echoes("260", from: 101, to: 105)
        house.command("STOP")
        #expect(house.pulses == [100])
    }

    @Test func itIsNoClosedSensor() {
        let faults = House.faults(["door_sensor:": Self.ceiling, "closed_sensor: reed": "closed_sensor: overhead"])
        #expect(faults.contains("never that it is down"))
    }

    @Test(arguments: [
        ("member: SR04.Distance, unit: cm", #"{"Time":"2026-03-02T08:00:00","SR04":{"Distance":112.4}}"#),
        ("member: dist, unit: cm", #"{"dist":112,"door":0,"vehicle":1}"#), ("unit: m", "1.12"),
    ])
    func itReadsEachFirmware(settings: String, payload: String) throws {
        let house = try House(edits: ["arrival:": "distance: {ceiling: {mqtt: {topic: echo, \(settings)}}}\narrival:"])
        house.echoes(payload, from: 0, to: 2)
        #expect(house.hub.state(of: "sensor.ceiling") == "1.12")
        #expect(house.at(700).hub.state(of: "sensor.ceiling") == "unavailable")
    }

    @Test(arguments: [("110", false), ("260", true)])
    func anArrivalOpensOnlyWhileTheCarIsOut(payload: String, opens: Bool) throws {
        let house = try House(edits: [
            "door_sensor:": Self.ceiling,
            "beacon: driveway,": "beacon: driveway, parked: binary_sensor.ceiling_parked,",
        ])
        house.at(30).beacon("leave")
        house.drivesOff("mira")
        house.echoes(payload, from: 1900, to: 2000)
        house.at(2000).beacon("enter")
        #expect(house.pulses == (opens ? [2000] : []))
        #expect(house.lastDecision.contains("in the garage already") != opens)
    }
}
