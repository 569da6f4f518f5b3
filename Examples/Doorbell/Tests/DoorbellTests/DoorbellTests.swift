import BuiltInPlugins
import Doorbell
import HubTesting
import Testing

private let bell = "doorbell: {front: {button: porch/button}}"

@Test func pressesCloseTogetherAreOneRingAndTheCountSurvivesAPowerCut() throws {
    let hub = try TestHub(bell, plugins: [DoorbellPlugin.self])
    hub.receive("porch/button", "pressed", retained: true)
    hub.receive("porch/button", "pressed")
    hub.receive("porch/button", "pressed")
    hub.cutPower()
    hub.advance(by: .seconds(60))
    try hub.start()
    hub.receive("porch/button", "pressed")
    #expect(hub.events("doorbell").map { $0["reason"] } == [1, 2].map { "Someone rang at front: ring number \($0)." })
}

@Test func aRingReachesAutomationsAndHomeAssistant() throws {
    let configuration = """
        \(bell)
        home_assistant: {}
        input_boolean: {rung: {}}
        automations:
          triggers: {trigger: state, entity_id: event.front}
          actions: {action: input_boolean.turn_on, entity_id: input_boolean.rung}
        """
    let hub = try TestHub(configuration, plugins: builtInPlugins + [DoorbellPlugin.self])
    hub.receive("porch/button", "pressed")
    #expect(hub.state(of: "input_boolean.rung") == "on")
    #expect(hub.sent.contains { $0.topic.hasPrefix("homeassistant/event/") && $0.payload.contains("doorbell") })
    #expect(hub.sent.contains { $0.topic == "hub/event/front/fired" && $0.payload == #"{"event_type":"ring"}"# })
}
