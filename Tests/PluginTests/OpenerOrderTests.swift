import HubCore
import Testing

/// What the hub writes to an opener, and what it keeps others from writing.
@Suite struct OpenerOrderTests {
    @Test(arguments: [
        ("{zigbee2mqtt: {name: o, property: trigger}}", [#"{"trigger":true}"#, #"{"trigger":"close"}"#]),
        ("{mqtt: {topic: zigbee2mqtt/o/set, on: PRESS, momentary: true}}", ["PRESS", "PRESS"]),
    ])
    func aControllerThatPressesByItselfIsNeverSentOff(device: String, orders: [String]) throws {
        let house = try House(edits: [House.relay: device])
        house.openAt100()
        try house.at(160).restart(at: 170, reed: "closed")
        house.at(400).hub.virtual.stopCleanly()
        #expect(house.hub.sent.filter { $0.topic == "zigbee2mqtt/o/set" }.map(\.payload) == orders)
    }

    @Test(arguments: [
        "{topic: r/command/door, on: open, off: close}", "{topic: z/o/set/trigger}",
        "{topic: r/command/door, on: close, off: open}",
        #"{topic: z, on: '{"state":"OPEN"}', off: '{"state":"CLOSE"}'}"#,
        #"{topic: z/o/set, on: '{"trigger":true}', off: '{"trigger":false}'}"#,
    ])
    func anOffThatMovesTheDoorIsRefused(settings: String) {
        #expect(faults([House.relay: "{mqtt: \(settings)}"]).contains("it is an order to move"))
    }

    @Test(arguments: [
        (
            "tasmota: {topic: t}",
            ["cmnd/t/POWER1", "cmnd/t/power", "cmnd/t/Power0", "cmnd/t/Backlog", "cmnd/tasmotas/POWER"], "cmnd/t/POWER2"
        ),
        ("mqtt: {topic: cmnd/t/POWER2}", ["cmnd/t/power2", "cmnd/t/Event"], "cmnd/t/POWER"),
        ("shelly: {topic: s, channel: 1}", ["s/command/switch:1"], "s/command/switch:0"),
        ("zigbee2mqtt: {name: z}", ["zigbee2mqtt/z/set/state"], "zigbee2mqtt/zz/set"),
        (
            "zigbee2mqtt: {name: z, property: state_l1}", ["zigbee2mqtt/z/l1/set", "zigbee2mqtt/z/set/state_l1"],
            "zigbee2mqtt/z/l2/set"
        ),
    ])
    func aRelaysOtherTopicsAreGuarded(device: String, guarded: [String], free: String) {
        func faults(of topic: String) -> [String] {
            [
                "mqtt_switch: {fan: {command_topic: \"\(topic)\"}}\narrival:",
                "automations: [{triggers: {trigger: mqtt, topic: go}, actions: {action: mqtt.publish, data: {topic: \"\(topic)\"}}}]\narrival:",
            ].map { self.faults([House.relay: "{\(device)}", "arrival:": $0]) }
                + [self.faults([House.relay: "{\(device)}", "topic: bench,": "topic: \"\(topic)\","])]
        }
        for topic in guarded { #expect(!faults(of: topic).contains(""), "\(topic)") }
        #expect(faults(of: free) == ["", "", ""])
    }

    @Test(arguments: [
        ("mqtt: {topic: r}", "topic: r, on: 'on', off: 'off'", true),
        ("mqtt: {topic: r}", "topic: r, on: LAMP, off: DARK", false),
        ("shelly: {topic: s}", #"topic: s/rpc, on: '{"method":"Switch.Set","params":{"id":0}}'"#, true),
        ("shelly: {topic: s}", #"topic: s/rpc, on: '{"method":"Switch.Set","params":{"id":1}}'"#, false),
        ("mqtt: {topic: z/o/set}", "topic: z/o/set/state", true),
        ("mqtt: {topic: z/o/l1/set}", "topic: z/o/set/state_l1", true),
    ])
    func aLightMayShareARelaysDeviceButNotItsChannel(relay: String, light: String, isRefused: Bool) {
        #expect(faults([House.relay: "{\(relay)}", "topic: bench": light]).contains("also switches") == isRefused)
    }

    @Test func stoppingInAWarningLeavesTheLightOnAndTheBuzzerOff() throws {
        let house = try House()
        house.openAt100()
        house.at(145.2).hub.virtual.stopCleanly()
        #expect(house.last("light") == "ON" && house.last("buzzer") == "OFF")
    }

    @Test func aRelayLeftOnByACrashIsReleasedUntilItMustHaveHeard() throws {
        let house = try House()
        house.at(100).command("OPEN")
        try house.at(100.1).restart(at: 110, reed: "closed")
        #expect(
            house.at(400).times("relay", "OFF").filter { $0 > 100 } == Array(stride(from: 110, through: 230, by: 1)))
        try house.restart(at: 500, reed: "closed")
        house.at(600).send("relay/status", "online")
        #expect(house.at(900).times("relay", "OFF").filter { $0 > 400 } == [500, 600])
    }

    @Test func aRelayThatSaysOnlineDoesNotCutItsPulseShort() throws {
        let house = try House()
        house.at(100).command("OPEN")
        house.at(100.1).send("relay/status", "online")
        #expect(house.at(101).times("relay", "OFF") == [0, 100.3])
    }

    @Test func aBeamThatBlipsSoundsFourWarningsAndThenWaitsForCalm() throws {
        let house = try House(door: "obstruction_sensor: beam", edits: ["arrival:": House.notify + "arrival:"])
        house.openAt100()
        for time in stride(from: 147.0, through: 3000, by: 3) { house.blip(at: time) }
        #expect(house.times("buzzer", "ON").count == 4 && house.pulses == [100])
        #expect(house.notices.count { $0.contains("not closing yet: its warning keeps being cut short") } == 1)
        #expect(house.at(3040).pulses == [100, 3035.5])
    }

    @Test func aBeamThatEachWarningUpsetsIsGivenUpOn() throws {
        let house = try House(door: "obstruction_sensor: beam")
        house.openAt100()
        for time in 102..<9000 where house.at(Double(time)).attribute("warning") == true {
            house.blip(at: Double(time))
        }
        #expect(
            house.times("buzzer", "ON").count == 9 && house.pulses == [100] && house.attribute("closes_at") == .null)
    }

    private func faults(_ edits: KeyValuePairs<String, String>) -> String {
        do { _ = try House(edits: edits) } catch { return "\(error)" }
        return ""
    }
}

extension House {
    fileprivate func blip(at time: Double) {
        at(time).send("beam", "open")
        at(time + 0.1).send("beam", "closed")
    }
}
