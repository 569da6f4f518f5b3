import HubCore
import Testing

/// The house starts at 16:00 UTC. Its power fails for seven hours, and its clock goes on from where it stood.
@Suite struct UnsetClockTests {
    private static let open = "{action: cover.open_cover, target: {entity_id: cover.main}}"
    private static let clocks = """
        time_date: {}
        template: [{binary_sensor: [{name: Day, state: "{{ states('sensor.time') < '17:00' }}"}]}]
        """

    private func house(_ rule: String, hub: String = "", before: (House) throws -> Void = { _ in }) throws -> House {
        let house = try House(edits: [
            "arrival:": "hub: {time_zone: UTC\(hub)}\nautomations: [{\(rule)}]\n\(Self.clocks)\narrival:"
        ])
        try before(house)
        house.at(60).hub.cutPower()
        house.at(25260).hub.stepClock(by: .seconds(-25200))
        try house.restart(at: 25260, reed: nil)
        house.send("reed", "closed")
        return house
    }

    @Test(arguments: [
        "triggers: {trigger: time, at: '16:02'}, actions: \(open)",
        "triggers: {trigger: time, at: '16:40'}, actions: \(open)",
        "triggers: {trigger: mqtt, topic: early}, actions: [{delay: 120}, \(open)]",
        "triggers: {trigger: mqtt, topic: late}, conditions: {condition: time, before: '17:00'}, actions: \(open)",
        "triggers: {trigger: mqtt, topic: late}, conditions: '{{ now().hour == 16 }}', actions: \(open)",
        "triggers: {trigger: mqtt, topic: late}, conditions: \"{{ states('sensor.time') < '17:00' }}\", actions: \(open)",
        "triggers: {trigger: mqtt, topic: late}, conditions: {condition: state, entity_id: binary_sensor.day, state: 'on'}, actions: \(open)",
    ])
    func noRuleOpensTheDoorByIt(rule: String) throws {
        let house = try house(rule) { $0.send("early", "") }
        house.at(25400).send("late", "")
        #expect(house.at(29000).pulses == [] && house.problems == ["doubtful_cause"])
    }

    @Test func aRuleThatDoesNotLookAtItStillDoes() throws {
        let house = try house("triggers: {trigger: mqtt, topic: late}, actions: \(Self.open)")
        house.at(25400).send("late", "")
        #expect(house.pulses == [25400])
    }

    @Test func itIsTrustedOnceItIsSetOrIfItHasABattery() throws {
        let set = try house("triggers: {trigger: time, at: '23:30'}, actions: \(Self.open)")
        set.at(25300).hub.stepClock(by: .seconds(25200))
        let battery = try house(
            "triggers: {trigger: time, at: '16:02'}, actions: \(Self.open)", hub: ", battery_clock: true")
        #expect(set.at(27010).pulses.map(Int.init) == [27000] && battery.at(25330).pulses.map(Int.init) == [25320])
    }

    @Test func aGuestWithHoursWaitsForTheTimeServer() throws {
        let house = try house("triggers: {trigger: mqtt, topic: x}, actions: []") {
            try $0.hubd("pin", "add", "Cleaner", "--ask", "--until", "2h", typing: "58203914")
        }
        #expect(house.at(25300).pin("58203914O=1")["error"] == "clock_unset")
    }
}
