import HubCore
import Testing

@Suite struct SmartRelayTests {
    private static let light = "mqtt: {topic: light, availability: light/status}"

    private func sent(by house: House, since start: Double, to prefix: String) -> [String] {
        house.hub.sent.filter { $0.time >= .seconds(start) && $0.topic.hasPrefix(prefix) }.map {
            "\($0.topic) \($0.payload)"
        }
    }

    @Test(arguments: [
        (
            "tasmota: {topic: t, channel: 2}", "cmnd/",
            ["cmnd/t/PulseTime2 3", "cmnd/t/POWER2 ON", "cmnd/t/POWER2 OFF"], "tele/t/LWT", "Offline"
        ),
        (
            "shelly: {topic: s}", "s/",
            [
                #"s/rpc {"id":0,"method":"Switch.Set","params":{"id":0,"on":true,"toggle_after":0.3},"src":"s/hubd"}"#,
                #"s/rpc {"id":0,"method":"Switch.Set","params":{"id":0,"on":false},"src":"s/hubd"}"#,
            ], "s/online", "false"
        ),
        (
            "zigbee2mqtt: {name: a/b, property: state_l1}", "zigbee2mqtt/",
            [#"zigbee2mqtt/a/b/set {"state_l1":"ON"}"#, #"zigbee2mqtt/a/b/set {"state_l1":"OFF"}"#],
            "zigbee2mqtt/bridge/state", #"{"state":"offline"}"#
        ),
    ])
    func eachRelayIsPulsedInItsOwnWords(device: String, prefix: String, words: [String], will: String, offline: String)
        throws
    {
        let house = try House(edits: [House.relay: "{\(device)}"])
        house.at(50).send(will, offline)
        #expect(house.command("OPEN")["error"] == "relay_offline")
        house.send(will, "online")
        house.openAt100()
        #expect(sent(by: house.at(110), since: 100, to: prefix) == words)
    }

    @Test func aShellyContactIsAskedAndFollowed() throws {
        let house = try House(edits: [House.reed: "{shelly: {topic: s, channel: 1}}"])
        #expect(house.last("s/rpc")?.contains("Input.GetStatus") == true)
        house.send("s/hubd-input/rpc", #"{"id":1,"result":{"id":1,"state":true}}"#)
        house.send("s/events/rpc", #"{"method":"NotifyStatus","params":{"input:0":{"id":0,"state":false}}}"#)
        #expect(house.at(50).door == "closed")
        house.send("s/events/rpc", #"{"method":"NotifyStatus","params":{"input:1":{"id":1,"state":false}}}"#)
        #expect(house.at(52).door == "opening")
    }

    @Test func aShellyThatAnswersWithAnErrorCannotWarn() throws {
        let house = try House(edits: [Self.light: "shelly: {topic: s}"])
        house.openAt100()
        house.at(146).send("s/hubd/rpc", #"{"id":0,"error":{"code":404,"message":"No handler"}}"#)
        #expect(house.at(300).pulses == [100] && house.attribute("held_back") == "warning_offline")
        house.send("s/hubd/rpc", #"{"id":0,"result":{"was_on":false}}"#)
        house.run(until: 310, with: Responder.outputs[0], named: "s")
        #expect(house.pulses.count == 2)
    }

    @Test(arguments: [("", JSON.string("malformed")), (", dimmer: true", .null)])
    func onlyATasmotaDimmerTakesABrightness(setting: String, error: JSON) throws {
        let house = try House(edits: [Self.light: "tasmota: {topic: t\(setting)}"])
        #expect(house.ask("hub/light/ceiling/set", "50")["error"] == error)
    }

    @Test func aZigbeeContactIsClosedWhenTrue() throws {
        let house = try House(edits: [House.reed: "{zigbee2mqtt: {name: gate}}"])
        house.send("zigbee2mqtt/gate", #"{"contact":true,"battery":91}"#)
        house.send("zigbee2mqtt/gate", #"{"battery":90}"#)
        #expect(house.at(50).door == "closed")
        house.send("zigbee2mqtt/gate/availability", #"{"state":"offline"}"#)
        #expect(house.door == "unknown")
    }

    @Test func aDimmedLightWarnsAtFullBrightnessAndIsLeftAsItWas() throws {
        let house = try House(edits: [Self.light: "zigbee2mqtt: {name: lamp}"])
        #expect(house.ask("hub/light/bench/set", "50")["error"] == "malformed")
        house.ask("hub/light/ceiling/set", "50%")
        house.openAt100()
        #expect(house.at(145.6).last("zigbee2mqtt/lamp/set") == #"{"brightness":254,"state":"ON"}"#)
        #expect(house.at(151).last("zigbee2mqtt/lamp/set") == #"{"brightness":127,"state":"ON"}"#)
    }
}
