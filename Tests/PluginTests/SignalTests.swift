import HubCore
import HubTesting
import Testing

@Suite struct SignalTests {
    private func signals(_ house: House, after seconds: Double = 0) -> [TestHub.Sent] {
        house.hub.sent.filter { $0.topic.hasPrefix("hub/signals/") && $0.time > .seconds(seconds) }
    }

    private func comeHome(_ house: House) {
        house.at(10).drivesOff("mira")
        house.at(200).position("mira", metres: 80)
        house.at(210).beacon("enter")
        house.at(211).send("reed", "open")
        house.at(230)
    }

    @Test func aHomecomingShowsFromCauseToEffect() throws {
        let house = try House()
        comeHome(house)
        let shown = signals(house, after: 100).map { String($0.topic.trimmingPrefix("hub/signals/")) }
        #expect(
            shown == [
                "phone/mira", "fence/home/mira", "phone/mira", "beacon/driveway/mira", "door/main", "sensor/reed",
                "sensor/reed", "door/main",
            ])
        #expect(house.last("hub/signals/door/main") == #"{"is_assumed":false,"state":"open"}"#)
        #expect(
            house.last("hub/signals/fence/home/mira")
                == #"{"is_driving":false,"is_inside":true,"is_retained":false,"time":"2026-03-02T16:03:20.000Z"}"#)
        #expect(signals(house).allSatisfy { !$0.isRetained })
    }

    @Test func nothingOnTheBrokerTellsWhereSomeoneIs() throws {
        let house = try House()
        comeHome(house)
        house.transition("mira", "enter", "Clinic", kind: "c")
        for signal in signals(house) {
            for word in ["47.1", "8.2", "lat", "distance", "linic", House.master] {
                #expect(!signal.payload.contains(word))
            }
        }
    }

    @Test func aSignalFromTheBrokerIsNotBelieved() throws {
        let rule =
            "{triggers: {trigger: signal, signal: beacon}, actions: {action: mqtt.publish, data: {topic: fired}}}"
        let house = try House(edits: ["arrival:": "automations: [\(rule)]\narrival:"])
        house.at(10).drivesOff("mira")
        let fired = house.at(200).times("fired")
        let forged = #"{"is_retained":false,"presence":"heard","source":"phone","time":"2026-03-02T16:03:20.000Z"}"#
        for topic in ["hub/signals/beacon/driveway/mira", "$local/beacon/driveway/mira", "hub/signals/beacon/set"] {
            #expect(house.ask(topic, forged) == .null)
        }
        #expect(house.pulses.isEmpty && house.isReady("mira") && house.times("fired") == fired)
    }

    @Test func repeatsAreThinnedButAChangeIsNot() throws {
        let house = try House()
        for step in 0..<20 { house.at(10 + Double(step) / 100).position("mira", metres: step == 19 ? 3000 : 5) }
        let sides = signals(house, after: 5).filter { $0.topic == "hub/signals/fence/home/mira" }
        #expect(sides.map { $0.payload.contains(#""is_inside":true"#) } == [true, false])
    }

    @Test func anAutomationTriggersOnOne() throws {
        let rule = """
            automations:
              - triggers: {trigger: signal, signal: fence, subject: home/+, signal_data: {is_inside: true}}
                actions: {action: mqtt.publish, data: {topic: fired, payload: "{{ trigger.subject }} {{ trigger.data.is_driving }}"}}
            arrival:
            """
        let house = try House(edits: ["arrival:": rule])
        comeHome(house)
        #expect(house.times("fired", "home/mira False") == [200] && house.times("fired") == [200])
    }

    @Test func aSignalOpensNoDoorAndReachesNoWideTrigger() throws {
        let rules = """
            automations:
              - triggers: {trigger: signal, signal: beacon, subject: car, signal_data: {presence: heard}}
                actions: {action: cover.open_cover, entity_id: cover.main}
              - triggers: {trigger: mqtt, topic: hub/+/beacon/+}
                actions: {action: mqtt.publish, data: {topic: fired}}
            arrival:
            """
        let house = try House(edits: ["arrival:": rules])
        house.tag(from: 5, to: 30)
        #expect(house.pulses.isEmpty && house.problems.contains("doubtful_cause") && house.times("fired").isEmpty)
    }
}
