import HubCore
import Testing

/// Template entities and groups of one domain, and that neither is a way round a door's rules.
@Suite struct TemplateEntityTests {
    private let opening = "{action: cover.open_cover, target: {entity_id: cover.main}}"

    private func house(_ more: String) throws -> House { try House(edits: ["arrival:": "\(more)\narrival:"]).at(100) }

    private func opener(_ keys: String = "", steps: String) -> String {
        """
        template: [{switch: [{name: Opener, turn_on: \(steps), turn_off: [], \(keys)}]}]
        areas: {yard: {entities: [switch.opener]}}
        script: {open: {sequence: [{delay: 5}, \(opening)]}}
        scene: [{name: Open, entities: {cover.main: open}}]
        cover_group: {doors: {entities: [cover.main]}}
        """
    }

    @Test func stepsThatNameADoorNeedItDeclared() {
        #expect { try house(opener(steps: opening)) } throws: { "\($0)".contains("only with door: cover.main") }
    }

    @Test(arguments: [
        "{action: script.open}", "{action: script.turn_on, target: {entity_id: script.open}}", "{scene: scene.open}",
        #"{action: cover.open_cover, target: {entity_id: "{{ 'cover.' ~ 'main' }}"}}"#,
        #"{action: cover.toggle, target: {entity_id: "{{ 'cover.' ~ 'doors' }}"}}"#,
    ])
    func noDetourReachesADoorThatIsNotDeclared(steps: String) throws {
        let house = try house(opener(steps: steps))
        house.send("hub/switch/opener/set", "ON")
        try house.at(102).restart(at: 103, reed: "closed")
        #expect(house.at(200).pulses.isEmpty)
        #expect(
            house.hub.events("automation").contains { $0["reason"].string?.contains("only with door: cover.") == true })
    }

    @Test func anEntityWithADoorIsGuardedAsThatDoor() throws {
        let house = try house(opener("door: cover.main", steps: opening))
        #expect(house.ask("hub/switch/opener/set", "ON")["error"] == "not_allowed")
        for target in ["all", "area_id=yard"] { _ = try? house.call("switch.turn_on \(target)") }
        #expect(house.at(110).pulses.isEmpty)
        _ = try house.call("switch.turn_on switch.opener")
        #expect(house.pulses == [110])
    }

    @Test func aGroupThatHoldsADoorIsInNoSweepAndGivesTheBrokerNothing() throws {
        let house = try house(
            "cover_group: {doors: {entities: [cover.main]}}\nareas: {yard: {entities: [cover.doors]}}")
        #expect(house.ask("hub/cover/doors/set", "OPEN")["error"] == "pin_required")
        for target in ["all", "area_id=yard"] { _ = try? house.call("cover.open_cover \(target)") }
        #expect(house.at(110).pulses.isEmpty && house.state("cover.doors") == "closed")
        _ = try house.call("cover.open_cover cover.doors")
        #expect(house.pulses == [110])
    }

    @Test func aLightRunsTheStepsForItsColourAndKeepsWhatItWasTold() throws {
        let configuration = """
            template:
              - light:
                  - name: Strip
                    turn_on: []
                    turn_off: []
                    set_rgb: {action: mqtt.publish, data: {topic: strip, payload: "{{ r }},{{ g }},{{ b }} {{ brightness }}"}}
            """
        let house = try house(configuration)
        #expect(try house.call("light.turn_on light.strip color_name=orange brightness=80") == ["strip 255,165,0 80"])
        try house.at(200).restart(at: 210, reed: "closed")
        #expect(house.state("light.strip") == "on" && house.hub.attributes(of: "light.strip")["brightness_255"] == 80)
    }

    @Test func aSensorGroupConvertsItsMembers() throws {
        let house = try house(
            """
            mqtt_sensor: {shed: {state_topic: shed, unit_of_measurement: °C}, cellar: {state_topic: cellar, unit_of_measurement: °F}}
            sensor_group: {coldest: {type: min, entities: [sensor.shed, sensor.cellar]}}
            """)
        house.send("shed", "8")
        #expect(house.state("sensor.coldest") == "unknown")
        house.send("cellar", "41")
        #expect(house.state("sensor.coldest") == "5.0")
    }
}
