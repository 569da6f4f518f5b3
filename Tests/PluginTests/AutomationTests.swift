import BuiltInPlugins
import FoundationEssentials
import HubCore
import HubTesting
import Testing

/// Where hubd goes past Home Assistant. What the two share is in Tests/Comparison.
struct AutomationTests {
    private static let parts = """
        mqtt_sensor: {level: {state_topic: level}}
        mqtt_switch: {pump: {command_topic: pump/set, state_topic: pump}}
        input_boolean: {a: {}, b: {}}
        timer: {tea: {duration: "00:10:00"}}
        """
    private static let go = "{trigger: mqtt, topic: go}"

    private static func say(_ text: String) -> String {
        "{action: mqtt.publish, data: {topic: out, payload: \"\(text)\"}}"
    }

    private static func text(_ rules: [String], more: String = "") -> String {
        "\(parts)\n\(more)\nautomations:\n" + rules.map { "  - {\($0)}\n" }.joined()
    }

    private func hub(_ rules: String..., more: String = "") throws -> TestHub {
        try TestHub(Self.text(rules, more: more), plugins: builtInPlugins)
    }

    private func house(_ rules: String...) throws -> House {
        try House(edits: ["arrival:": Self.text(rules) + "arrival:", "auto_close: 30s": "auto_close: off"])
    }

    private func faults(_ rule: String) -> String {
        do { _ = try house(rule) } catch { return "\(error)" }
        return ""
    }

    // MARK: Restarts

    @Test func aRunGoesOnFromWhereItWasWithItsLoopsBranchesAndScript() throws {
        let hub = try hub(
            """
            triggers: \(Self.go), actions: [{variables: {word: "{{ trigger.payload }}"}}, {parallel: [
              {repeat: {for_each: [x, y], sequence: [{delay: 100}, \(Self.say("{{ word }} {{ repeat.item }}"))]}},
              {action: script.slow, response_variable: answer}]}, \(Self.say("{{ answer.n }}"))]
            """,
            more:
                "script: {slow: {sequence: [{delay: 300}, {variables: {r: {n: 7}}}, {stop: ok, response_variable: r}]}}"
        )
        hub.receive("go", "hi")
        for _ in 1...4 {
            hub.advance(by: .seconds(60))
            hub.cutPower()
            hub.advance(by: .seconds(20))
            try hub.start()
        }
        hub.advance(by: .seconds(600))
        #expect(hub.said == ["100 hi x", "200 hi y", "300 7"])
    }

    @Test func queuedRunsAndWaitsSurvive() throws {
        let hub = try hub(
            "mode: queued, triggers: \(Self.go), actions: [{wait_for_trigger: {trigger: mqtt, topic: next}}, \(Self.say("{{ trigger.payload }}"))]"
        )
        for word in ["one", "two"] { hub.receive("go", word) }
        hub.cutPower()
        try hub.start()
        hub.receive("next", "old", retained: true)
        #expect(hub.said.isEmpty)
        for _ in 1...3 { hub.receive("next", "") }
        #expect(hub.said == ["0 one", "0 two"])
    }

    @Test(arguments: [false, true])
    func aRunThatIsLongOverdueIsDroppedAndJournalled(clockIsBehindAtFirst: Bool) throws {
        let hub = try hub("mode: queued, triggers: \(Self.go), actions: [{delay: 60}, \(Self.say("late"))]")
        for _ in 1...2 { hub.receive("go", "") }
        hub.cutPower()
        hub.advance(by: .seconds(3600))
        if clockIsBehindAtFirst { hub.stepClock(by: .seconds(-3600)) }
        try hub.start()
        hub.advance(by: .seconds(20))
        if clockIsBehindAtFirst { hub.stepClock(by: .seconds(3600)) }
        hub.advance(by: .seconds(600))
        #expect(hub.said.isEmpty)
        #expect(hub.events("automation").map { $0["reason"].string?.contains("dropped") } == [true])
    }

    @Test func aRunOfAChangedAutomationIsDropped() throws {
        let hub = try hub("triggers: \(Self.go), actions: [{delay: 60}, \(Self.say("old"))]")
        hub.receive("go", "")
        hub.cutPower()
        try hub.start(configuration: Self.text(["triggers: \(Self.go), actions: [{delay: 60}, \(Self.say("new"))]"]))
        hub.advance(by: .seconds(600))
        #expect(hub.said.isEmpty && hub.log.contains { $0.contains("has been changed") })
    }

    @Test(
        arguments: [
            "{trigger: state, entity_id: sensor.level, from: '1', to: '9', for: 600}",
            "{trigger: numeric_state, entity_id: sensor.level, above: 5, for: 600}",
            "{trigger: template, value_template: \"{{ is_state('sensor.level', '9') }}\", for: 600}",
        ], [("9", ["600 held"]), ("1", [])])
    func forGoesOnAfterARestartAndAnOutageIfTheStateStayed(trigger: String, after: (state: String, said: [String]))
        throws
    {
        let hub = try hub("triggers: \(trigger), actions: \(Self.say("held"))")
        for level in ["1", "9"] { hub.receive("level", level) }
        hub.advance(by: .seconds(100))
        hub.cutPower()
        try hub.start()
        hub.receive("level", "9", retained: true)
        hub.advance(by: .seconds(100))
        for isUp in [false, true] { hub.setBroker(up: isUp) }
        hub.receive("level", after.state, retained: true)
        hub.advance(by: .seconds(3600))
        #expect(hub.said == after.said)
    }

    @Test func theForOfAConditionCountsAcrossARestart() throws {
        let hub = try hub(
            "triggers: \(Self.go), conditions: {condition: state, entity_id: sensor.level, state: '9', for: 600}, actions: \(Self.say("yes"))"
        )
        hub.receive("level", "9")
        hub.advance(by: .seconds(500))
        hub.cutPower()
        try hub.start()
        hub.receive("level", "9", retained: true)
        for _ in 1...2 {
            hub.advance(by: .seconds(60))
            hub.receive("go", "")
        }
        #expect(hub.said == ["620 yes"])
    }

    @Test func timersFlagsAndSwitchedOffAutomationsSurvive() throws {
        let hub = try hub(
            "triggers: {trigger: event, event_type: timer.finished, event_data: {entity_id: timer.tea}}, actions: \(Self.say("tea"))",
            "alias: Spare, triggers: \(Self.go), actions: \(Self.say("spare"))")
        for (id, command) in [("timer.tea", "START"), ("input_boolean.a", "ON"), ("automation.spare", "OFF")] {
            hub.send(command, to: try #require(EntityID(id)))
        }
        hub.cutPower()
        hub.advance(by: .seconds(100))
        try hub.start()
        hub.receive("go", "")
        hub.advance(by: .seconds(3600))
        #expect(hub.said == ["600 tea"] && hub.state(of: "input_boolean.a") == "on")
    }

    @Test func aRunThatNeverWaitsWritesNothing() throws {
        let hub = try hub(
            "triggers: \(Self.go), actions: [{action: switch.turn_on, entity_id: switch.pump}, \(Self.say("x"))]")
        try hub.virtual.setDisk(writable: false)
        hub.receive("go", "")
        #expect(hub.said == ["0 x"] && hub.log.isEmpty)
    }

    // MARK: Time

    @Test func aDailyTimeIsWorkedOutAgainWhenTheClockIsSet() throws {
        let hub = try TestHub(
            Self.text([
                "triggers: {trigger: time, at: '\(LocalTime.text(Date(timeIntervalSince1970: 1_772_474_400), format: "%R"))'}, actions: \(Self.say("now"))"
            ]), plugins: builtInPlugins)
        hub.stepClock(by: .seconds(3600))
        hub.advance(by: .seconds(3700))
        hub.stepClock(by: .seconds(-600))
        hub.advance(by: .seconds(3600))
        #expect(hub.said == ["3600 now"])
    }

    // MARK: Loops

    @Test func automationsThatSetEachOtherOffAreStoppedAndNamed() throws {
        let hub = try hub(
            "alias: Ping, triggers: {trigger: state, entity_id: input_boolean.a}, actions: {action: input_boolean.toggle, entity_id: input_boolean.b}",
            "alias: Pong, triggers: {trigger: state, entity_id: input_boolean.b}, actions: {action: input_boolean.toggle, entity_id: input_boolean.a}"
        )
        hub.send("ON", to: try #require(EntityID("input_boolean.a")))
        #expect(
            hub.log == [
                "automation.ping was stopped: these set each other off without end: automation.ping, automation.pong."
            ])
    }

    @Test func soIsALoopThroughADevice() throws {
        let hub = try hub(
            "triggers: {trigger: state, entity_id: switch.pump}, actions: {action: switch.toggle, entity_id: switch.pump}"
        )
        for index in 0..<12 { hub.receive("pump", index.isMultiple(of: 2) ? "OFF" : "ON") }
        #expect(hub.sent.count { $0.topic == "pump/set" } == 10 && hub.events("automation").count == 1)
    }

    @Test(arguments: [
        "{repeat: {while: '{{ true }}', sequence: [{delay: 0}]}}", "{repeat: {count: 1e15, sequence: []}}",
        "{repeat: {count: 99, sequence: {event: again}}}", "{action: script.deep}",
    ])
    func andARunThatNeverWaits(step: String) throws {
        let hub = try hub(
            "mode: parallel, triggers: [\(Self.go), {trigger: event, event_type: again}], actions: \(step)",
            more: "script: {deep: {mode: parallel, max: 999, sequence: {action: script.deep}}}")
        hub.receive("go", "")
        #expect(hub.events("automation").count == 1)
    }

    // MARK: Doors

    @Test func aClosingIsWarnedAndJournalledUnderTheAutomationsName() throws {
        let house = try house(
            "alias: Shut it, triggers: {trigger: event, event_type: left_open}, actions: {action: cover.close_cover, entity_id: cover.main}"
        )
        house.hub.receive("reed", "open")
        house.hub.advance(by: .seconds(625))
        let events = house.hub.events("door").filter { $0["by"] == "automation.shut_it" }
        #expect(events.map { $0["action"] } == ["warn", "close"] && events.allSatisfy { $0["via"] == "automation" })
    }

    @Test(arguments: [
        "triggers: {trigger: homeassistant, event: start}, actions: [{delay: 60}, OPEN]",
        "triggers: {trigger: homeassistant, event: start}, actions: {event: up}}\n  - {triggers: {trigger: event, event_type: up}, actions: OPEN",
        "triggers: \(go), actions: [{delay: 30}, OPEN]",
        "triggers: {trigger: state, entity_id: sensor.level, to: '9'}, actions: OPEN",
        "triggers: \(go), actions: [{wait_template: \"{{ is_state('sensor.level', '9') }}\"}, OPEN]",
        "triggers: {trigger: homeassistant, event: start}, actions: {action: timer.start, data: {entity_id: timer.tea, duration: 5}}}\n"
            + "  - {triggers: {trigger: event, event_type: timer.finished}, actions: OPEN",
    ])
    func neitherARestartNorARetainedMessageOpensTheDoor(rule: String) throws {
        let house = try house(rule.replacing("OPEN", with: "{action: cover.open_cover, entity_id: cover.main}"))
        house.hub.receive("level", "1")
        house.hub.receive("go", "")
        house.hub.cutPower()
        house.hub.advance(by: .seconds(60))
        try house.hub.start()
        for (topic, payload) in [("reed", "closed"), ("level", "1"), ("level", "9")] {
            house.hub.receive(topic, payload, retained: true)
        }
        house.hub.advance(by: .seconds(600))
        #expect(!house.hub.sent.contains { $0.topic == "relay" && $0.payload == "ON" })
    }

    @Test(arguments: [
        "{trigger: state, entity_id: sensor.level, from: '9'}",
        "{trigger: state, entity_id: sensor.level, from: '9', for: 2}",
        "{trigger: state, entity_id: sensor.level, to: '9'}",
        "{trigger: numeric_state, entity_id: sensor.level, above: 5}",
        "{trigger: template, value_template: \"{{ states('sensor.level') | float(0) < 5 }}\"}",
    ])
    func norDoesLosingSightOfASensor(trigger: String) throws {
        let text = "door_sensor: {reed: {simulated: {}}}\ngarage: {main: {relay: {simulated: {}}, closed_sensor: reed}}"
        let hub = try hub(
            "triggers: \(trigger), actions: {action: cover.open_cover, entity_id: cover.main}", more: text)
        for isUp in [true, false, true] {
            hub.setBroker(up: isUp)
            hub.receive("level", "9")
            hub.advance(by: .seconds(60))
        }
        #expect(hub.state(of: "cover.main") == "closed" && hub.log.contains { $0.contains("was not moved") })
    }

    @Test(arguments: ["relay", "reed", "hub/cover/main/state", "hub-pin/main", "owntracks/mira/phone"])
    func nothingGetsRoundTheDoorsRules(topic: String) throws {
        #expect(
            faults("triggers: \(Self.go), actions: {action: mqtt.publish, data: {topic: \(topic)}}").contains(
                "get round"))
        let house = try house(
            "triggers: \(Self.go), actions: {action: mqtt.publish, data: {topic: '{{ trigger.payload }}', payload: ON}}"
        )
        house.hub.receive("go", topic)
        #expect(
            house.hub.log.last?.contains("get round") == true
                && !house.hub.sent.contains { $0.topic == topic && $0.payload == "ON" })
    }

    @Test func theBrokerRunsOnlyTheScriptsThatTrustIt() throws {
        let hub = try hub(
            more:
                "script: {shy: {sequence: \(Self.say("shy"))}, open: {trust_broker: true, sequence: \(Self.say("open"))}}"
        )
        for name in ["shy", "open"] { hub.receive("hub/script/\(name)/set", "ON") }
        #expect(hub.said == ["0 open"])
    }

    // MARK: Checking and tracing

    @Test(arguments: [
        (
            "triggers: {trigger: state, entity_id: cover.mian}, actions: []",
            "no entity \"cover.mian\". Write cover.main."
        ),
        (
            "triggers: \(go), actions: {action: cover.close_covr}",
            "no action \"cover.close_covr\". Write cover.close_cover."
        ),
        ("triggers: \(go), actions: [], conditions: \"{{ is_state('light.celing', 'on') }}\"", "Write light.ceiling."),
        ("triggers: \(go), actions: {action: light.turn_on, entity_id: cover.main}", "does not work on cover.main"),
        (
            "triggers: \(go), actions: {action: light.turn_on, data: {entity_id: light.bench, brightnes: 3}}",
            "but brightness"
        ),
        ("triggers: {trigger: device, device_id: abc}, actions: []", "the hub has nothing for this kind of device"),
        ("use_blueprint: {path: a.yaml}", "cannot use blueprints/automation/a.yaml"),
        ("trigger: \(go), triggers: \(go), actions: []", "another spelling of triggers"),
        ("triggers: {trigger: time, at: '25:00'}, actions: []", "is no time of day"),
        ("triggers: \(go), actions: {delay: soon}", "is no length of time"),
        ("triggers: {trigger: mqtt, topic: hub-pin/main}, actions: []", "carries PINs"),
    ])
    func eachMistakeIsOneFaultThatNamesIt(rule: String, words: String) {
        let faults = faults(rule)
        #expect(faults.contains(words) && !faults.contains("\n"), "\(faults)")
    }

    @Test func theTraceShowsARefusedStepOnce() throws {
        let house = try house(
            "alias: Shut, triggers: \(Self.go), actions: {action: cover.open_cover, target: {entity_id: cover.main}}")
        house.at(100).send("reed/status", "offline")
        house.at(110).send("go", "")
        let steps = try house.hubd("trace", "Shut")["runs"].array?.last?["steps"].array ?? []
        #expect(steps.map { $0["outcome"].string?.hasPrefix("failed: cover.main refused") } == [true])
    }

    @Test func theAdviceOnACoversTriggerOrConditionNamesTheGarageDoorFirst() {
        let target = "target: {entity_id: cover.main}"
        #expect(faults("triggers: {trigger: cover.opened, \(target)}, actions: []").contains(": garage_door.opened, "))
        #expect(
            faults("triggers: \(Self.go), conditions: {condition: cover.is_open, \(target)}, actions: []")
                .contains(": garage_door.is_open, "))
    }

    @Test func theTraceSaysWhatFiredAndWhichConditionSaidNo() throws {
        let hub = try hub(
            "alias: Fill, triggers: \(Self.go), conditions: {condition: state, entity_id: input_boolean.a, state: on}, actions: {delay: 5}"
        )
        hub.receive("go", "")
        hub.send("ON", to: try #require(EntityID("input_boolean.a")))
        hub.receive("go", "")
        let command = try #require(builtInPlugins.flatMap { $0.commands }.first { $0.words == ["trace"] })
        let runs = try #require(hub.virtual.control(Arguments(["Fill"], for: command))?.details["runs"]?.array)
        #expect(
            runs.map { $0["result"] } == [
                "not run: the condition at hubd.yaml:7 says no: only while input_boolean.a is on; it was off",
                "still running",
            ])
        #expect(runs[1]["cause"] == "the mqtt trigger: go" && runs[1]["steps"].array?.first?["step"] == "delay")
    }
}

extension TestHub {
    /// What was published on `out`, each with its second.
    fileprivate var said: [String] { sent.filter { $0.topic == "out" }.map { "\(Int($0.time.seconds)) \($0.payload)" } }
}
