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
}
