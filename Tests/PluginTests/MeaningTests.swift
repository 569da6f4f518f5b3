import HubCore
import Testing

/// What the generated comparison cannot show: the trace, the journal, notifications, units and the sun.
@Suite struct MeaningTests {
    private func house(_ more: String, on steps: String) throws -> House {
        let rule = "automations: [{alias: Rule, triggers: {trigger: mqtt, topic: go}, actions: \(steps)}]"
        let house = try House(edits: ["arrival:": "\(more)\n\(rule)\narrival:"]).at(100)
        return house
    }

    private func said(_ template: String, with more: String = "", after prepare: (House) -> Void = { _ in }) throws
        -> String?
    {
        let house = try house(more, on: "{action: mqtt.publish, data: {topic: said, payload: \"\(template)\"}}")
        prepare(house)
        house.send("go", "")
        return house.last("said")
    }

    @Test func aStepOnAnOfflineDeviceIsInTheTraceAndOnceInTheJournal() throws {
        let house = try house("", on: "{action: light.turn_on, target: {entity_id: [light.bench, light.ceiling]}}")
        house.send("bench/status", "offline")
        for _ in 0..<3 { house.send("go", "") }
        let run = try house.hubd("trace", "rule")["runs"].array?.last ?? .null
        #expect(run["result"] == "partly done" && run["steps"].text.contains("light.bench"))
        #expect(house.hub.events("automation").count == 1 && !house.times("light", "ON").isEmpty)
    }

    @Test func anAutomationThatWaitsForAnEntityIsMarkedWithALikeName() throws {
        let house = try house("discovery: {}", on: "{action: light.turn_on, target: {entity_id: light.kitchn}}")
        house.announce("light/k", #""name":"Kitchen","cmd_t":"k""#)
        #expect(
            try house.hubd("status")["automations"] == [
                ["name": "automation.rule", "waits_for": "light.kitchn", "did_you_mean": "light.kitchen"]
            ])
    }

    @Test(arguments: [("clear_notification", "cleared"), ("command_dnd", nil), ("TTS", nil), ("Shut the shed", "sent")])
    func thePhoneAppsCommandsAreNeverShownAsText(message: String, leaf: String?) throws {
        let house = try house(
            House.notify, on: "{action: notify.family, data: {message: \(message), data: {tag: shed}}}")
        house.send("go", "")
        #expect(
            ["cleared", "sent"].filter { house.last("hub/notify/family/\($0)") != nil } == [leaf].compactMap(\.self))
    }

    @Test(arguments: [
        ("PT10M", "0:10:00"), ("P1DT1.5H", "1 day, 1:30:00"), ("2 days, 0:00:05", "2 days, 0:00:05"), ("P1Y", "None"),
        ("90", "0:01:30"),
    ])
    func aLengthOfTimeIsReadInEachForm(text: String, printed: String) throws {
        #expect(try said("={{ as_timedelta('\(text)') }}") == "=" + printed)
    }

    @Test func aReadingIsRoundedInItsShownUnit() throws {
        let sensor =
            "mqtt_sensor: {oven: {state_topic: oven, unit_of_measurement: W, shown_unit: kW, suggested_display_precision: 0}}"
        #expect(
            try said("{{ states('sensor.oven') }} {{ states('sensor.oven', with_unit=True) }}", with: sensor) {
                $0.send("oven", "1234.6")
            } == "1.2346 1.235 kW")
    }

    @Test(arguments: ["K", "W", "J", "Pa", "m/s", "m", "L"])
    func aConversionThereAndBackChangesNothing(unit: String) throws {
        for other in UnitConversion.units(like: unit) {
            let conversion = try #require(UnitConversion(from: unit, to: other))
            #expect(abs(conversion.inverse(conversion(21.5)) - 21.5) < 1e-7)
        }
        #expect(UnitConversion(from: unit, to: "%") == nil)
    }

    @Test func theSunStandsInTheSouthAtNoon() throws {
        let noon = "as_timestamp(state_attr('sun.sun', 'next_noon'))"
        let house = try house(
            "", on: "{action: mqtt.publish, data: {topic: said, payload: \"{{ \(noon) - as_timestamp(now()) }}\"}}")
        house.send("go", "")
        house.at(130 + (house.last("said").flatMap(Double.init) ?? 0))
        #expect(abs((house.hub.attributes(of: "sun.sun")["azimuth"]?.number ?? 0) - 180) < 0.5)
    }

    @Test func aRuleKnowsItsOwnDoingFromAHandAtTheSwitch() throws {
        let rules = """
            mqtt_switch: {plug: {state_topic: plug, command_topic: plug/set}}
            automations:
              - mode: queued
                triggers: [{trigger: mqtt, topic: go, id: go}, {trigger: state, entity_id: switch.plug}]
                actions:
                  if: {condition: trigger, id: go}
                  then: {action: switch.turn_on, target: {entity_id: switch.plug}}
                  else: {action: mqtt.publish, data: {topic: own, payload: "{{ trigger.to_state.context.id == this.context.id }}"}}

            """
        let house = try House(edits: ["arrival:": rules + "arrival:"])
        house.send("plug", "OFF")
        house.at(100).send("go", "")
        house.at(101).send("plug", "ON")
        house.at(200).send("plug", "OFF")
        #expect(house.hub.sent.filter { $0.topic == "own" }.map(\.payload) == ["True", "False"])
    }
}
