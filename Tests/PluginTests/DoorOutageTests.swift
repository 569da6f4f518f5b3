import HubCore
import Testing

/// What a door makes of an outage in the middle of its work.
@Suite struct DoorOutageTests {
    private static let notifying: KeyValuePairs = ["arrival:": House.notify + "arrival:"]

    private func reboot(_ house: House, at seconds: Double) throws {
        house.hub.cutPower()
        house.at(seconds).hub.stepClock(by: .zero)
        try house.hub.start()
        house.hub.stepClock(by: .zero)
    }

    @Test(arguments: [false, true])
    func whatTheBrokerKeptThroughAnOutageClosesNothing(isReboot: Bool) throws {
        let house = try House()
        house.openAt100()
        house.at(120)
        if isReboot {
            try reboot(house, at: 130)
        } else {
            house.hub.setBroker(up: false)
            house.at(130).hub.setBroker(up: true)
        }
        house.hub.receive("reed", "open", retained: true)
        #expect(house.at(300).pulses == [100] && house.attribute("held_back") == "sensor_silent")
        house.send("reed", "open")
        #expect(house.at(330).pulses == [100, 325])
    }

    @Test(arguments: [("open", [100]), ("", [100]), ("closed", [100, 155])])
    func aDoorThatIsFoundBetweenItsEndsIsNotSentUp(top: String, pulses: [Double]) throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(114).send("top", "closed")
        try reboot(house.at(120), at: 130)
        house.send("reed", "open")
        house.send("top", top)
        #expect(house.at(160).pulses == pulses)
    }

    @Test func aClosingThatThePowerCutShortIsNotRepeatedOnTheOpenSensorsWordAlone() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(114).send("top", "closed")
        try reboot(house.at(150.1), at: 200)
        house.send("reed", "open")
        house.send("top", "closed")
        house.at(230).send("reed", "open")
        #expect(house.at(400).pulses == [100, 150] && house.attribute("held_back") == "between_ends")
    }

    @Test func aDoubtedSensorThatSpeaksAfterALongSilenceGetsTimeForTheTravel() throws {
        let house = try House()
        house.openAt100()
        house.at(200).send("reed", "garbled")
        house.at(400).send("reed", "open")
        #expect(house.at(430).pulses == [100, 150, 425])
    }

    @Test func aFaultThatFlickersIsStillTold() throws {
        let house = try House(edits: Self.notifying)
        for time in stride(from: 100.0, through: 650, by: 110) {
            house.at(time).send("reed", "garbled")
            if time < 650 { house.at(time + 105).send("reed", "closed") }
        }
        #expect(house.at(701).notices.count(where: { $0.contains("may be open or closed") }) == 1)
    }

    @Test func aDoorThatTurnsOutOpenIsToldByWhenTheHubLostSightOfIt() throws {
        let house = try House(door: "open_sensor: top", edits: Self.notifying)
        house.at(100).send("top", "closed")
        house.at(600).send("reed", "open")
        #expect(house.at(702).notices.contains { $0.contains("still open") })
    }

    @Test func sensorsThatDisagreeAreAskedAgain() throws {
        let house = try House(door: "open_sensor: top", edits: [House.reed: "{tasmota: {topic: t}}"], reed: nil)
        house.send("stat/t/STATUS10", #"{"StatusSNS":{"Switch1":"OFF"}}"#)
        house.at(100).send("top", "closed")
        #expect(house.at(110).times("cmnd/t/STATUS").last == 106)
    }

    @Test func aZigbeeContactOnMainsIsAskedInCaseItsReportWasLost() throws {
        let house = try House(edits: [House.reed: "{zigbee2mqtt: {name: z}}"], reed: nil)
        let exposes = #"{"exposes":[{"property":"contact","access":5}]}"#
        house.send(
            "zigbee2mqtt/bridge/devices",
            #"[{"ieee_address":"0x1","friendly_name":"z","type":"Router","definition":\#(exposes)}]"#)
        house.send("zigbee2mqtt/z", #"{"contact":true}"#)
        #expect(house.at(700).times("zigbee2mqtt/z/get").suffix(2) == [300, 600])
    }

    @Test func aDoorThatAClosingPulseRaisedOutOfSightIsClosedAgain() throws {
        let house = try House()
        house.openAt100()
        house.at(150.1).send("reed", "closed")
        house.at(152).send("reed/status", "offline")
        house.at(200).send("reed/status", "online")
        house.send("reed", "open")
        #expect(house.at(260).pulses == [100, 150, 250])
    }

    @Test func aDoorThatOpenedAsItsSensorDroppedOffIsClosedAgain() throws {
        let house = try House()
        house.at(100).command("OPEN")
        house.at(180).send("reed/status", "offline")
        house.at(200).send("reed/status", "online")
        house.send("reed", "open")
        #expect(house.at(260).pulses == [100, 250])
    }

    @Test func aDoorThatOpenedAsItsSensorDroppedOffIsToldFromThatOpening() throws {
        let contact = Responder.contacts[0]
        let house = try House(
            edits: [House.reed: contact.entry("c"), "arrival:": House.notify + "arrival:"], reed: nil)
        house.tell(contact, isClosed: true)
        house.at(100).command("OPEN")
        house.run(until: 100.25, with: contact, named: "c", isClosed: true)
        house.at(190).send("c/online", "false")
        #expect(house.at(716).notices.contains { $0.contains("may be open or closed") })
    }

    @Test func aSensorThatMissesAnOpeningAndAClosingLeavesNoClosedDoorTakenForOpen() throws {
        let house = try House(door: "open_sensor: top", "close_if_left_open: 2m")
        house.at(100).command("OPEN")
        house.at(130).send("top", "closed")
        house.at(140).send("top", "open")
        house.at(200).send("reed", "closed")
        #expect(house.at(900).pulses == [100] && house.door == "closed")
    }

    @Test func aRelayThatCannotSayWhenItIsBackIsSwitchedOffUntilItListens() throws {
        let house = try House(edits: [House.relay: "{mqtt: {topic: relay}}", "auto_close: 30s": ""])
        house.openAt100()
        house.at(110).hub.virtual.hasSubscriber = { $0 != "relay" }
        house.at(223).hub.virtual.hasSubscriber = { _ in true }
        #expect(house.at(400).times("relay", "OFF").filter { $0 > 0 } == [100.3, 220.3, 222.3, 224.3])
    }

    @Test func aPulseThatBypassesTheBrokerDoesNotOutrunABuzzerBehindIt() throws {
        let house = try House(edits: [House.relay: "{simulated: {}}"])
        house.openAt100()
        #expect(house.at(160).times("buzzer", "OFF").last == 150.25)
    }
}
