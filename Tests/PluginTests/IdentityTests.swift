import HubCore
import Testing

@Suite("What lasts through a rename, a new announcement and a new start") struct IdentityTests {
    private func configuration(discovery: String = "{}", _ more: String = "") -> String {
        House.configuration(edits: ["arrival:": "discovery: \(discovery)\n\(more)\narrival:"])
    }

    private func entities(of house: House) throws -> [String: JSON] {
        Dictionary(
            uniqueKeysWithValues: try house.hubd("states")["entities"].array?.map { ($0["id"].string ?? "", $0) } ?? [])
    }

    @Test(arguments: [false, true]) func automationsThatSwapTheirNamesKeepTheirSwitches(restarts: Bool) throws {
        func rules(_ aliases: String...) -> String {
            "automation:\n"
                + aliases.enumerated().map {
                    "  - {id: '\($0)', alias: \($1), triggers: {trigger: mqtt, topic: go}, actions: {delay: 1}}"
                }.joined(separator: "\n")
        }
        let house = try House.discovering(more: rules("day", "night"))
        _ = try house.call("automation.turn_off automation.night")
        if restarts {
            try house.at(110).restart(at: 120, reed: "closed", configuration: configuration(rules("night", "day")))
        } else {
            try house.hub.reload(configuration: configuration(rules("night", "day")))
        }
        #expect([house.state("automation.day"), house.state("automation.night")] == ["off", "on"])
        try house.hub.reload(configuration: configuration(rules("night", "noon")))
        #expect([house.state("automation.noon"), house.state("automation.day")] == ["off", nil])
    }

    @Test func aRenamedLockStillTakesCommands() throws {
        let house = try House.discovering()
        house.announce("lock/l", #""name":"l","uniq_id":"l","cmd_t":"l/set""#)
        try house.hub.reload(
            configuration: configuration(discovery: "{entities: [{entity: lock.l, rename: lock.front}]}"))
        #expect(try house.call("lock.unlock lock.front") == ["l/set UNLOCK"])
    }

    @Test func anEntityThatReturnsHasTheIDThatItHad() throws {
        let house = try House.discovering()
        func announce(_ name: String) {
            house.announce("sensor/\(name)", #""name":"T","uniq_id":"\#(name)","stat_t":"\#(name)""#)
        }
        for name in ["a", "b", "c"] { announce(name) }
        for name in ["a", "b"] { house.withdraw("sensor/\(name)") }
        announce("b")
        house.send("b", "7")
        #expect(house.state("sensor.t_2") == "7" && house.state("sensor.t") == nil)
    }

    @Test func aRoomIsOneHoweverItIsSpeltAndADevicesNameAndRoomReachAllItsEntities() throws {
        let house = try House.discovering(more: "areas: {living_room: {name: Lounge}}")
        func announce(_ name: String, device: String) {
            house.announce(
                "sensor/\(name)",
                #""name":"\#(name)","uniq_id":"\#(name)","def_ent_id":"sensor.\#(name)","stat_t":"s","dev":{\#(device)}"#
            )
        }
        announce("a", device: #""ids":"d","name":"Old","sa":"Attic""#)
        announce("b", device: #""ids":"d","name":"New","sa":"Living Room""#)
        announce("c", device: #""ids":"e","name":"Other","sa":"lounge""#)
        let all = try entities(of: house)
        #expect(["a", "b", "c"].map { all["sensor.\($0)"]?["area"] } == ["Lounge", "Lounge", "Lounge"])
        #expect(all["sensor.a"]?["name"] == "New a")
    }

    @Test func aNewAnnouncementReplaysNothingAndKeepsWhatWasUnderWay() throws {
        let house = try House.discovering()
        func announce(_ version: Int) {
            house.announce(
                "binary_sensor/m",
                #""name":"m","stat_t":"m","off_dly":30,"json_attr_t":"m/more","o":{"sw":"\#(version)"}"#)
        }
        announce(1)
        house.send("m", "ON")
        house.send("m/more", #"{"lux":3}"#)
        house.at(110)
        announce(2)
        house.at(500)
        announce(3)
        #expect(
            house.times("hub/binary_sensor/m/state", "on") == [100]
                && house.times("hub/binary_sensor/m/state", "off") == [130])
        #expect(house.hub.attributes(of: "binary_sensor.m") == ["lux": 3])
    }

    @Test func aReadingLastsAsLongAsItIsGoodAndNeverComesBack() throws {
        let more = "mqtt_sensor: {soil: {state_topic: soil, expire_after: 1000}}"
        let house = try House.discovering(more: more)
        house.send("soil", "31")
        for (time, state) in [(600.0, "31"), (1200, "unavailable")] {
            try house.at(time - 10).restart(at: time, reed: "closed", configuration: configuration(more))
            #expect(house.state("sensor.soil") == state)
            house.hub.receive("soil", "31", retained: true)
        }
        #expect(
            house.times("hub/sensor/soil/state", "unavailable").contains(1100)
                && house.state("sensor.soil") == "unavailable")
        house.send("soil", "31")
        #expect(house.state("sensor.soil") == "31")
    }

    @Test func aReloadThatStartsAfreshHandsOverTheStatesAsOldNewsAndARestartDoesNot() throws {
        let rule =
            "automation: [{triggers: {trigger: state, entity_id: light.l}, actions: {action: mqtt.publish, data: {topic: out}}}]"
        let house = try House.discovering(more: rule)
        house.announce(
            "light/l", #""name":"l","schema":"json","brightness":true,"cmd_t":"l/set","stat_t":"l","avty_t":"l/is""#)
        house.send("l/is", "online")
        house.send("l", #"{"state":"ON","brightness":51}"#)
        let before = house.times("out")
        #expect(try !house.hub.reload(configuration: configuration(rule + "\nhealth: {}")))
        #expect(house.state("light.l") == "on" && house.hub.attributes(of: "light.l")["brightness"] == 20)
        #expect(house.at(110).times("out") == before)
        try house.restart(at: 120, reed: "closed", configuration: configuration(rule))
        #expect(house.state("light.l") == "unavailable")
    }

    @Test func anAutomationThatTakesADeletedOnesNameDoesNotTakeItsSwitch() throws {
        func rule(_ id: Int, _ alias: String) -> String {
            "{id: '\(id)', alias: \(alias), triggers: {trigger: mqtt, topic: go}, actions: {delay: 1}}"
        }
        let house = try House.discovering(more: "automation: [\(rule(1, "night")), \(rule(2, "day"))]")
        _ = try house.call("automation.turn_off automation.night")
        try house.hub.reload(configuration: configuration("automation: [\(rule(2, "night"))]"))
        #expect(house.state("automation.night") == "on")
        try house.hub.reload(configuration: configuration("automation: [\(rule(1, "dusk")), \(rule(2, "night"))]"))
        #expect([house.state("automation.dusk"), house.state("automation.night")] == ["off", "on"])
    }

    @Test(arguments: [#","stat_t":"NAME""#, ""]) func locksThatSwapTheirIDsKeepTheirOwnStates(topic: String) throws {
        func names(_ first: String, _ second: String) -> String {
            "{entities: [{entity: lock.a, rename: lock.\(first)}, {entity: lock.b, rename: lock.\(second)}]}"
        }
        let house = try House.discovering(names("front", "back"))
        func announce() {
            for name in ["a", "b"] {
                let members = #""name":"NAME","uniq_id":"NAME","cmd_t":"NAME/set""# + topic
                house.announce("lock/\(name)", members.replacing("NAME", with: name))
            }
        }
        announce()
        _ = try house.call("lock.lock lock.front") + house.call("lock.unlock lock.back")
        house.send("a", "LOCKED")
        house.send("b", "UNLOCKED")
        try house.hub.reload(configuration: configuration(discovery: names("back", "front")))
        announce()
        #expect([house.state("lock.back"), house.state("lock.front")] == ["locked", "unlocked"])
    }

    @Test func aSensorWithAnotherTopicIsHandedNoReading() throws {
        let house = try House.discovering(more: "mqtt_sensor: {s: {state_topic: old}}")
        house.send("old", "21")
        try house.hub.reload(configuration: configuration("mqtt_sensor: {s: {state_topic: new}}"))
        #expect(house.state("sensor.s") == "unknown")
    }

    @Test func aChangeFromARestoredReadingOpensNoDoor() throws {
        let more = """
            mqtt_binary_sensor: {parked: {state_topic: parked, expire_after: 3600}}
            automation:
              - triggers: {trigger: state, entity_id: binary_sensor.parked, from: "off", to: "on"}
                actions: {action: cover.open_cover, entity_id: cover.main}
            """
        let house = try House.discovering(more: more)
        house.send("parked", "OFF")
        try house.at(110).restart(at: 1500, reed: "closed", configuration: configuration(more))
        for (time, word) in [(1800.0, "ON"), (1900, "OFF"), (2000, "ON")] { house.at(time).send("parked", word) }
        #expect(house.pulses == [2000])
    }

    @Test func anExpiredMotionDoesNotComeBack() throws {
        let more = "mqtt_binary_sensor: {m: {state_topic: m, expire_after: 600, off_delay: 30}}"
        let house = try House.discovering(more: more)
        house.send("m", "ON")
        try house.at(5000).restart(at: 5010, reed: "closed", configuration: configuration(more))
        house.hub.receive("m", "ON", retained: true)
        #expect(house.state("binary_sensor.m") == "unavailable")
    }

    @Test(arguments: ["", "alias: same, "]) func anAutomationWithoutAnIDStaysOffWhenItMoves(alias: String) throws {
        func rules(_ words: String...) -> String {
            "automation:\n"
                + words.map {
                    "  - {\(alias)triggers: {trigger: mqtt, topic: go}, actions: {action: mqtt.publish, data: {topic: \($0)}}}"
                }.joined(separator: "\n")
        }
        let house = try House.discovering(more: rules("old"))
        _ = try house.call("automation.turn_off automation.\(alias.isEmpty ? "automation_0" : "same")")
        try house.hub.reload(configuration: configuration(rules("new", "old")))
        house.send("go", "")
        #expect(house.times("new") == [100] && house.times("old") == [])
    }

    @Test func twoDiscoveredEntitiesCanSwapTheIDsThatTheyCameWith() throws {
        let house = try House.discovering()
        let swap = "{entities: [{entity: sensor.a, rename: sensor.b}, {entity: sensor.b, rename: sensor.a}]}"
        func announce() {
            for name in ["a", "b"] {
                house.announce("sensor/\(name)", #""name":"\#(name)","uniq_id":"\#(name)","stat_t":"\#(name)""#)
            }
        }
        announce()
        for name in ["a", "b"] { house.send(name, "from \(name)") }
        for (settings, states) in [(swap, ["from b", "from a"]), ("{}", ["from a", "from b"])] {
            try house.hub.reload(configuration: configuration(discovery: settings))
            announce()
            #expect(["sensor.a", "sensor.b"].map(house.state) == states)
        }
    }

    @Test func aTextThatIsJSONStaysAsItWasTyped() throws {
        let house = try House.discovering(more: "input_text: {t: {}}")
        house.send("hub/input_text/t/set", #"{"b": 1.50}"#)
        #expect(house.state("input_text.t") == #"{"b": 1.50}"#)
        _ = try house.call("input_text.set_value input_text.t value=[1.50]")
        #expect(house.state("input_text.t") == "[1.50]")
    }
}
