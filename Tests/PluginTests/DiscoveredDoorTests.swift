import HubCore
import Testing

@Suite struct DiscoveredDoorTests {
    /// Announces a door, and restarts the hub with the lines that `hubd devices` prints for it. It is `cover.barn_door`.
    private func house(announcing members: String) throws -> House {
        let house = try House.discovering()
        house.announce("cover/g", #""name":"Barn","uniq_id":"g","dev_cla":"garage","cmd_t":"barn/do",\#(members)"#)
        let lines = try #require(
            try house.hubd("devices")["notes"].array?.first?.string?.split(separator: "garage:\n").last)
        let configuration = House.configuration(edits: ["arrival:": "\(lines)\ndiscovery: {}\narrival:"])
        try house.at(110).restart(at: 120, reed: "closed", configuration: configuration)
        return house.at(200)
    }

    private func open(_ house: House) throws -> [String] { try house.call("cover.open_cover cover.barn_door") }

    @Test func eachAvailabilityTopicKeepsItsTemplateAndItsWords() throws {
        let house = try house(
            announcing: """
                "stat_t":"barn/is","val_tpl":"{{ value_json.value }}","pl_open":255,"pl_cls":0,"stat_open":255,"stat_clsd":0,
                "avty_mode":"all","avty":[{"t":"node","val_tpl":"{{ value_json.value }}","pl_avail":true,"pl_not_avail":false},
                {"t":"driver","pl_avail":"up","pl_not_avail":"down"}]
                """)
        house.send("node", #"{"value":true}"#)
        house.send("barn/is", #"{"value":0}"#)
        house.send("driver", "down")
        #expect(house.state("cover.barn_door") == "unknown")
        house.send("driver", "up")
        house.send("barn/is", #"{"value":0}"#)
        #expect(try open(house) == ["barn/do 255"])
    }

    @Test(arguments: [("any", "closed"), ("latest", "closed"), ("all", "unknown")])
    func theAvailabilityModeIsKept(mode: String, state: String) throws {
        let house = try house(announcing: #""stat_t":"barn/is","avty_mode":"\#(mode)","avty":[{"t":"a"},{"t":"b"}]"#)
        house.send("a", "offline")
        house.send("b", "online")
        house.hub.receive("barn/is", "closed", retained: true)
        #expect(house.state("cover.barn_door") == state)
    }

    @Test func aDoorThatReportsOnlyItsPositionWorks() throws {
        let house = try house(announcing: #""pos_t":"barn/at","pos_open":0,"pos_clsd":255"#)
        house.send("barn/at", "255")
        #expect(try open(house) == ["barn/do OPEN"])
        house.at(212).send("barn/at", "0")
        #expect(house.at(230).state("cover.barn_door") == "open")
    }

    @Test(arguments: [("", ["barn/do STOP"]), (#","pl_stop":null"#, [])])
    func aDoorThatCannotStopIsSentNoStop(member: String, sent: [String]) throws {
        let house = try house(announcing: #""stat_t":"barn/is"\#(member)"#)
        house.send("barn/is", "closed")
        house.at(230).send("barn/is", "opening")
        #expect(try house.at(234).call("cover.stop_cover cover.barn_door") == sent)
    }

    @Test func itShowsOnce() throws {
        let house = try house(announcing: #""stat_t":"barn/is""#)
        house.announce("switch/relay", #""name":"Relay","cmd_t":"relay""#)
        #expect(house.state("cover.barn") == nil && house.state("switch.relay") == nil)
        #expect(try house.deviceNotes() == ["left out: it is garage.barn_door", "left out: it is garage.main"])
    }

    // MARK: A discovered lamp and siren as the warning

    private func warnedHouse() throws -> House {
        let house = try House(edits: [
            House.warning: "warning: {light: light.porch, buzzer: siren.horn}", "arrival:": "discovery: {}\narrival:",
        ])
        house.announce("light/l", #""name":"porch","cmd_t":"porch","stat_t":"porch/state""#)
        house.announce("siren/s", #""name":"horn","cmd_t":"horn""#)
        house.send("porch/state", "OFF")
        house.openAt100()
        return house.at(145)
    }

    private let lamp = Responder.outputs[3]

    @Test func theyWarnAndAreLeftAsTheyWere() throws {
        let house = try warnedHouse()
        house.run(until: 155, with: lamp, named: "porch")
        #expect(house.pulses.count == 2 && house.times("porch", "ON").count >= 5)
        #expect(house.times("horn", #"{"duration":10,"state":"ON"}"#).first == 145)
        #expect(house.last("horn") == #"{"state":"OFF"}"# && house.state("light.porch") == "off")
    }

    @Test(arguments: ["porch", "horn"]) func oneThatIsNotReachedHoldsTheClosingBack(dead: String) throws {
        let house = try warnedHouse()
        house.hub.virtual.hasSubscriber = { $0 != dead }
        house.run(until: 400, with: lamp, named: dead == "porch" ? "other" : "porch")
        #expect(house.pulses == [100] && house.attribute("held_back") == "warning_unconfirmed")
    }

    @Test(arguments: [true, false]) func aSwitchThatReportsOnlyChangesWarnsOnceItHasSaidOn(reports: Bool) throws {
        let house = try House(edits: [
            House.warning: "warning: {buzzer: switch.horn}", "arrival:": "discovery: {}\narrival:",
        ])
        house.announce("switch/s", #""name":"horn","cmd_t":"horn","stat_t":"horn/state""#)
        house.send("horn/state", "OFF")
        house.openAt100()
        if reports { house.at(145.5).send("horn/state", "ON") }
        #expect(house.at(160).pulses == (reports ? [100, 150.5] : [100]))
    }

    @Test func anAlarmThatIsSoundingOutlastsTheClosing() throws {
        let house = try House(edits: [
            House.warning: "warning: {buzzer: siren.horn}", "arrival:": "discovery: {}\narrival:",
        ])
        house.announce("siren/s", #""name":"horn","cmd_t":"horn""#)
        house.openAt100()
        _ = try house.at(140).call("siren.turn_on siren.horn duration=300")
        #expect(house.at(160).pulses == [100, 150] && house.last("horn") == #"{"duration":300,"state":"ON"}"#)
    }

    @Test func aDimmedLampThatWasOffKeepsItsBrightness() throws {
        let house = try House(edits: [
            House.warning: "warning: {light: light.porch}", "arrival:": "discovery: {}\narrival:",
        ])
        house.announce("light/l", #""name":"porch","cmd_t":"porch","schema":"json","brightness":true"#)
        _ = try house.call("light.turn_on light.porch brightness=40") + house.call("light.turn_off light.porch")
        house.openAt100()
        let orders = house.at(160).hub.sent.filter { $0.topic == "porch" }.map(\.payload)
        #expect(orders.contains(#"{"brightness":255,"state":"ON"}"#))
        #expect(orders.suffix(2) == [#"{"brightness":40,"state":"ON"}"#, #"{"state":"OFF"}"#])
    }

    @Test func aSirenIsSilencedAfterACrash() throws {
        let house = try warnedHouse()
        try house.at(146).restart(at: 150, reed: "open")
        #expect(house.at(151).last("horn") == #"{"state":"OFF"}"#)
    }
}
