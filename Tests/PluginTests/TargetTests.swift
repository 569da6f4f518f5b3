import HubCore
import Testing

/// Groups, areas, scenes and devices, and that none is a way round a door's rules.
@Suite struct TargetTests {
    private let rooms = """
        mqtt_cover: {blind: {command_topic: blind, device: {name: Study blind}}}
        areas: {garage: {floor: ground, entities: [cover.main, cover.blind, light.bench, switch.main_hold]}}
        labels: {night: {entities: [light.ceiling], devices: [Study blind]}}
        group: {all_covers: {entities: [cover.main, cover.blind]}}
        scene: [{name: Airing, entities: {cover.main: open, light.bench: on}}]
        """

    private func house(_ more: String = "") throws -> House {
        try House(edits: ["arrival:": "\(rooms)\n\(more)\narrival:"]).at(100)
    }

    @Test(arguments: ["all", "area_id=garage", "floor_id=ground", "label_id=night"])
    func aSweepLeavesTheDoorOut(target: String) throws {
        let house = try house()
        #expect(try house.call("cover.open_cover \(target)") == ["blind OPEN"] && house.at(110).pulses.isEmpty)
    }

    @Test func aRoomsSettingsAreNotSwitchedWithIt() throws {
        let house = try house()
        #expect(
            try house.call("homeassistant.turn_on area_id=garage") == ["bench ON"]
                && house.state("switch.main_hold") == "off")
    }

    @Test(arguments: [("hub/scene/airing/set", "pin_required"), ("hub/group/all_covers/set", "no_such_entity")])
    func theBrokerOpensNoDoorThroughASceneOrAGroup(topic: String, refusal: JSON) throws {
        let house = try house()
        #expect(house.ask(topic, "ON")["error"] == refusal && house.at(110).pulses.isEmpty)
    }

    @Test func aSceneObeysTheRuleOnDoubtfulCauses() throws {
        let house = try house(
            "automations: [{triggers: {trigger: homeassistant, event: start}, actions: {scene: scene.airing}}]")
        #expect(house.pulses.isEmpty && house.problems == ["doubtful_cause"])
        _ = try house.call("scene.turn_on scene.airing")
        #expect(house.pulses == [100])
    }

    @Test func aSnapshotHoldsNoDoor() throws {
        let house = try house("automations: []")
        house.openAt100()
        _ = try house.at(120).call("scene.create scene_id=before snapshot_entities=cover.main,light.bench")
        house.at(160).send("reed", "closed")
        let pulses = house.at(300).pulses
        _ = try house.call("light.turn_on light.bench")
        #expect(try house.call("scene.turn_on scene.before") == ["bench OFF"] && house.at(310).pulses == pulses)
    }

    @Test func deviceAutomationsWorkOnTheirEntities() throws {
        let rule = """
            automations:
              - triggers: {trigger: device, device_id: x, domain: light, type: turned_on, entity_id: light.bench}
                conditions: {condition: device, device_id: x, domain: cover, type: is_closed, entity_id: cover.main}
                actions:
                  - {device_id: x, domain: cover, type: close, entity_id: cover.blind}
                  - {action: mqtt.publish, data: {topic: out, payload: "{{ device_entities('Study blind') }} {{ area_id('light.bench') }} {{ floor_areas('ground') }}"}}
            """
        #expect(
            try house(rule).call("light.turn_on light.bench").sorted() == [
                "bench ON", "blind CLOSE", "out ['cover.blind'] garage ['garage']",
            ])
    }

    @Test func helpersOutlastARestartAndAScheduleKeepsItsHours() throws {
        let house = try house(
            "input_number: {n: {min: 0, max: 9}}\ninput_select: {s: {options: [a, b]}}\nschedule: {heat: {monday: {from: '00:00', to: '24:00'}}}"
        )
        _ =
            try house.call("input_number.set_value input_number.n value=7")
            + house.call("input_select.select_next input_select.s")
        try house.restart(at: 120, reed: "closed")
        #expect(["input_number.n", "input_select.s", "schedule.heat"].map(house.state) == ["7.0", "b", "on"])
        #expect(house.at(86400).state("schedule.heat") == "off")
    }

    @Test(arguments: [
        ("light: [{platform: mqtt}]", "under mqtt_light"), ("homeassistant: {name: Home}", "time_zone under hub"),
        ("recorder: {}", "under history"), ("lovelace: {}", "the hub has nothing like it"),
        ("automations: [{triggers: [], actions: {action: media_player.turn_on}}]", "media_player is Home Assistant's"),
        ("shell_command: {a: \"sh -c '{{ x }}'\"}", "would hand a rendered value to a shell"),
        ("shell_command: {a: 'python3.13 -c \"print({{ x }})\"'}", "to a shell"),
        ("rest_command: {a: {url: 'http://{{ host }}/'}}", "fixed server"),
    ]) func aFaultGivesTrueAdvice(settings: String, advice: String) {
        do { Issue.record("\(try house(settings)) was accepted") } catch { #expect("\(error)".contains(advice)) }
    }
}
