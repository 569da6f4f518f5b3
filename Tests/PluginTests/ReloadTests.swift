import BuiltInPlugins
import HubCore
import HubTesting
import Testing

@Suite("A reload replaces what has changed, and the rest goes on") struct ReloadTests {
    private static func tell(_ text: String) -> String {
        #"{action: mqtt.publish, data: {topic: out, payload: "\#(text)"}}"#
    }

    private static func configuration(_ more: String) -> String {
        House.configuration(edits: ["arrival:": "discovery: {}\n\(more)\narrival:"])
    }

    private func reload(_ house: House, _ more: String) throws -> Bool {
        try house.hub.reload(configuration: Self.configuration(more))
    }

    private func told(by hub: TestHub) -> [String] { hub.sent.filter { $0.topic == "out" }.map(\.payload) }

    @Test func theDoorsTimerDevicesAndOtherRunsGoOnAndAChangedRunIsDropped() throws {
        func rules(_ word: String, note: String) -> String {
            """
            automation:
              - {alias: changed, triggers: {trigger: mqtt, topic: go}, actions: [{delay: 20}, \(Self.tell(word))]}
              - {alias: same, description: \(note), triggers: {trigger: mqtt, topic: go}, actions: [{delay: 20}, \(Self.tell("same"))]}
            """
        }
        let house = try House.discovering(more: rules("old", note: "a"))
        house.announce("sensor/s", #""name":"s","stat_t":"s""#)
        house.send("s", "3")
        house.openAt100()
        house.at(130).send("go", "")
        let before = house.hub.sent.count
        #expect(try reload(house.at(140), rules("new", note: "b")))
        #expect(house.hub.sent[before...].filter { $0.topic.hasSuffix("/state") }.map(\.payload) == ["on"])
        house.at(155).send("go", "")
        #expect(told(by: house.at(180).hub) == ["same", "new", "same"])
        #expect(house.pulses.prefix(2) == [100, 150] && house.state("sensor.s") == "3")
        #expect(house.hub.events("automation").map { $0["entity"] } == ["automation.changed"])
        #expect(try house.hubd("trace", "changed")["runs"].array?.count == 2)
    }

    @Test func aChangedHelperKeepsItsStateAndItsListenersAndSetsNothingOff() throws {
        func rules(_ name: String, _ text: String) -> String {
            """
            input_boolean: {a: {name: \(name)}}
            timer: {t: {name: \(name)}}
            script: {say: {sequence: [\(Self.tell(text))]}}
            template: [{sensor: [{name: echo, state: "\(text) {{ states('input_boolean.a') }}"}]}]
            automation:
              - {triggers: {trigger: state, entity_id: [input_boolean.a, sensor.echo]}, actions: {action: script.say}}
              - {triggers: {trigger: event, event_type: timer.finished}, actions: \(Self.tell("rang"))}
            """
        }
        let house = try House.discovering(more: rules("A", "old"))
        house.send("hub/input_boolean/a/set", "ON")
        house.send("hub/timer/t/set", "START 60")
        let before = told(by: house.at(130).hub).count
        #expect(try reload(house, rules("B", "new")))
        #expect(house.state("sensor.echo") == "new on" && told(by: house.hub).count == before)
        house.send("hub/input_boolean/a/set", "OFF")
        #expect(told(by: house.at(200).hub).dropFirst(before) == ["new", "rang"])
    }

    @Test func aTriggerFollowsItsChangedGroup() throws {
        func rules(_ member: String) -> String {
            """
            mqtt_switch: {a: {command_topic: a}, b: {command_topic: b}}
            group: {g: {entities: [switch.\(member)]}}
            automation: [{triggers: {trigger: switch.turned_on, target: {entity_id: group.g}}, actions: \(Self.tell("{{ trigger.entity_id }}"))}]
            """
        }
        let house = try House.discovering(more: rules("a"))
        #expect(try reload(house, rules("b")))
        for word in ["OFF", "ON"] { for name in ["a", "b"] { house.send("hub/switch/\(name)/set", word) } }
        #expect(told(by: house.hub) == ["switch.b"])
    }

    @Test(arguments: [
        ("input_boolean: {a: {}}", "input_boolean: {a: {}}\nmqtt_sensor: {b: {state_topic: b}}"),
        ("group: {}", "automation: [{triggers: {trigger: mqtt, topic: go}, actions: {delay: 1}}]"),
        ("template: []\ninput_boolean: {a: {}}\ntimer: {t: {}}", "template: [{sensor: [{name: s, state: '1'}]}]"),
    ])
    func whatCannotBeReplacedInPlaceStartsTheHubAfresh(old: String, new: String) throws {
        let house = try House.discovering(more: old)
        house.announce("sensor/s", #""name":"s","stat_t":"s""#)
        #expect(try !reload(house, new))
    }

    /// Each file has some of the same few sections, each in one of a few forms, and its lists in any order.
    @Test(arguments: 1...60 as ClosedRange<UInt64>) func anySequenceOfReloadsEndsInTheHouseOfAFreshStart(seed: UInt64)
        throws
    {
        var random = SeededGenerator(seed: seed)
        func pick(_ choices: [String]) -> String { choices.randomElement(using: &random) ?? "" }
        func some(_ names: [String]) -> [String] {
            names.filter { _ in Int.random(in: 0..<4, using: &random) > 0 }.shuffled(using: &random)
        }
        func file() -> String {
            let flags = ["f0"] + some(["f1", "f2"])
            let (groups, sensors, scripts, scenes) = (
                some(["g0", "g1"]), some(["t0", "t1"]).sorted(), some(["s0", "s1"]), some(["c0"])
            )
            let switches = flags.map { "input_boolean.\($0)" } + groups.map { "group.\($0)" }
            let readable = switches + sensors.map { "sensor.\($0)" }
            func step() -> String {
                pick(
                    [
                        Self.tell("{{ states('\(pick(readable))') }}"),
                        "{action: homeassistant.toggle, entity_id: \(pick(switches))}", "{delay: 2}",
                    ]
                        + scenes.map { "{action: scene.turn_on, entity_id: scene.\($0)}" })
            }
            let rules = some(["a", "a", "b", "c"]).map { alias in
                let trigger = pick([
                    "{trigger: mqtt, topic: \(pick(["x", "y"]))}", "{trigger: state, entity_id: \(pick(readable))}",
                ])
                let last = pick([Self.tell(alias)] + scripts.map { "{action: script.\($0)}" })
                return
                    "{alias: \(alias), triggers: \(trigger), actions: [\(last), \(trigger.contains("mqtt") ? step() : "{delay: 1}")]}"
            }
            func map(_ names: [String], _ body: (String) -> String) -> String {
                "{\(names.map { "\($0): \(body($0))" }.joined(separator: ", "))}"
            }
            let templates = sensors.map {
                "{sensor: [{name: \($0), state: \"{{ states('\(pick($0 == "t1" ? readable.filter { $0 != "sensor.t1" } : switches))') }}!\"}]}"
            }
            return """
                input_boolean: \(map(flags) { _ in "{name: \(pick(["A", "B"]))}" })
                group: \(map(groups) { _ in "{entities: [input_boolean.f0, input_boolean.\(pick(flags))], all: \(pick(["true", "false"]))}" })
                template: [\(templates.joined(separator: ", "))]
                script: \(map(scripts) { "{sequence: [\(Self.tell($0 + pick(["", "'"])))]}" })
                scene: [\(scenes.map { "{name: \($0), entities: {input_boolean.\(pick(flags)): \(pick(["on", "off"]))}}" }.joined())]
                automation: [\(rules.joined(separator: ", "))]
                """
        }
        /// All that a hub has retained, and then all that it sends in a short story.
        func behaviour(of hub: TestHub) -> [String] {
            let retained = Dictionary(hub.sent.filter(\.isRetained).map { ($0.topic, $0.payload) }) { $1 }
            let before = hub.sent.count
            for (topic, payload) in [
                "x": "", "hub/input_boolean/f0/set": "TOGGLE", "y": "", "hub/input_boolean/f1/set": "ON",
            ] as KeyValuePairs {
                hub.receive(topic, payload)
                hub.advance(by: .seconds(10))
            }
            return retained.filter { !$1.isEmpty }.map { "\($0) \($1)" }.sorted()
                + hub.sent[before...].map { "\($0.topic) \($0.payload)" }
        }
        let files = (0..<6).map { _ in file() }
        let reloaded = try TestHub(files[0], plugins: builtInPlugins)
        for text in files.dropFirst() {
            reloaded.advance(by: .seconds(5))
            #expect(try reloaded.reload(configuration: text) || !files[0].contains("alias"))
        }
        let fresh = try TestHub(files[5], plugins: builtInPlugins)
        fresh.advance(by: reloaded.elapsed)
        #expect(behaviour(of: reloaded) == behaviour(of: fresh), "\(files[5])")
    }

    @Test(arguments: [
        #"{trigger: template, value_template: "{{ states('counter.n') | int > 0 and is_state('group.all', 'on') }}"}"#,
        "{trigger: numeric_state, entity_id: sensor.total, above: 10}",
    ])
    func aChangedTriggerIsArmedOnSettledStates(trigger: String) throws {
        func rules(_ name: String) -> String {
            """
            counter: {n: {initial: 1}}
            input_boolean: {a: {initial: true}}
            group: {all: {name: \(name), entities: [input_boolean.a]}}
            template:
              - sensor:
                  - {name: total, state: "{{ states('sensor.part') | int(0) + states('counter.n') | int }}"}
                  - {name: part, state: "10", icon: \(name)}
            automation: [{alias: \(name), triggers: \(trigger), actions: \(Self.tell("fired"))}]
            """
        }
        let house = try House.discovering(more: rules("old"))
        let before = told(by: house.hub)
        #expect(try reload(house, rules("new")))
        _ = try house.call("counter.increment counter.n")
        #expect(house.state("sensor.total") == "12" && told(by: house.hub) == before)
    }

    @Test func anUnchangedTemplateFollowsAHelperThatAReloadAdds() throws {
        let echo = #"template: [{sensor: [{name: echo, state: "{{ states('input_boolean.' ~ 'b') }}"}]}]"#
        let house = try House.discovering(more: "input_boolean: {a: {}}\n\(echo)")
        #expect(try reload(house, "input_boolean: {a: {}, b: {}}\n\(echo)"))
        house.send("hub/input_boolean/b/set", "ON")
        #expect(house.state("sensor.echo") == "on")
    }

    @Test(arguments: ["", "health: {}"]) func onlyARestartBringsBackAHelpersInitialState(more: String) throws {
        func rules(_ name: String) -> String {
            """
            input_number: {n: {name: \(name), min: 0, max: \(name == "A" ? 90 : 40), initial: 5}}
            input_boolean: {b: {name: \(name), initial: true}}
            counter: {c: {name: \(name), restore: false}}

            """
        }
        let house = try House.discovering(more: rules("A"))
        func states() -> [String?] { ["input_number.n", "input_boolean.b", "counter.c"].map(house.state) }
        house.send("hub/input_number/n/set", "50")
        house.send("hub/input_boolean/b/set", "OFF")
        _ = try house.call("counter.increment counter.c")
        _ = try reload(house, rules("B") + more)
        #expect(states() == ["40.0", "off", "1"])
        try house.at(110).restart(at: 120, reed: "closed", configuration: Self.configuration(rules("B")))
        _ = try reload(house, rules("A") + more)
        #expect(states() == ["5.0", "on", "0"])
    }

    @Test func aRemovedTimerDoesNotFinishWhenItComesBack() throws {
        let rule =
            "automation: [{triggers: {trigger: event, event_type: timer.finished}, actions: \(Self.tell("rang"))}]"
        let house = try House.discovering(more: "timer: {t: {}}\n\(rule)")
        house.send("hub/timer/t/set", "START 2")
        #expect(try reload(house, rule) && reload(house.at(103), "timer: {t: {}}\n\(rule)"))
        #expect(told(by: house.at(110).hub) == [] && house.state("timer.t") == "idle")
    }

    @Test func anUnchangedAutomationsTraceNamesTheLinesThatItHasMovedTo() throws {
        let rule = "automation:\n  - alias: a\n    triggers: {trigger: mqtt, topic: go}\n    actions:\n      - delay: 1"
        let house = try House.discovering(more: rule)
        func line() throws -> Int {
            house.send("go", "")
            let place = try house.hubd("trace", "a")["runs"].array?.last?["steps"].array?.first?["place"].string
            return try #require(place?.split(separator: ":").last.flatMap { Int($0) })
        }
        let first = try line()
        for (time, blanks) in [(110.0, 3), (120, 1)] {
            #expect(try reload(house.at(time), String(repeating: "\n", count: blanks) + rule))
            #expect(try line() == first + blanks)
        }
    }
}
