import HubCore
import Testing

@Suite("What a login's commands can reach") struct CallerTests {
    private static let openDoor = "{action: cover.open_cover, target: {entity_id: cover.main}}"
    private static let hall = rights(rooms: ["hall"])

    private static func rights(rooms: [String] = [], doors: [String] = [], onlyLooks: Bool = false) -> Rights {
        var rights = Rights()
        (rights.rooms, rights.doors, rights.onlyLooks) = (
            rooms.map { $0.prefix(1).uppercased() + $0.dropFirst() }, doors, onlyLooks
        )
        return rights
    }

    private static func house(_ more: String) throws -> (House, configuration: String) {
        let edits: KeyValuePairs = ["arrival:\n": "visitor: {}\n\(more)\narrival:\n"]
        return (try House(edits: edits).at(100), House.configuration(edits: edits))
    }

    @Test(arguments: [false, true]) func aScriptKeepsItsCallersLimitsAcrossAWaitAndARestart(restarts: Bool) throws {
        let (house, configuration) = try Self.house(
            """
            input_boolean: {lamp: {}}
            script: {leaving: {sequence: [{delay: 90}, {action: input_boolean.turn_on, entity_id: input_boolean.lamp}, \(Self.openDoor)]}}
            areas: {hall: {name: Hall, entities: [script.leaving, input_boolean.lamp]}}
            """)
        #expect(try house.call("script.leaving", [:], as: "kid", with: Self.hall) == ["ok": true])
        if restarts { try house.restart(at: 110, reed: "closed", configuration: configuration) }
        #expect(house.at(300).pulses == [])
        #expect(house.hub.state(of: "input_boolean.lamp") == "on")
        #expect(house.hub.events("refusal").map { [$0["by"], $0["entity"]] } == [["kid", "cover.main"]])
    }

    @Test func theJournalNamesWhoRanTheScriptThatOpened() throws {
        let (house, _) = try Self.house(
            "script: {leaving: {sequence: [\(Self.openDoor)]}}\nareas: {hall: {name: Hall, entities: [script.leaving]}}"
        )
        try house.call("script.leaving", [:], as: "anna", with: Self.rights(rooms: ["hall"], doors: ["cover.main"]))
        #expect(house.pulses == [100])
        #expect(house.hub.events("door").compactMap { $0["by"].string }.first == "anna")
    }

    @Test func aTriggersRunIsTheOwnersAndARunByHandIsNot() throws {
        let (house, _) = try Self.house(
            """
            input_button: {bell: {}}
            automation: [{alias: porter, triggers: {trigger: state, entity_id: input_button.bell}, actions: {action: light.turn_on, entity_id: light.bench}}]
            areas: {hall: {name: Hall, entities: [input_button.bell, automation.porter]}}
            """)
        try house.call("automation.trigger", ["entity_id": "automation.porter"], as: "kid", with: Self.hall)
        #expect(house.at(110).times("bench", "ON") == [])
        try house.call("input_button.press", ["entity_id": "input_button.bell"], as: "kid", with: Self.hall)
        #expect(house.times("bench", "ON") == [110])
    }

    @Test func theRightToADoorCoversItsWarningElsewhere() throws {
        let house = try House(edits: [
            "arrival:\n": "visitor: {}\nmqtt_switch: {horn: {command_topic: horn}}\narrival:\n",
            House.warning: "warning: {light: ceiling, buzzer: switch.horn}", "auto_close: 30s": "auto_close: off",
        ])
        house.openAt100()
        try house.at(130).call(
            "cover.close_cover", ["entity_id": "cover.main"], as: "anna", with: Self.rights(doors: ["cover.main"]))
        #expect(house.at(140).times("horn", "ON").first == 130)
        #expect(house.pulses == [100, 135])
    }

    /// Random rooms, groups, scenes, scripts and automations that lead to each other, with a restart on the way.
    @Test func nothingOutsideTheCallersRightsIsCommandedOrNamed() throws {
        var reached: Set<String> = []
        for seed in 0..<40 as Range<UInt64> {
            var chance = SeededGenerator(seed: seed)
            let (text, rooms) = Self.randomHouse(&chance)
            let (house, configuration) = try Self.house(text)
            let limit = [["hall"], ["hall"], ["hall", "den"], []].randomElement(using: &chance)!
            let rights = Self.rights(
                rooms: limit, doors: !limit.isEmpty && seed.isMultiple(of: 3) ? ["cover.main"] : [],
                onlyLooks: seed.isMultiple(of: 10))
            let (first, hidden) = (house.hub.sent.count, rooms.filter { !limit.isEmpty && !limit.contains($1) }.keys)
            for (step, id) in rooms.keys.sorted().shuffled(using: &chance).enumerated() {
                let reply = try house.at(110 + 20 * Double(step)).call(
                    Self.action(for: id), ["entity_id": .string(id)], as: "kid", with: rights)
                #expect(
                    !hidden.contains { reply.text.contains($0) && !rights.doors.contains($0) },
                    "seed \(seed): \(reply.text)")
                if step == 8 { try house.restart(at: 272, reed: "closed", configuration: configuration) }
            }
            for topic in house.at(700).hub.sent[first...].filter({ $0.payload == "ON" }).map(\.topic) {
                let isAllowed =
                    switch topic {
                    case "relay", "light", "buzzer": rights.hasWholeHouse || !rights.doors.isEmpty
                    case "raw": rights.hasWholeHouse
                    default: !hidden.contains("switch.\(topic)")
                    }
                #expect(isAllowed && !rights.onlyLooks, "seed \(seed) switched \(topic)")
                reached.insert(topic)
            }
        }
        #expect(reached.isSuperset(of: ["relay", "raw", "plug0", "plug3"]))
    }

    private static func action(for id: String) -> String {
        let domain = id.prefix { $0 != "." }
        return ["cover": "cover.open_cover", "automation": "automation.trigger", "group": "homeassistant.turn_on"][
            domain] ?? "\(domain).turn_on"
    }

    /// Each part leads only to earlier ones, so that none loops. Returns the room of each entity too.
    private static func randomHouse(_ chance: inout SeededGenerator) -> (String, rooms: [String: String]) {
        let plugs = (0..<4).map { "plug\($0)" }
        var ids = plugs.map { "switch.\($0)" } + ["cover.main"]
        var parts: [String: [String]] = [:]
        func steps() -> String {
            let steps = (0..<3).map { _ -> String in
                let id = ids.randomElement(using: &chance)!
                switch Int.random(in: 0..<8, using: &chance) {
                case 0: return "{delay: 30}"
                case 1: return "{action: mqtt.publish, data: {topic: raw, payload: 'ON'}, continue_on_error: true}"
                case 2: return "{action: switch.turn_on, entity_id: all, continue_on_error: true}"
                case 3 where id.hasPrefix("script."): return "{action: \(id), continue_on_error: true}"
                default: return "{action: \(action(for: id)), entity_id: \(id), continue_on_error: true}"
                }
            }
            return "[\(steps.joined(separator: ", "))]"
        }
        for name in ["a", "b", "c"] {
            let members = ids.filter { $0.hasPrefix("switch.") || $0.hasPrefix("group.") }.shuffled(using: &chance)
            parts["group", default: []].append("\(name): {entities: [\(members[0]), \(members[1])]}")
            parts["scene", default: []].append(
                "{name: \(name), entities: {\(members[2]): 'on'\(name == "c" ? ", cover.main: open" : "")}}")
            ids += ["group.\(name)", "scene.\(name)"]
            parts["script", default: []].append(
                "\(name): {mode: \(["queued", "parallel", "restart"].randomElement(using: &chance)!), sequence: \(steps())}"
            )
            ids.append("script.\(name)")
            parts["automation", default: []].append(
                "{alias: \(name), triggers: {trigger: event, event_type: never}, actions: \(steps())}")
            ids.append("automation.\(name)")
        }
        let rooms = Dictionary(
            uniqueKeysWithValues: ids.map { ($0, ["hall", "hall", "den", "attic"].randomElement(using: &chance)!) })
        parts["mqtt_switch"] = plugs.map { "\($0): {command_topic: \($0)}" }
        parts["areas"] = Set(rooms.values).sorted().map { room in
            "\(room): {entities: [\(ids.filter { rooms[$0] == room }.joined(separator: ", "))]}"
        }
        let lines = parts.sorted(by: \.key).map { key, items in
            ["scene", "automation"].contains(key)
                ? "\(key): [\(items.joined(separator: ", "))]" : "\(key): {\(items.joined(separator: ", "))}"
        }
        return (lines.joined(separator: "\n"), rooms)
    }
}
