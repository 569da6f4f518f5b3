import HubCore
import Testing

@Suite("Codes and passwords") struct SecretTests {
    /// All that has gone to the broker and the log, and what the command line and the page would show.
    private func everythingShown(by house: House, traces: [String] = []) throws -> String {
        let answers =
            try [["states"], ["devices"]].map { try house.hubd($0) } + traces.map { try house.hubd("trace", $0) }
        return house.hub.sent.map(\.payload).joined() + house.hub.log.joined() + answers.map(\.text).joined()
    }

    @Test func aTextInPasswordModeWorksInAutomationsAndIsShownNowhere() throws {
        let house = try House.discovering(
            more: """
                input_text: {code: {mode: password, initial: first-s3cret}}
                automation:
                  - alias: changed
                    triggers: {trigger: state, entity_id: input_text.code}
                    actions:
                      - {if: {condition: state, entity_id: input_text.code, state: other}, then: []}
                      - {delay: "{{ trigger.from_state.state | upper | int }}"}
                  - alias: typed
                    triggers: {trigger: mqtt, topic: pad}
                    conditions: "{{ trigger.payload == states('input_text.code') }}"
                    actions: {action: light.turn_on, entity_id: light.bench}
                """)
        house.send("hub/input_text/code/set", #"{"action":"set_value","value":"second-s3cret"}"#)
        house.send("pad", "second-s3cret")
        #expect(house.times("bench", "ON") == [100])
        #expect(house.last("hub/input_text/code/state") == "(hidden)")
        let shown = try everythingShown(by: house, traces: ["changed", "typed"])
        #expect(shown.contains("input_text.code changed") && shown.contains("failed"))
        #expect(!shown.lowercased().contains("s3cret"))
    }

    @Test(arguments: [
        ("sensor", #""name":"Pin code","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"s","stat_t":"z/front","val_tpl":"{{ value_json[\"action_code\"] }}""#),
        ("sensor", #""name":"s","stat_t":"z/userCode/1","val_tpl":"{{ value_json.a }}","json_attr_t":"z/userCode/1""#),
        ("sensor", #""name":"Master pin","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Keypad code","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Gate code","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Code","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Garden code 2","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Users","stat_t":"z/lock","val_tpl":"{{ value_json.users }}""#),
        ("text", #""name":"s","cmd_t":"x","mode":"password","stat_t":"z/front","val_tpl":"{{ value_json.a }}""#),
        ("sensor", #""name":"Battery","stat_t":"z/lock","val_tpl":"{{ value_json.battery }}","json_attr_t":"z/lock""#),
    ])
    func aDevicesCodeIsShownNowhere(platform: String, members: String) throws {
        let house = try House.discovering()
        house.announce("\(platform)/s", members)
        for topic in ["z/front", "z/userCode/1"] { house.send(topic, #"{"a":"739146","action_code":"739146"}"#) }
        house.send("z/lock", #"{"battery":80,"users":{"0":{"status":"enabled","pin_code":"739146"}}}"#)
        let shown = try everythingShown(by: house)
        #expect(!shown.contains("739146"))
        #expect(shown.contains("(hidden)") || shown.contains(#""users":{"0":{"status":"enabled"}}"#))
    }

    @Test func anotherKindOfCodeIsShownAndTheOwnerHasTheLastWord() throws {
        let house = try House.discovering(
            "{entities: [{entity: sensor.user_code, secret: false}, {entity: sensor.badge, secret: true}]}")
        let names = ["error_code", "min_pin_length", "user_code", "badge"]
        for name in names { house.announce("sensor/\(name)", #""name":"\#(name)","stat_t":"value""#) }
        house.send("value", "17")
        #expect(names.map { house.last("hub/sensor/\($0)/state") } == ["17", "17", "17", "(hidden)"])
    }

    @Test(arguments: [("Error code", "17"), ("Last entry", "(hidden)")])
    func aNameSaysWhichCodeATemplateReads(name: String, shown: String) throws {
        let house = try House.discovering()
        house.announce("sensor/s", #""name":"\#(name)","stat_t":"value","val_tpl":"{{ value_json.code }}""#)
        house.send("value", #"{"code":17}"#)
        #expect(
            house.hub.sent.last { $0.topic.hasPrefix("hub/sensor/") && $0.topic.hasSuffix("/state") }?.payload == shown)
    }

    @Test(arguments: [true, false]) func theOwnerMaySayThatACodeIsHarmless(says: Bool) throws {
        let house = try House.discovering(
            more: "mqtt_sensor: {pump: {state_topic: p, json_attributes_topic: p\(says ? ", secret: false" : "")}}")
        house.send("p", #"{"code":200}"#)
        #expect(house.last("hub/sensor/pump/state") == (says ? #"{"code":200}"# : "(hidden)"))
        #expect(house.last("hub/sensor/pump/attributes")?.contains("200") ?? false == says)
    }

    @Test func guessesAtAnAlarmsCodeLockOnlyTheirAsker() throws {
        let house = try House.discovering(
            more:
                "mqtt_alarm_control_panel: {home: {state_topic: is, command_topic: be, code: 4711, trust_broker: true}}"
        )
        let errors = [1, 1, 1, 2, 3, 4, 5, 4711].map {
            house.ask("hub/alarm_control_panel/home/set", #"{"action":"alarm_disarm","code":"\#($0)"}"#)["error"]
        }
        #expect(errors == Array(repeating: "not_allowed", count: 7) + ["locked_out"])
        #expect(try house.call("alarm_control_panel.alarm_disarm alarm_control_panel.home code=4711") == ["be DISARM"])
    }

    @Test func oneDoorsMasterCannotTryOutTheDigitsOfAnothers() throws {
        let side = "  side: {relay: {simulated: {}}, warning: by_opener, master_pin: 58203}\narrival:"
        let house = try House(edits: ["arrival:": side])
        let errors = (58190...58203).map { house.pin("\(House.master)A\($0)")["error"] }
        #expect(errors == Array(repeating: .null, count: 5) + Array(repeating: "locked_out", count: 9))
        #expect(house.command("OPEN")["ok"] == true)
        try house.hubd("pin", "unlock", "master:main")
        #expect(house.pin("\(House.master)A61904")["ok"] == true)
    }
}
