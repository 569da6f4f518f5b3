import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// Loops through waits that are too short to give the hub a rest.
struct AutomationLoopTests {
    private static let go = "{trigger: mqtt, topic: go}"
    private static let finished = "{trigger: event, event_type: timer.finished}"
    private static let again = "{trigger: event, event_type: again}"
    private static let toggle = "{action: input_boolean.toggle, entity_id: input_boolean.a}"
    private static let tick = "{action: mqtt.publish, data: {topic: tick}}"

    private func run(_ rule: String, for seconds: Int = 60) throws -> (ticks: Int, journal: [String]) {
        let hub = try TestHub(
            """
            input_boolean: {a: {}}
            timer: {t: {}}
            mqtt_sensor: {alarm: {state_topic: alarm}}
            script: {nap: {sequence: {delay: 10ms}}}
            automations: {alias: Loop, \(rule)}
            """, plugins: builtInPlugins)
        hub.receive("alarm", "none")
        hub.receive("go", "")
        hub.advance(by: .seconds(seconds))
        return (hub.sent.count { $0.topic == "tick" }, hub.events("automation").compactMap { $0["reason"].string })
    }

    @Test(arguments: [
        (finished, "{action: timer.start, entity_id: timer.t}"),
        (finished, "{action: timer.start, data: {entity_id: timer.t, duration: 0.099}}"),
        ("{trigger: state, entity_id: input_boolean.a, for: 0}", toggle),
        ("{trigger: state, entity_id: input_boolean.a, for: 1ms}", toggle),
        (again, "{event: again}"), (again, "{delay: 1ms}, {event: again}"),
        (again, "{action: script.nap}, {event: again}"),
        (again, "{wait_template: '{{ false }}', timeout: 1ms}, {event: again}"),
        (
            "{trigger: time, at: sensor.alarm}",
            "{action: mqtt.publish, data: {topic: alarm, payload: '{{ now() + timedelta(milliseconds=5) }}'}}"
        ),
    ])
    func anAutomationThatSetsItselfOffIsStoppedAfterTenRuns(trigger: String, steps: String) throws {
        let result = try run("mode: queued, triggers: [\(Self.go), \(trigger)], actions: [\(Self.tick), \(steps)]")
        #expect(result.ticks == 10)
        #expect(
            result.journal == ["automation.loop was stopped: these set each other off without end: automation.loop."])
    }

    @Test(arguments: ["{delay: 1ms}", "{wait_for_trigger: \(again), timeout: 1ms}", "{action: script.nap}"])
    func aRepeatWithOnlyShortWaitsIsStopped(step: String) throws {
        let result = try run("triggers: \(Self.go), actions: {repeat: {while: [], sequence: \(step)}}", for: 300)
        #expect(result.journal.last == "automation.loop was stopped: it goes on and on without waiting.")
    }

    @Test(arguments: ["{delay: 10ms}", "{action: script.nap}"])
    func aFadeOfManyShortStepsRunsToItsEnd(step: String) throws {
        let result = try run("triggers: \(Self.go), actions: {repeat: {count: 255, sequence: [\(step), \(Self.tick)]}}")
        #expect(result.ticks == 255 && result.journal.isEmpty)
    }

    @Test func aLoopThatReallyWaitsGoesOn() throws {
        let start = "{action: timer.start, data: {entity_id: timer.t, duration: 0.1}}"
        let result = try run("triggers: [\(Self.go), \(Self.finished)], actions: [\(Self.tick), \(start)]", for: 10)
        #expect(result.ticks == 101 && result.journal.isEmpty)
    }

    @Test(arguments: ["1970-01-02T00:00:00Z", "0001-01-01", "9899-12-31T23:59:59+00:00", "1772438400000000"])
    func noTimeInASensorTrapsATimeTrigger(state: String) throws {
        let hub = try TestHub(
            """
            mqtt_sensor: {alarm: {state_topic: alarm}}
            automations: {triggers: {trigger: time, at: {entity_id: sensor.alarm, offset: {days: -399}}}, actions: []}
            """, plugins: builtInPlugins)
        hub.receive("alarm", state)
        #expect(hub.state(of: "sensor.alarm") == state)
    }

    @Test(arguments: [(0.001, 20), (1, 120)])
    func templatesThatSetEachOtherOffAreStoppedUnlessTheyReallyWait(delay: Double, mostChanges: Int) throws {
        let hub = try TestHub(
            """
            template:
              - binary_sensor:
                  - {name: a, state: "{{ not is_state('binary_sensor.b', 'on') }}", delay_on: \(delay), delay_off: \(delay)}
                  - {name: b, state: "{{ is_state('binary_sensor.a', 'on') }}"}
            """, plugins: builtInPlugins)
        hub.advance(by: .seconds(100))
        #expect((mostChanges / 4...mostChanges).contains(hub.sent.count { $0.topic == "hub/binary_sensor/a/state" }))
        #expect(hub.log.contains { $0.hasPrefix("binary_sensor.a was stopped") } == (delay < 1))
    }
}
