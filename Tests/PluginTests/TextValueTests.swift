import HubCore
import Testing

@Suite("Text stays text until a field asks for a number") struct TextValueTests {
    private static let texts = [
        "+15555550100", "1.50", "21.0", "89490200001234567", "007", #"{"a": [1]}"#, "1,2", "True", "two\nlines",
    ]

    @Test(arguments: texts) func aRenderedTextReachesEachKindOfActionWhole(text: String) throws {
        let house = try House.discovering(
            more: """
                input_text: {memo: {}}
                shell_command: {sms: "echo {{ to }}"}
                automation:
                  - triggers: {trigger: mqtt, topic: go}
                    actions:
                      - {action: input_text.set_value, entity_id: input_text.memo, data: {value: "{{ trigger.payload }}"}}
                      - {action: shell_command.sms, data: {to: "{{ trigger.payload }}"}}
                """)
        house.send("go", text)
        #expect(house.state("input_text.memo") == text)
        // A list or a dictionary reaches a command as one, as it does in Home Assistant.
        if !text.contains(where: "{,".contains) {
            #expect(house.last("hub/shell_command/sms/sent") == JSON.array(["echo", .string(text)]).text)
        }
    }

    @Test func aValueThatIsWrittenWithoutQuotesKeepsItsDigitsToo() throws {
        let house = try House.discovering(
            more: """
                input_select: {dose: {options: ["1.5", "1.50"]}}
                input_number: {level: {min: 0, max: 9}}
                script:
                  set:
                    sequence:
                      - {action: input_select.select_option, entity_id: input_select.dose, data: {option: 1.50}}
                      - {action: input_number.set_value, entity_id: input_number.level, data: {value: "{{ '+1.50' }}"}}
                """)
        _ = try house.call("script.set")
        #expect([house.state("input_select.dose"), house.state("input_number.level")] == ["1.50", "1.5"])
    }

    @Test func anUnavailableDeviceShowsWhatItIsAndNoReading() throws {
        let house = try House.discovering(
            more: "mqtt_climate: {hall: {current_temperature_topic: warmth, availability: [{topic: status}]}}")
        for (topic, payload) in [("status", "online"), ("warmth", "15"), ("status", "offline")] {
            house.send(topic, payload)
        }
        let attributes = house.hub.attributes(of: "climate.hall")
        #expect(attributes["current_temperature"] == nil && attributes["hvac_modes"] != nil)
        house.send("status", "online")
        #expect(house.hub.attributes(of: "climate.hall")["current_temperature"] == 15)
    }
}
