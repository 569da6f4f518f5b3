import HubCore
import Testing

@Suite("D4 to D7 and D10: closing safely") struct DoorClosingTests {
    @Test func eachKindOfOpeningHasItsOwnTimer() throws {
        let house = try House(door: "close_if_left_open: 5m")
        house.at(100).send("reed", "open")
        house.at(300).send("reed", "closed")
        house.at(380).send("reed", "open")
        #expect(house.at(710).pulses == [701])
    }

    @Test func holdLastsUntilReleasedOrTheDoorCloses() throws {
        let house = try House()
        house.openAt100()
        house.at(147).command("HOLD")
        try house.restart(at: 500, reed: "open")
        #expect(house.at(2000).hub.events("left_open") == [])
        house.command("RELEASE")
        house.at(2036).command("HOLD")
        house.at(2048).send("reed", "closed")
        #expect(house.at(2050).hub.state(of: "switch.main_hold") == "off")
        #expect(house.pulses == [100, 2035])
    }

    @Test func keepOpenWhileCountsAfreshFromTheLastOneGoingOff() throws {
        let house = try House(door: "keep_open_while: [light.bench, binary_sensor.beam]")
        house.openAt100()
        house.at(147).hub.send("ON", to: EntityID(.light, "bench"))
        house.at(200).send("beam", "open")
        house.at(300).hub.send("OFF", to: EntityID(.light, "bench"))
        house.at(399).send("beam", "closed")
        #expect(house.at(440).pulses == [100, 435])
    }

    @Test func keepOpenWhileInDoubtHoldsTheTimerBackButNotACommand() throws {
        let house = try House(door: "keep_open_while: light.bench")
        house.openAt100()
        house.at(120).send("bench/status", "offline")
        house.at(300).command("CLOSE")
        #expect(house.at(310).pulses == [100, 305])
        #expect(house.problems == ["keep_open_unknown"])
    }

    @Test func keepOpenWhileCountsAfreshAlsoAfterAGap() throws {
        let house = try House(door: "keep_open_while: binary_sensor.beam")
        house.at(50).send("beam", "open")
        house.openAt100()
        house.at(200).send("beam/status", "offline")
        house.at(300).send("beam/status", "online")
        house.send("beam", "closed")
        #expect(house.at(340).pulses == [100, 335])
    }

    @Test func stopOnAClosedDoorLeavesTheNextOpeningItsTimer() throws {
        let house = try House()
        house.at(50).command("STOP")
        house.openAt100()
        #expect(house.at(160).pulses == [100, 150])
    }

    @Test func theWarningSoundsFlashesAndLeavesTheLightAsItWas() throws {
        let house = try House()
        house.openAt100()
        house.at(120).hub.send("OFF", to: EntityID(.light, "ceiling"))
        house.at(147).command("CLOSE")
        house.at(160)
        #expect(house.times("buzzer", "ON") == [145])
        #expect(house.times("buzzer", "OFF") == [0, 150])
        #expect(house.times("light", "ON") == [100, 145, 146, 147, 148, 149])
        #expect(house.last("light") == "OFF")
        #expect(house.times("hub/light/ceiling/state", "on") == [100])
        #expect(house.pulses == [100, 150])
    }

    @Test(arguments: [("OPEN", [100.0, 183]), ("TOGGLE", [100, 183]), ("STOP", [100]), ("HOLD", [100])])
    func aCommandCancelsTheWarning(word: String, pulses: [Double]) throws {
        let house = try House()
        house.openAt100()
        house.at(148).command(word)
        #expect(house.last("buzzer") == "OFF")
        #expect(house.at(190).pulses == pulses)
    }

    @Test func theDoorClosingInTheLastInstantCancelsThePulse() throws {
        let house = try House()
        house.openAt100()
        house.at(149.9).send("reed", "closed")
        #expect(house.at(500).pulses == [100])
    }

    @Test func anOpenerThatWarnsByItselfIsPulsedAtOnce() throws {
        let house = try House(edits: [House.warning: "warning: by_opener"])
        house.openAt100()
        #expect(house.at(150).pulses == [100, 145])
    }

    @Test func withoutAWarningTheHubOpensButNeverCloses() throws {
        let house = try House(door: "trust_broker: true", edits: [House.warning: "", "auto_close: 30s": ""])
        house.openAt100()
        #expect(house.at(200).command("CLOSE")["error"] == "no_warning")
        #expect(house.ask("hub/number/main_auto_close/set", "30")["error"] == "unsafe")
        #expect(house.at(1000).pulses == [100])
    }

    @Test(arguments: [
        ("relay/status", "relay_offline"), ("buzzer/status", "warning_offline"), ("light/status", "warning_offline"),
    ])
    func anOfflineDeviceVoidsTheWarning(topic: String, problem: String) throws {
        let house = try House()
        house.openAt100()
        house.at(149).send(topic, "offline")
        #expect(house.attribute("held_back") == .string(problem))
        house.at(300).send(topic, "online")
        #expect(house.at(310).pulses == [100, 305])
        #expect(house.problems == [problem])
    }

    @Test func aBrokenBeamIsNoAttemptHoweverOftenAndHoweverShort() throws {
        let house = try House(door: "obstruction_sensor: beam")
        house.openAt100()
        for time in [149.0, 153, 157] {
            house.at(time).send("beam", "open")
            house.at(time + 0.25).send("beam", "closed")
        }
        #expect(house.at(170).pulses == [100, 162.65])
        #expect(house.problems == ["beam_broken"])
    }

    @Test func aBeamThatIsOfflineOrSilentHoldsTheClosingBack() throws {
        let house = try House(door: "obstruction_sensor: beam")
        house.openAt100()
        house.at(120).send("beam/status", "offline")
        house.at(200).send("beam/status", "online")
        house.at(300).send("beam", "closed")
        #expect(house.at(310).pulses == [100, 305])
    }

    @Test(arguments: [true, false]) func aSensorThatWasOfflineMustSpeakBeforeTheDoorCloses(byCommand: Bool) throws {
        let house = try House()
        house.openAt100()
        if byCommand { house.at(118).command("CLOSE") }
        house.at(120).send("reed/status", "offline")
        house.at(200).send("reed/status", "online")
        house.at(300).send("reed", "open")
        #expect(house.at(330).pulses == [100, 325])
        #expect(house.problems == ["sensor_offline", "sensor_offline", "sensor_silent", "just_started"])
    }

    @Test func aBrokerOutageVoidsTheWarningAndBringsAQuietTime() throws {
        let house = try House()
        house.openAt100()
        house.at(148).hub.setBroker(up: false)
        #expect(house.door == "unknown")
        house.at(149).hub.setBroker(up: true)
        house.send("reed", "open")
        #expect(house.last("buzzer") == "OFF")
        #expect(house.at(180).pulses == [100, 174])
    }

    @Test func aWiredDoorClosesWhileTheBrokerIsAway() throws {
        let house = try House(edits: [
            "{mqtt: {topic: relay, availability: relay/status}}": "{simulated: {}}",
            "{mqtt: {topic: reed, availability: reed/status}}": "{simulated: {}}",
            House.warning: "warning: {buzzer: {simulated: {}}}",
        ])
        house.at(100).command("OPEN")
        house.at(120).hub.setBroker(up: false)
        #expect(house.door == "open")
        #expect(house.at(170).door == "closed")
    }

    @Test func aBlockedDoorGetsTwoAttemptsUntilItHasReadClosed() throws {
        let house = try House()
        house.openAt100()
        house.at(171).send("reed", "open")
        #expect(house.door == "open")
        try house.at(300).restart(at: 320, reed: "open")
        #expect(house.at(400).command("CLOSE")["error"] == "stuck")
        house.command("OPEN")
        house.at(450).send("reed/status", "offline")
        #expect(house.command("TOGGLE")["error"] == "stuck")
        house.send("reed/status", "online")
        house.at(500).send("reed", "closed")
        #expect(house.attribute("problem") == .null)
        #expect(house.pulses == [100, 150, 190])
        #expect(house.problems.prefix(2) == ["did_not_close", "stuck"])
    }

    @Test func aPowerCutDuringAnAttemptDoesNotForgetIt() throws {
        let house = try House()
        house.openAt100()
        try house.at(151).restart(at: 200, reed: "open")
        house.at(221).send("reed", "open")
        #expect(house.at(2000).pulses == [100, 150, 246])
        #expect(house.attribute("problem") == "stuck")
    }

    @Test func openCallsOffTheSecondAttempt() throws {
        let house = try House()
        house.at(50).send("reed", "open")
        house.at(100).command("CLOSE")
        house.at(130).command("OPEN")
        #expect(house.at(1000).pulses == [105])
    }

    @Test func aDoorThatClosedAndWasOpenedAgainIsNotRetried() throws {
        let house = try House()
        house.openAt100()
        house.at(162).send("reed", "closed")
        house.at(165).send("reed", "open")
        #expect(house.at(500).pulses == [100, 150])
        #expect(house.problems == [])
    }

    @Test func aDoorThatReversesToItsOpenSensorIsOpenAtOnceButRetriedNoSooner() throws {
        let house = try House(door: "open_sensor: top")
        house.openAt100()
        house.at(114).send("top", "closed")
        house.at(151).send("top", "open")
        house.at(156).send("top", "closed")
        #expect(house.at(157).door == "open")
        #expect(house.at(200).pulses == [100, 150, 190])
    }

    @Test func anOpenDoorRemindsAgainAndAgainAlsoWithItsSensorGone() throws {
        let house = try House()
        house.at(100).send("reed", "open")
        house.at(1000).send("reed/status", "offline")
        #expect(house.at(2000).times("hub/events/left_open") == [716, 1316, 1916])
    }

    @Test func theLaterAutoCloseSettingWins() throws {
        let house = try House(door: "trust_broker: auto_close")
        #expect(house.ask("hub/number/main_auto_close/set", "nan")["error"] == "malformed")
        house.ask("hub/number/main_auto_close/set", "90")
        try house.restart(at: 10, reed: "closed")
        house.openAt100()
        #expect(house.at(211).pulses == [100, 210])
        try house.restart(at: 300, reed: "closed", configuration: House.configuration(edits: ["30s": "45s"]))
        #expect(house.hub.state(of: "number.main_auto_close") == "45")
        try house.restart(at: 400, reed: "closed")
        #expect(house.hub.state(of: "number.main_auto_close") == "30")
    }
}
