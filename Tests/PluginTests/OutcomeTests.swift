import HubCore
import Testing

@Suite("What an automation has done in the last week") struct OutcomeTests {
    private static let rule = """
        mqtt_sensor: {level: {state_topic: level}}
        automations:
          - id: hall
            alias: Hall
            triggers: [{trigger: state, entity_id: sensor.level}]
            conditions: [{condition: numeric_state, entity_id: sensor.level, above: 20}]
            actions: []
        arrival:
        """
    private let house: House

    init() throws {
        house = try House(edits: ["arrival:": Self.rule]).at(100)
        house.send("level", "0")
    }

    private func week(of name: String = "hall") throws -> [String] {
        try house.hubd("trace", name)["week"].array?.map { spell in
            "\(spell["count"].text) \(spell["result"].string?.split(separator: "says no: ").last ?? "")"
        } ?? []
    }

    @Test func likeOutcomesOfAnHourAreOneAndOutlastAPowerCutAndARename() throws {
        for level in 1...30 { house.at(Double(100 + level)).send("level", "\(level)") }
        house.at(4000).send("level", "7.123456")
        house.at(4400).hub.cutPower()
        try house.hub.start(
            configuration: House.configuration(edits: ["arrival:": Self.rule.replacing("Hall", with: "Stairs")]))
        let refusal = "only while sensor.level is above 20; it was"
        #expect(try week(of: "stairs") == ["20 \(refusal) 20", "10 done", "1 \(refusal) 7.12"])
        #expect(try house.hubd("trace")["automations"].array?.first?["result"].string?.hasPrefix("not run") == true)
    }

    @Test func theyAreForgottenAfterAWeek() throws {
        house.send("level", "21")
        house.at(7 * 86400 - 3600)
        #expect(try week() == ["1 done"])
        house.at(7 * 86400 + 200).send("level", "22")
        #expect(try week() == ["1 done"])
    }

    @Test func yesterdayIsADayOfTheJournal() throws {
        try house.hubd("pin", "add", "Ben")
        house.at(86400)
        try house.hubd("pin", "add", "Anna")
        let entries = try house.hubd("log", "--since", "yesterday", "--until", "yesterday", "--type", "pin")["entries"]
            .array
        #expect(entries?.map { $0["reason"].string?.contains("Ben") } == [true])
    }
}
