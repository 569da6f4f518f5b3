import HubCore
import Testing

@Suite("What a scene keeps and sends") struct SceneTests {
    @Test func aSnapshotBringsBackBothEndsOfARangeAndSendsNothingElse() throws {
        let house = try House.discovering(
            more: """
                mqtt_climate:
                  hall: {modes: ["off", heat_cool], mode_state_topic: mode, mode_command_topic: mode/set,
                    temperature_low_state_topic: low, temperature_low_command_topic: low/set,
                    temperature_high_state_topic: high, temperature_high_command_topic: high/set}
                script:
                  save: {sequence: [{action: scene.create, data: {scene_id: before, snapshot_entities: [climate.hall]}}]}
                """)
        for (topic, payload) in [("mode", "heat_cool"), ("low", "19"), ("high", "24")] { house.send(topic, payload) }
        _ = try house.call("script.save")
        house.send("low", "8")
        #expect(
            try house.call("scene.turn_on scene.before") == ["mode/set heat_cool", "low/set 19.0", "high/set 24.0"])
    }

    @Test(arguments: [("OFF", []), ("ON", ["ir KEY"]), (nil, ["ir KEY"])])
    func aSceneLeavesAloneWhatIsAlreadySo(reported: String?, sent: [String]) throws {
        let house = try House.discovering(
            more: """
                mqtt_switch:
                  heater: {state_topic: is, command_topic: ir, payload_on: KEY, payload_off: KEY, state_on: "ON", state_off: "OFF"}
                scene: [{name: Night, entities: {switch.heater: "off"}}]
                """)
        if let reported { house.send("is", reported) }
        #expect(try house.call("scene.turn_on scene.night") == sent)
    }

    @Test func aThermometerKeepsNoGroupOn() throws {
        let house = try House.discovering(
            more:
                "mqtt_sensor: {warmth: {state_topic: warmth}}\ngroup: {room: {entities: [light.bench, sensor.warmth]}}")
        house.send("warmth", "21.5")
        #expect(house.state("group.room") == "off")
    }
}
