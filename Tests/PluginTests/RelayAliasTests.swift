import HubCore
import Testing

@Suite struct RelayAliasTests {
    private static let devices =
        #"[{"ieee_address":"0x00aa","friendly_name":"opener"},{"ieee_address":"0x00bb","friendly_name":"lamp"}]"#
    private static let groups = """
        [{"id":7,"friendly_name":"plugs","members":[{"ieee_address":"0x00aa","endpoint":1}]},
         {"id":8,"friendly_name":"lamps","members":[{"ieee_address":"0x00bb","endpoint":1}]}]
        """

    /// Has a discovered switch, a written one and an automation each try the topic, and returns how many got through.
    private func attempts(on topic: String, relay: String, after news: [(String, String)]) throws -> Int {
        let more = """
            discovery: {}
            mqtt_switch: {written: {command_topic: \(topic)}}
            automations: [{triggers: {trigger: mqtt, topic: go}, actions: {action: mqtt.publish, data: {topic: \(topic), payload: "ON"}}}]
            arrival:
            """
        let house = try House(edits: [House.relay: relay, "arrival:": more])
        for (topic, payload) in news { house.send(topic, payload) }
        // What the hub has learnt holds from its next start, before the device or its gateway has spoken.
        try house.at(10).restart(at: 20, reed: "closed")
        house.announce("switch/s", #""name":"found","cmd_t":"\#(topic)""#)
        _ = try house.call("switch.turn_on switch.found") + house.call("switch.turn_on switch.written")
        house.send("go", "")
        return house.times(topic, "ON").count
    }

    @Test(arguments: [
        ("plugs/set", 0), ("7/set", 0), ("plugs/set/state", 0), ("0x00aa/set", 0), ("0x00aa/1/set", 0),
        ("0x00aa/set/state", 0), ("lamps/set", 3), ("0x00bb/set", 3), ("plugs2/set", 3),
    ])
    func aZigbeeRelaysAddressAndGroupsAreGuarded(topic: String, passed: Int) throws {
        let lists = [("zigbee2mqtt/bridge/groups", Self.groups), ("zigbee2mqtt/bridge/devices", Self.devices)]
        for relay in [
            "{zigbee2mqtt: {name: opener}}",
            #"{mqtt: {topic: zigbee2mqtt/opener/set, on: '{"state":"ON"}', off: '{"state":"OFF"}'}}"#,
        ] {
            #expect(try attempts(on: "zigbee2mqtt/\(topic)", relay: relay, after: lists) == passed)
        }
    }

    @Test func aListOfAMegabyteIsRead() throws {
        let filler = String(
            repeating: #"{"ieee_address":"0x1","description":"\#(String(repeating: "x", count: 5000))"},"#, count: 200)
        let list = ("zigbee2mqtt/bridge/devices", "[\(filler)\(Self.devices.dropFirst())")
        #expect(try attempts(on: "zigbee2mqtt/0x00aa/set", relay: "{zigbee2mqtt: {name: opener}}", after: [list]) == 0)
    }

    @Test func aLightThatIsTheRelaysGroupIsNotSwitched() throws {
        let house = try House(edits: [
            House.relay: "{zigbee2mqtt: {name: opener}}",
            "mqtt: {topic: bench, availability: bench/status}": "zigbee2mqtt: {name: plugs}",
        ])
        house.send("zigbee2mqtt/bridge/devices", Self.devices)
        house.send("zigbee2mqtt/bridge/groups", Self.groups)
        #expect(try house.call("light.turn_on light.bench") == ["unavailable"])
        house.send("zigbee2mqtt/bridge/groups", "[]")
        #expect(try house.call("light.turn_on light.bench") == [#"zigbee2mqtt/plugs/set {"state":"ON"}"#])
    }

    @Test(arguments: [("cmnd/outside/POWER", 0), ("cmnd/DVES_1A2B3C_fb/Power1", 0), ("cmnd/outside/POWER2", 3)])
    func aTasmotasGroupAndFallbackTopicsAreGuarded(topic: String, passed: Int) throws {
        let answers = [
            (
                "stat/opener/RESULT",
                #"{"GroupTopic1":"tasmotas","GroupTopic2":"outside","GroupTopic3":"","GroupTopic4":""}"#
            ),
            ("stat/opener/STATUS6", #"{"StatusMQT":{"MqttClient":"DVES_1A2B3C"}}"#),
        ]
        #expect(try attempts(on: topic, relay: "{tasmota: {topic: opener}}", after: answers) == passed)
    }

    @Test func aShellysOwnIdIsGuarded() throws {
        let answer = ("opener/hubd/rpc", #"{"id":0,"src":"shellyplus1-a8032a","result":{"was_on":false}}"#)
        #expect(
            try attempts(on: "shellyplus1-a8032a/command/switch:0", relay: "{shelly: {topic: opener}}", after: [answer])
                == 0)
    }
}
