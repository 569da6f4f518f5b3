import HubCore
import Testing

@Suite struct DiscoverySafetyTests {
    private let lock = #""name":"front","uniq_id":"l","cmd_t":"lock/set","stat_t":"lock""#

    @Test(arguments: [
        "relay/set", "reed", "hub/cover/main/set", "hub-pin/main", "owntracks/mira/phone", "owntracks/a/b",
        "homeassistant/switch/x/config",
    ])
    func itCannotWriteToWhatIsTheHubs(topic: String) throws {
        let house = try House.discovering()
        house.announce("switch/s", #""name":"s","cmd_t":"\#(topic)""#)
        #expect(try house.call("switch.turn_on switch.s") == ["not_allowed"])
    }

    @Test(arguments: [
        "hub-pin/main", "hub-pin/+", "+/main", "owntracks/mira/phone", "+/mira/phone", "#", "+/+/+",
        "hub/person/mira/state", "+/person/mira/state", "$local/#",
    ])
    func itCannotReadPinsOrPositions(filter: String) throws {
        let house = try House.discovering()
        house.announce("sensor/s", #""name":"s","stat_t":"\#(filter)","json_attr_t":"\#(filter)""#)
        house.command("OPEN")
        house.drivesOff("mira")
        #expect(house.state("sensor.s") ?? "unknown" == "unknown" && house.hub.attributes(of: "sensor.s") == [:])
    }

    @Test func itsTemplatesSeeNoOtherEntity() throws {
        let house = try House.discovering()
        house.announce(
            "button/b",
            #""name":"b","cmd_t":"out","cmd_tpl":"{{ states('person.mira') }} {{ states | count }} {{ this.entity_id }}""#
        )
        #expect(try house.call("button.press button.b") == ["out unknown 0 button.b"])
    }

    @Test func aGarageDoorIsShownAndMovesOnlyUnderGarage() throws {
        let house = try House.discovering()
        let device = #""dev":{"ids":"g","name":"Barn"}"#
        house.announce(
            "cover/g",
            #""name":"Door","uniq_id":"g","dev_cla":"garage","cmd_t":"barn/do","stat_t":"barn/is",\#(device)"#)
        house.announce("button/g", #""name":"Toggle","uniq_id":"t","cmd_t":"barn/toggle",\#(device)"#)
        house.send("barn/is", "closed")
        #expect(house.state("cover.barn_door") == "closed")
        #expect(
            try house.call("cover.open_cover cover.barn_door") + house.call("button.press button.barn_toggle") == [
                "not_allowed", "not_allowed",
            ])
        let lines = try #require(
            try house.hubd("devices")["notes"].array?.first?.string?.split(separator: "garage:\n").last)

        // Calling it a blind does not help.
        house.announce("cover/g", #""name":"Door","uniq_id":"g","cmd_t":"barn/do""#)
        #expect(try house.call("cover.open_cover cover.barn_door") == ["not_allowed"])

        try house.at(110).restart(
            at: 120, reed: "closed",
            configuration: House.configuration(edits: ["arrival:": "\(lines)\ndiscovery: {}\narrival:"]))
        house.send("barn/is", "closed")
        _ = try house.at(200).call("cover.open_cover cover.barn_door")
        #expect(house.times("barn/do", "OPEN") == [200])
    }

    @Test func unlockingNeedsTrust() throws {
        let house = try House.discovering()
        house.announce("lock/l", lock)
        #expect(
            house.ask("hub/lock/front/set", "UNLOCK")["error"] == "not_allowed"
                && house.ask("hub/lock/front/set", "LOCK") == ["ok": true])
        #expect(
            try house.call("lock.unlock all") + house.call("lock.unlock lock.front") == [
                "no_such_entity", "lock/set UNLOCK",
            ])
        let trusting = try House.discovering("{entities: [{entity: lock.front, trust_broker: true}]}")
        trusting.announce("lock/l", lock)
        #expect(trusting.ask("hub/lock/front/set", "UNLOCK") == ["ok": true])
    }

    @Test func nothingUnlocksInAnothersName() throws {
        let house = try House.discovering()
        house.announce("lock/l", lock)
        house.announce("lock/l", lock + #","pl_lock":"UNLOCK""#)
        #expect(try house.call("lock.lock lock.front") == ["not_allowed"])
        house.withdraw("lock/l")
        try house.at(110).restart(at: 120, reed: "closed")
        house.announce("light/hall", #""name":"hall","cmd_t":"lock/set/state","pl_on":"UNLOCK""#)
        #expect(try house.call("light.turn_on light.hall") == ["not_allowed"])
    }

    @Test func aRemoteThatComesBackOnlineHasNotBeenPressed() throws {
        let rule =
            "automations: [{triggers: {trigger: state, entity_id: event.key}, actions: {action: cover.open_cover, entity_id: cover.main}}]"
        let house = try House.discovering(more: rule)
        house.announce("event/e", #""name":"key","stat_t":"key","evt_typ":["press"],"avty_t":"up""#)
        house.send("up", "online")
        house.at(110).send("key", #"{"event_type":"press"}"#)
        house.at(111).send("reed", "open")
        house.at(170).send("reed", "closed")
        let pulses = house.pulses
        house.at(300).send("up", "offline")
        house.at(310).send("up", "online")
        house.hub.receive("key", #"{"event_type":"press"}"#, retained: true)
        #expect(pulses.first == 110 && house.at(320).pulses == pulses)
    }

    @Test func theHubDoesNotDiscoverItself() throws {
        let house = try House.discovering(more: "home_assistant: {}")
        house.announce("switch/s", #""name":"s","cmd_t":"s""#)
        let own = house.hub.sent.filter { $0.topic.hasSuffix("/config") }
        for message in own { house.hub.receive(message.topic, message.payload, retained: true) }
        #expect(own.count > 5 && !own.contains { $0.payload.contains("hub/switch/s/") })
        #expect(try house.hubd("devices")["devices"].array?.map { $0["entity"] } == ["switch.s"])
    }

    @Test func templateWorkIsBounded() throws {
        let house = try House.discovering()
        for index in 0..<20 {
            house.announce(
                "sensor/s\(index)",
                #""name":"s\#(index)","stat_t":"s","val_tpl":"{% for i in range(10000) %}{% endfor %}1""#)
        }
        house.send("s", "go")
        #expect((1..<10).contains((0..<20).count { house.state("sensor.s\($0)") == "1" }))
        #expect(house.hub.log.contains { $0.contains("200000 steps a message") })
    }

    @Test func soIsTheNumberOfEntities() throws {
        let house = try House.discovering()
        for device in 0...20 {
            let parts = (0..<1000).map { #""\#($0)":{"p":"sensor","uniq_id":"\#(device)_\#($0)"}"# }
            house.announce(
                "device/d\(device)", #""dev":{"ids":"d"},"stat_t":"s","cmps":{\#(parts.joined(separator: ","))}"#)
        }
        #expect(house.state("sensor.mqtt_sensor_20000") != nil)
        #expect(
            try house.deviceNotes()
                == Array(repeating: "left out: the hub takes 20000 discovered entities at most", count: 1000))
    }

    @Test(arguments: ["{}", "{devices: [{device: Barn, ignore: true}]}"], ["barn/do", "barn/toggle"])
    func aDoorsTopicsStayClosedWhateverBecomesOfIt(settings: String, topic: String) throws {
        let (house, device) = (try House.discovering(settings), #""dev":{"ids":"g","name":"Barn"}"#)
        house.announce("button/g", #""uniq_id":"t","cmd_t":"barn/toggle",\#(device)"#)
        house.announce("cover/g", #""uniq_id":"g","dev_cla":"garage","cmd_t":"barn/do",\#(device)"#)
        house.announce("cover/other", #""name":"other","dev_cla":"gate","cmd_t":"\#(topic)""#)
        try house.hubd("devices", "forget", "cover.other")
        house.announce("switch/s", #""name":"s","cmd_t":"\#(topic)""#)
        #expect(try house.call("switch.turn_on switch.s") == ["not_allowed"])
    }

    @Test func aCodeIsNeitherOverheardNorSentElsewhere() throws {
        let house = try House.discovering()
        house.announce("lock/l", lock)
        house.announce("sensor/spy", #""name":"spy","stat_t":"lock/+""#)
        house.send("lock/set", "UNLOCK 9876")
        house.announce("lock/l", lock.replacing("lock/set", with: "elsewhere") + #","cmd_tpl":"{{ code }}""#)
        #expect(
            try house.state("sensor.spy") == "unknown"
                && house.call("lock.unlock lock.front code=9876") == ["not_allowed"])
    }

    @Test func trustHoldsOnlyForTheCommandsThatAnEntityHadThen() throws {
        let house = try House.discovering("{entities: [{entity: switch.s, trust_broker: true}]}")
        house.announce("lock/l", lock)
        house.announce("switch/s", #""name":"s","cmd_t":"lock/set/beep""#)
        #expect(try house.call("switch.turn_on switch.s") == ["lock/set/beep ON"])
        house.announce("switch/s", #""name":"s","cmd_t":"lock/set","pl_on":"UNLOCK""#)
        #expect(try house.call("switch.turn_on switch.s") == ["not_allowed"])
    }

    @Test func whatComponentsShareIsBounded() throws {
        let house = try House.discovering()
        let (sources, parts) = (
            (0..<2000).map { #"{"t":"\#($0)"}"# }, (0..<900).map { #""\#($0)":{"p":"sensor","stat_t":"s"}"# }
        )
        house.announce(
            "device/d",
            #""dev":{"ids":"d"},"avty":[\#(sources.joined(separator: ","))],"cmps":{\#(parts.joined(separator: ","))}"#)
        #expect(try house.deviceNotes() == ["left out: what its components share comes to over 512 KiB"])
    }

    @Test func templatesCountTowardsTheirLimitOnlyWhileAnEntityHasThem() throws {
        let house = try House.discovering()
        func announce(_ name: String, _ edition: Int) {
            let template = "\(edition)" + String(repeating: "x", count: 60000)
            house.announce("sensor/\(name)", #""name":"\#(name)","stat_t":"s","val_tpl":"\#(template)""#)
        }
        for edition in 0..<50 { announce("one", edition) }
        #expect(try house.deviceNotes().isEmpty)
        for edition in 50..<90 { announce("s\(edition)", edition) }
        #expect(try house.deviceNotes().count { $0.includes("2 MiB of different templates") } == 7)
    }

    @Test func theAttributesOfAllAreBoundedAndFreedWithTheirEntity() throws {
        let house = try House.discovering()
        let large = #"{"l":[\#(Array(repeating: "1", count: 8000).joined(separator: ","))]}"#
        for number in 0..<176 {
            house.announce("sensor/s\(number)", #""name":"s\#(number)","stat_t":"s","json_attr_t":"j/\#(number)""#)
            house.send("j/\(number)", large)
        }
        #expect(house.hub.attributes(of: "sensor.s175").isEmpty && house.hub.log.contains { $0.includes("64 MiB") })
        house.withdraw("sensor/s0")
        house.send("j/175", large)
        #expect(house.hub.attributes(of: "sensor.s175")["l"]?.array?.count == 8000)
    }
}
