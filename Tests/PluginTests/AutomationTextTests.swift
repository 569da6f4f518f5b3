import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// A phone number or a version reaches its reader as it was written.
struct AutomationTextTests {
    private static let texts = ["+15555550100", "1.10", "5.", "-0", "007", "12345678901234567.5", "True", "1,2", "42"]
    private static let payload = "'{{ trigger.payload }}'"
    private static let say = "{action: mqtt.publish, data: {topic: out, payload: 'to {{ who }}'}}"

    private func hub(_ steps: String, given text: String) throws -> TestHub {
        let hub = try TestHub(
            """
            notify: {family: {webhook: "http://127.0.0.1:9/"}}
            script: {tell: {sequence: \(Self.say)}}
            automations: {triggers: {trigger: mqtt, topic: go}, actions: [\(steps)]}
            """, plugins: builtInPlugins)
        hub.receive("go", text)
        return hub
    }

    @Test(arguments: texts) func everyFieldOfAMessageStaysText(text: String) throws {
        let hub = try hub(
            """
            {action: mqtt.publish, data: {topic: "{{ trigger.payload | trim('+') }}", payload: \(Self.payload)}},
              {action: notify.family, data: {message: \(Self.payload)}},
              {action: logbook.log, data: {name: \(Self.payload), message: \(Self.payload)}},
              {action: persistent_notification.create, data: {title: \(Self.payload), message: \(Self.payload)}}
            """, given: text)
        #expect(hub.sent.last { $0.topic == text.trimmingPrefix("+") }?.payload == text)
        #expect(hub.sent.last { $0.topic == "hub/notify/family/sent" }?.payload == text)
        #expect(hub.events("note").map { $0["reason"].string } == ["\(text): \(text)", "\(text): \(text)"])
    }

    @Test(
        arguments: [
            "{variables: {who: \(payload)}}, {delay: 5}, \(say)", "{action: script.tell, data: {who: \(payload)}}",
            "{action: script.turn_on, data: {entity_id: script.tell, variables: {who: \(payload)}}}",
            "{variables: {first: \(payload)}}, {action: script.tell, data: {who: '{{ first }}'}}",
        ], ["+15555550100", "1.10"])
    func andSoDoesAVariableThatIsPrintedAlone(steps: String, text: String) throws {
        let hub = try hub(steps, given: text)
        hub.cutPower()
        try hub.start()
        hub.advance(by: .seconds(60))
        #expect(hub.sent.last { $0.topic == "out" }?.payload == "to \(text)")
    }

    @Test func thatVariableStillCountsAsANumber() throws {
        let sum = "{action: mqtt.publish, data: {topic: sum, payload: '{{ who + 1 }} {% set who = 3 %}{{ who }}'}}"
        let hub = try hub(
            "{variables: {who: \(Self.payload)}}, \(sum), {variables: {who: '{{ 1.5 }}'}}, \(Self.say)", given: "1.50")
        #expect(hub.sent.filter { ["sum", "out"].contains($0.topic) }.map(\.payload) == ["2.5 3", "to 1.5"])
    }
}
