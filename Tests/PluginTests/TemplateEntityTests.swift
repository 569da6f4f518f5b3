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

    @Test func aSnapshotHoldsNoEntityThatMovesADoor() throws {
        let house = try house(opener("door: cover.main", steps: opening))
        _ = try house.call("switch.turn_on switch.opener")
        _ = try house.call("scene.create scene_id=before snapshot_entities=switch.opener")
        #expect(house.hub.log.contains { $0.contains("leaves out switch.opener") })
    }

    @Test func aLoginForOneDoorKeepsItsLimitsInTheStepsAndIsNamed() throws {
        let flag = "{action: input_boolean.turn_on, target: {entity_id: input_boolean.flag}}"
        let house = try house(
            opener("door: cover.main", steps: "[\(opening), \(flag)]") + "\ninput_boolean: {flag: {}}\nvisitor: {}")
        var rights = Rights()
        rights.doors = ["cover.main"]
        try house.call("switch.turn_on", ["entity_id": "switch.opener"], as: "guest", with: rights)
        #expect(house.pulses == [100] && house.state("input_boolean.flag") == "off")
        #expect(house.hub.log.contains { $0.contains("opening") && $0.contains("a login") })
    }

    @Test func stepsDoNotUnlockThroughTheLocksOwnTopic() throws {
        let publishing = "{action: mqtt.publish, data: {topic: front/set, payload: UNLOCK}}"
        for (keys, sent) in [("", 0), ("door: lock.front", 1)] {
            let house = try house(opener(keys, steps: publishing) + "\nmqtt_lock: {front: {command_topic: front/set}}")
            _ = try house.call("switch.turn_on switch.opener")
            #expect(house.times("front/set").count == sent)
        }
    }

    @Test func aGroupIsGuardedOnceAMemberTurnsOutToBelongToALock() throws {
        let house = try House.discovering(more: "switch_group: {some: {entities: [switch.buzz]}}")
        let device = #""device": {"identifiers": "front"}"#
        house.announce(
            "switch/buzz", #""default_entity_id": "switch.buzz", "unique_id": "b", "command_topic": "buzz", \#(device)"#
        )
        house.announce("lock/front", #""unique_id": "l", "command_topic": "front", \#(device)"#)
        #expect(try !house.call("switch.turn_on all").contains("buzz ON"))
    }

    @Test func aMemberOfSeveralInnerGroupsGetsACommandOnce() throws {
        let house = try house(
            "mqtt_button: {p: {command_topic: p}}\nbutton_group: {a: {entities: [button.p]}, b: {entities: [button.p, button.a]}}"
        )
        #expect(try house.call("button.press button.b") == ["p PRESS"])
    }

    @Test func nobodyAttendsAClosingThatAGroupPassesOn() throws {
        let more = "input_boolean: {busy: {initial: true}}\ncover_group: {doors: {entities: [cover.main]}}\narrival:"
        let house = try House(
            door: "trust_broker: true", "keep_open_while: [input_boolean.busy]", edits: ["arrival:": more])
        house.openAt100()
        house.at(120).send("hub/cover/doors/set", "CLOSE")
        #expect(house.at(140).pulses == [100])
        house.send("hub/cover/main/set", "CLOSE")
        #expect(house.at(150).pulses == [100, 145])
    }

    @Test func aSensorGroupKeepsItsUnitWhileAMemberIsAway() throws {
        let house = try house(
            """
            mqtt_sensor: {a: {state_topic: a, unit_of_measurement: W}, b: {state_topic: b, unit_of_measurement: kW}}
            sensor_group: {most: {type: max, ignore_non_numeric: true, entities: [sensor.a, sensor.b]}}
            """)
        house.send("b", "2")
        #expect(house.state("sensor.most") == "2000.0")
    }

    @Test func aNewUnitConvertsTheLastReadingAndFiresNothing() throws {
        func configuration(_ keys: String) -> String {
            House.configuration + """

                mqtt_sensor: {air: {state_topic: air, unit_of_measurement: °F, expire_after: 600, \(keys)}}
                automations: [{triggers: {trigger: numeric_state, entity_id: sensor.air, below: 40}, actions: {action: mqtt.publish, data: {topic: cold}}}]
                """
        }
        let house = try House()
        try house.restart(at: 10, reed: "closed", configuration: configuration(""))
        house.at(20).send("air", "68")
        house.at(30).command("OPEN")
        try house.restart(at: 40, reed: "closed", configuration: configuration("shown_unit: °C"))
        #expect(house.at(41).state("sensor.air") == "20.0")
        house.hub.receive("air", "68", retained: true)
        #expect(house.at(50).times("cold").isEmpty)
    }

    @Test func aSensorThatIsAnnouncedInAnotherUnitConvertsItsReading() throws {
        let house = try House.discovering()
        let members = #""name": "Oven", "state_topic": "oven", "unit_of_measurement": "#
        house.announce("sensor/oven", members + #""W""#)
        house.send("oven", "1500")
        house.announce("sensor/oven", members + #""kW""#)
        #expect(house.state("sensor.oven") == "1.5")
    }
}
