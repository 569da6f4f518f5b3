import HubCore
import Testing

@Suite("D12: fresh proof before each pulse") struct DoorProofTests {
    private static let buzzer = "{mqtt: {topic: buzzer, availability: buzzer/status}}"
    private static let light = "{mqtt: {topic: light, availability: light/status}, follows: main}"

    /// The contact says that it is closed, and the time is 100.
    private func house(with contact: Responder, as sensor: String = "reed", door: String = "travel: 15s") throws
        -> House
    {
        let entry = "{mqtt: {topic: \(sensor), availability: \(sensor)/status}}"
        let house = try House(door: door, "close_if_left_open: 1m", edits: [entry: contact.entry("c")])
        house.listZigbeeRouter("c")
        house.tell(contact, isClosed: true)
        return house.at(100)
    }

    @Test(arguments: Responder.contacts) func anOpeningWaitsForTheSensorsAnswerAndNoLonger(contact: Responder) throws {
        let house = try house(with: contact)
        house.command("OPEN")
        #expect(house.pulses == [])
        house.run(until: 101, with: contact, named: "c", isClosed: true)
        #expect(house.pulses == [100.25] && house.times("buzzer", "ON") == [])
    }

    @Test(arguments: Responder.contacts) func anOpeningWithNoAnswerIsWarned(contact: Responder) throws {
        let house = try house(with: contact)
        house.command("OPEN")
        #expect(house.at(120).pulses == [107] && house.times("buzzer", "ON") == [101])
    }

    @Test(arguments: Responder.contacts, [true, false])
    func anUnattendedOpeningNeedsAnAnswerByTheEndOfItsWarning(contact: Responder, answers: Bool) throws {
        let entry = "{mqtt: {topic: reed, availability: reed/status}}"
        let rule =
            "automations: {triggers: {trigger: mqtt, topic: go}, actions: {action: cover.open_cover, entity_id: cover.main}}"
        let house = try House(edits: [entry: contact.entry("c"), "arrival:": "\(rule)\narrival:"])
        house.listZigbeeRouter("c")
        house.tell(contact, isClosed: true)
        house.at(100).send("go", "now")
        if answers { house.at(105).run(until: 110, with: contact, named: "c", isClosed: true) }
        #expect(house.at(115).pulses.count == (answers ? 1 : 0))
        #expect(house.problems.contains("sensor_silent") != answers)
    }

    @Test func aWarnedOpeningStillClosesByItselfOnceTheSensorIsBack() throws {
        let contact = Responder.contacts[0]
        let house = try house(with: contact)
        house.command("OPEN")
        house.at(125).run(until: 175, with: contact, named: "c")
        #expect(house.pulses.count == 2 && !house.hub.events("door").dropFirst().contains { $0["action"] == "closed" })
    }

    @Test(arguments: Responder.contacts) func anAnswerThatTheDoorIsOpenCallsTheOpeningOff(contact: Responder) throws {
        let house = try house(with: contact)
        house.command("OPEN")
        house.run(until: 130, with: contact, named: "c", isClosed: false)
        #expect(house.pulses == [] && house.door == "open")
    }

    @Test(arguments: Responder.contacts, [true, false])
    func aClosingWaitsUntilTheSensorAnswersAgain(contact: Responder, byCommand: Bool) throws {
        let house = try house(with: contact)
        house.tell(contact, isClosed: false)
        if byCommand { house.at(120).command("CLOSE") }
        #expect(house.at(500).pulses == [] && house.attribute("held_back") == "sensor_silent")
        #expect(house.times("buzzer", "ON").count == 1)
        house.run(until: 600, with: contact, named: "c")
        #expect(house.pulses.first.map { $0 > 500 } == true)
    }

    @Test(arguments: Responder.contacts) func aDoorThatWasClosedUnseenIsNotPulsed(contact: Responder) throws {
        let house = try house(with: contact)
        house.tell(contact, isClosed: false)
        house.at(150).run(until: 600, with: contact, named: "c", isClosed: true)
        #expect(house.pulses == [] && house.door == "closed")
    }

    @Test(arguments: Responder.contacts) func aClosingWaitsForTheBeamsAnswer(contact: Responder) throws {
        let house = try house(with: contact, as: "beam", door: "obstruction_sensor: beam")
        house.send("reed", "open")
        #expect(house.at(500).pulses == [] && house.attribute("held_back") == "beam_unknown")
        house.run(until: 570, with: contact, named: "c", isClosed: true)
        #expect(house.pulses.count == 1)
    }

    @Test(arguments: [true, false]) func stopPulsesOnlyOnTheSensorsAnswer(answers: Bool) throws {
        let contact = Responder.contacts[0]
        let house = try house(with: contact, door: "open_sensor: top")
        house.tell(contact, isClosed: false)
        house.at(105).command("STOP")
        if answers { house.run(until: 107, with: contact, named: "c") }
        #expect(house.at(110).pulses == (answers ? [105.25] : []))
        #expect(house.hub.state(of: "switch.main_hold") == (answers ? "on" : "off"))
    }

    @Test func aZigbeeContactOnABatteryIsNotAsked() throws {
        let house = try House(edits: [House.reed: "{zigbee2mqtt: {name: c}}"])
        house.send(
            "zigbee2mqtt/bridge/devices",
            #"[{"ieee_address":"0x01","friendly_name":"c","type":"EndDevice","power_source":"Battery","definition":{"exposes":[{"property":"contact","access":5}]}}]"#
        )
        house.send("zigbee2mqtt/c", #"{"contact":true}"#)
        house.at(100).command("OPEN")
        #expect(house.pulses == [100] && house.times("zigbee2mqtt/c/get") == [])
    }

    // MARK: The warning

    @Test(arguments: Responder.outputs, [true, false])
    func aWarningCountsFromItsConfirmation(output: Responder, isLight: Bool) throws {
        let house = try House(edits: [isLight ? Self.light : Self.buzzer: output.entry("w")])
        house.openAt100()
        house.at(145).run(until: 152, with: output, named: "w")
        #expect(house.pulses.count == 2 && (150.25...151).contains(house.pulses[1]))
    }

    @Test(arguments: Responder.outputs, [true, false])
    func aWarningThatIsNotConfirmedIsVoid(output: Responder, isLight: Bool) throws {
        let house = try House(edits: [isLight ? Self.light : Self.buzzer: output.entry("w")])
        house.openAt100()
        #expect(house.at(170).pulses == [100] && house.problems.contains("warning_unconfirmed"))
        house.run(until: 300, with: output, named: "w")
        #expect(house.pulses.count == 2)
    }

    @Test(arguments: Responder.outputs) func aLightThatDropsOffInTheWarningVoidsIt(output: Responder) throws {
        let house = try House(edits: [Self.light: output.entry("w")])
        house.openAt100()
        house.at(145).run(until: 147, with: output, named: "w")
        #expect(house.at(200).pulses == [100])
    }

    @Test(arguments: ["buzzer", "light"]) func aWarningThatNobodyReceivesIsVoid(topic: String) throws {
        let house = try House()
        house.hub.virtual.hasSubscriber = { $0 != topic }
        house.openAt100()
        #expect(house.at(400).pulses == [100] && house.attribute("held_back") == "warning_unconfirmed")
        house.hub.virtual.hasSubscriber = { _ in true }
        #expect(house.at(470).pulses.count == 2)
    }

    @Test func aRestartedGatewaysCachedOnIsNotTheBuzzersWord() throws {
        let house = try House(edits: [Self.buzzer: "{zigbee2mqtt: {name: w}}"])
        house.send("zigbee2mqtt/bridge/state", "offline")
        house.openAt100()
        house.at(200).send("zigbee2mqtt/bridge/state", "online")
        for (time, state) in [(200.1, "ON"), (201, "OFF"), (201.5, "ON"), (205.2, "ON"), (206.6, "ON")] {
            house.at(time).send("zigbee2mqtt/w", #"{"state":"\#(state)"}"#)
        }
        #expect(house.at(210).pulses == [100, 206.6])
    }

    // MARK: Sensors that cannot be asked

    @Test func aSecondAttemptNeedsAWordFromAfterTheTravelAlsoAcrossARestart() throws {
        let house = try House(edits: ["arrival:": House.notify + "arrival:"])
        house.openAt100()
        house.at(160).send("reed", "open")
        #expect(house.at(190).door == "unknown" && house.notices.count == 1)
        #expect(house.command("CLOSE")["error"] == "unknown_position")
        try house.at(300).restart(at: 310, reed: "open")
        #expect(house.at(1000).pulses == [100, 150])
        house.send("reed", "open")
        #expect(house.at(1030).pulses == [100, 150, 1025])
    }

    @Test func aGatewaysCachedReadingIsNoWord() throws {
        let house = try House(edits: [House.reed: "{zigbee2mqtt: {name: c}}"])
        house.send("zigbee2mqtt/c", #"{"contact":true}"#)
        house.at(100).command("OPEN")
        for time in [101.0, 175, 200] { house.at(time).send("zigbee2mqtt/c", #"{"contact":false,"battery":90}"#) }
        house.at(300).hub.setBroker(up: false)
        house.at(303).hub.setBroker(up: true)
        house.at(400).send("zigbee2mqtt/c", #"{"contact":false,"battery":89}"#)
        #expect(house.at(1000).pulses == [100, 150])
    }

    @Test func aRetainedWordFromBeforeTheTravelIsNoneAfterASilence() throws {
        let house = try House()
        house.openAt100()
        house.at(155).send("reed/status", "offline")
        house.at(200).send("reed/status", "online")
        try house.at(300).restart(at: 303, reed: "open")
        #expect(house.at(1000).pulses == [100, 150])
    }

    @Test func aDoorThatFailsToOpenTwiceIsStillClosed() throws {
        let house = try House()
        house.at(100).command("OPEN")
        house.at(200).command("OPEN")
        house.at(300).command("CLOSE")
        #expect(house.at(400).door == "closed" && house.pulses == [100, 205])
    }

    @Test func aSensorThatAlwaysAnswersLateIsGivenUpOn() throws {
        let contact = Responder.contacts[0]
        let house = try House(
            door: "obstruction_sensor: beam",
            edits: [
                "{mqtt: {topic: beam, availability: beam/status}}": contact.entry("c"),
                House.warning: "warning: by_opener",
            ])
        house.openAt100()
        for time in stride(from: 102.0, to: 2000, by: 1.2) {
            house.at(time)
            if house.times("c/rpc").last ?? 0 < time - 1 { house.tell(contact, isClosed: true) }
        }
        #expect(house.pulses == [100] && house.problems.last == "interrupted" && house.times("c/rpc").count < 30)
    }

    @Test func aBuzzerThatTwoDoorsShareMustConfirmForEach() throws {
        let buzzer = "{mqtt: {topic: buzzer, state_topic: buzzer/state}}"
        let side = "  side: {relay: {mqtt: {topic: side}}, closed_sensor: top, warning: {buzzer: \(buzzer)}}\narrival:"
        let house = try House(edits: [Self.buzzer: buzzer, "arrival:": side])
        house.openAt100()
        house.at(145.1).hub.send("CLOSE", to: EntityID(.cover, "side"))
        #expect(house.at(200).pulses == [100] && house.times("side", "ON") == [])
    }

    @Test func aDoorThatStopsBetweenItsSensorsIsNotSentUp() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(114).send("top", "closed")
        house.at(151).send("top", "open")
        house.at(172).send("reed", "open")
        #expect(house.at(400).pulses == [100, 150] && house.attribute("held_back") == "between_ends")
        house.send("top", "closed")
        #expect(house.at(410).pulses == [100, 150, 406])
    }

    @Test func noArrivalPulsesADoorThatMayHaveOpenedUnseen() throws {
        let house = try House()
        house.at(100).command("OPEN")
        #expect(house.at(200).hub.send("OPEN", to: EntityID(.cover, "main"))?.error == "sensor_silent")
        house.send("reed", "closed")
        house.hub.send("OPEN", to: EntityID(.cover, "main"))
        #expect(house.at(210).pulses == [100, 205])
    }

    // MARK: Echoes

    private func opener(orders: String = "door/set") throws -> House {
        let cover =
            "{mqtt_cover: {command_topic: \(orders), state_topic: door, payload_open: open, payload_close: closed}}"
        let house = try House(edits: [House.relay: cover, "closed_sensor: reed": ""])
        house.send("door", "closed")
        return house
    }

    @Test(arguments: ["door", "door/set"]) func anEchoOfTheOrderIsNoClosing(orders: String) throws {
        let house = try opener(orders: orders)
        house.at(50).send("door", "open")
        house.at(100).command("CLOSE")
        house.at(105.1).send("door", "closed")
        #expect(house.at(300).door == "unknown" && house.times(orders, "closed") == [105])
    }

    @Test func anEchoOfTheOrderIsNoOpening() throws {
        let house = try opener()
        house.at(100).command("OPEN")
        house.at(100.1).send("door", "open")
        #expect(house.at(300).attribute("problem") == "did_not_open" && house.times("door/set") == [100])
    }

    @Test func anOpenerWithOneContactIsStillRisingWhenItSaysOpen() throws {
        let house = try opener()
        house.at(50).send("door", "open")
        house.at(52).command("CLOSE")
        #expect(house.door == "opening" && house.at(80).times("door/set") == [71])
    }
}

extension House {
    func tell(_ contact: Responder, isClosed: Bool) {
        if let (topic, payload) = contact.report?("c", isClosed) { send(topic, payload) }
    }
}
