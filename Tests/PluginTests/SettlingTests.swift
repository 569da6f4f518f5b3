import HubCore
import Testing

@Suite("What a run's next step, and its triggers, see of its last step") struct SettlingTests {
    private func set(_ flag: String, _ state: String) -> String {
        "{action: input_boolean.turn_\(state), entity_id: input_boolean.\(flag)}"
    }

    private func tell(_ template: String) -> String {
        #"{action: mqtt.publish, data: {topic: out, payload: "\#(template)"}}"#
    }

    private func told(by house: House) -> [String] { house.hub.sent.filter { $0.topic == "out" }.map(\.payload) }

    @Test func theNextStepSeesGroupsAndTemplatesAndNoneIsEverHalfWay() throws {
        let house = try House.discovering(
            more: """
                input_boolean: {a: {}}
                template:
                  - sensor:
                      - {name: agree, state: "{{ states('input_boolean.a') == states('sensor.late') }}"}
                      - {name: late, state: "{{ states('group.all') }}"}
                group: {all: {entities: [input_boolean.a]}}
                script: {go: {sequence: [\(set("a", "on")), \(tell("{{ states('sensor.late') }}"))]}}
                """)
        let before = house.hub.sent.count
        _ = try house.call("script.go")
        #expect(told(by: house) == ["on"])
        #expect(!house.hub.sent[before...].contains { $0.topic == "hub/sensor/agree/state" })
    }

    @Test(arguments: [("single", 1), ("queued", 2)])
    func aRunIsStillActiveWhenItsOwnChangeIsHeard(mode: String, runs: Int) throws {
        let house = try House.discovering(
            more: """
                input_boolean: {a: {}}
                automation:
                  - mode: \(mode)
                    triggers: {trigger: state, entity_id: input_boolean.a}
                    actions: [\(tell("ran")), {delay: 60}, \(set("a", "off"))]
                """)
        house.send("hub/input_boolean/a/set", "ON")
        #expect(told(by: house.at(500)).count == runs)
    }

    @Test func twoTriggersThatHearOneChangeRunASingleAutomationOnce() throws {
        let house = try House.discovering(
            more: """
                input_boolean: {a: {}}
                automation:
                  - triggers: [{trigger: state, entity_id: input_boolean.a}, {trigger: state, entity_id: input_boolean.a, to: "on"}]
                    actions: \(tell("ran"))
                """)
        for word in ["ON", "OFF"] { house.send("hub/input_boolean/a/set", word) }
        #expect(told(by: house).count == 2)
    }

    @Test func aFlagThatIsSetForOneStepIsHeardByATemplateAndInOrderByAll() throws {
        let house = try House.discovering(
            more: """
                input_boolean: {a: {}, b: {}}
                script: {go: {sequence: [\(set("a", "on")), \(set("a", "off"))]}}
                automation:
                  - {triggers: {trigger: template, value_template: "{{ is_state('input_boolean.a', 'on') }}"}, actions: \(tell("pulse"))}
                  - {triggers: {trigger: state, entity_id: input_boolean.b, to: "on"}, actions: \(set("b", "off"))}
                  - {triggers: {trigger: state, entity_id: input_boolean.b, to: "on", for: 10}, actions: \(tell("stayed on"))}
                """)
        _ = try house.call("script.go")
        house.send("hub/input_boolean/b/set", "ON")
        #expect(told(by: house.at(200)) == ["pulse"])
    }

    @Test func aTemplateThatARunawayCutOffComesBack() throws {
        let house = try House.discovering(
            more: """
                input_boolean: {a: {}}
                template: [{sensor: [{name: echo, state: "{{ states('input_boolean.a') }}"}]}]
                script: {go: {sequence: [{repeat: {while: "{{ true }}", sequence: [{action: input_boolean.toggle, entity_id: input_boolean.a}]}}]}}
                """)
        _ = try house.call("script.go")
        #expect(house.at(105).state("sensor.echo") == house.state("input_boolean.a"))
        _ = try house.call("input_boolean.toggle input_boolean.a")
        #expect(house.state("sensor.echo") == house.state("input_boolean.a"))
    }

    @Test(arguments: [
        "group: {a: {entities: [group.a]}}", "group: {a: {entities: [group.b]}, b: {entities: [group.a]}}",
        "group: {a: {entities: [scene.s]}}\nscene: [{name: s, entities: {group.a: 'on'}}]",
    ])
    func groupsAndScenesThatHoldEachOtherAreAFault(more: String) {
        #expect { try House.discovering(more: more) } throws: { "\($0)".contains("it holds") }
    }
}
