import BuiltInPlugins
import Drivers
import HubCore
import HubTesting
import Signals
import Testing

/// Adds all that an outside package can: a domain, a relay and a sensor.
private final class Outsider: Plugin {
    static let key = "outsider"
    static let layout = Layout.single
    static var extensions: [any Extension] {
        let feed = Action("feed", "", word: "FEED", fields: [.integer("grams", 5...200).required.bare])
        return [
            DomainDescriptor(.init(word: "feeder"), "", states: ["idle"], actions: [feed]),
            OutputDriver("logger") { _, _, hub in Logger(hub: hub) },
            InputDriver("always_closed") { _, _ in AlwaysClosed() },
        ]
    }

    private final class Logger: Output {
        let isOnline = true
        var onChange: () -> Void = {}
        let hub: Context

        init(hub: Context) { self.hub = hub }
        func set(on: Bool) {}
        func probe(then: @escaping () -> Void) { hub.afterCommit(then) }
        func pulse(for length: Duration, to direction: Direction) { hub.log("got \(length.written) \(direction)") }
    }

    private final class AlwaysClosed: Input {
        let reading = Reading.closed
        var onChange: () -> Void = {}
    }

    init(_ config: Config, hub: Context) {
        hub.declare(.init(word: "feeder"), "cat").onAction {
            hub.log("got \($0.name) \($0["grams"].text)")
            return .ok
        }
        hub.subscribe("open") { _ in hub.send("OPEN", to: EntityID(.cover, "main"), by: "outsider") }
    }
}

@Suite struct CommandTests {
    private static let dimmer: KeyValuePairs = [
        "{mqtt: {topic: bench, availability: bench/status}}": "{tasmota: {topic: bench, dimmer: true}}"
    ]

    private func outsiders() throws -> TestHub {
        try TestHub(
            """
            outsider: {}
            door_sensor: {reed: {always_closed: {}}}
            garage: {main: {relay: {logger: {}}, closed_sensor: reed}}
            automations:
              - triggers: {trigger: mqtt, topic: meal}
                actions: {action: feeder.feed, target: {entity_id: feeder.cat}, data: {grams: "{{ trigger.payload }}"}}
            """, plugins: builtInPlugins + [Outsider.self])
    }

    private func got(_ hub: TestHub) -> [String] {
        hub.log.filter { $0.hasPrefix("got ") }.map { String($0.dropFirst(4)) }
    }

    @Test(arguments: [
        "40", "40%", "on 40", #"{"action":"turn_on","brightness_pct":40}"#, #"{"state":"ON","brightness":102}"#,
        #"{"action":"light.turn_on","data":{"brightness":"102"}}"#, #"{"brightness_pct":40}"#,
        #"{"action":"toggle","brightness":102}"#,
    ])
    func eachWayOfWritingACommandMeansTheSame(payload: String) throws {
        let house = try House(edits: Self.dimmer)
        #expect(house.ask("hub/light/bench/set", payload) == ["ok": true])
        #expect(house.last("cmnd/bench/Dimmer") == "40")
    }

    @Test(arguments: [
        (#"{"action":"turn_on","brightness":300}"#, "brightness must be a number from 0 to 255."),
        (#"{"action":"turn_on","brightnes":3}"#, "turn_on takes no brightnes. Did you mean brightness?"),
        (#"{"action":"dim"}"#, "light.bench does not take dim, but turn_on, turn_off, toggle."),
        ("{}", "Give action, as one of turn_on, turn_off, toggle."),
        ("{oops", "Send ON, OFF, TOGGLE, a number from 0 to 100, or JSON with an action."),
    ])
    func wrongDataIsNamed(payload: String, message: String) throws {
        let house = try House(edits: Self.dimmer)
        #expect(house.ask("hub/light/bench/set", payload) == Reply.refused("malformed", message).json)
        #expect(house.hub.state(of: "light.bench") == "off")
    }

    @Test(arguments: [
        ("cover/main", #"{"action":"open_cover"}"#), ("cover/main", #"{"state":"toggle"}"#),
        ("switch/main_hold", #"{"action":"toggle"}"#), ("number/main_auto_close", #"{"value":0}"#),
    ])
    func aPinIsStillNeededWithJSON(entity: String, payload: String) throws {
        let house = try House(door: "trust_broker: [close]")
        #expect(house.at(100).ask("hub/\(entity)/set", payload)["error"] == "pin_required")
        #expect(house.pulses.isEmpty)
    }

    @Test func theCommandLineCallsActionsAndListsStates() throws {
        let house = try House(edits: Self.dimmer).at(100)
        #expect(
            try house.hubd("call", "light.turn_on", "light.bench,light.ceiling", "brightness_pct=40") == ["ok": true])
        let lights = try house.hubd("states", "light.*")["entities"].array
        #expect(lights?.map { [$0["id"], $0["state"]] } == [["light.bench", "on"], ["light.ceiling", "on"]])
        #expect(
            try house.hubd("call", "number.set_value", "number.main_auto_close", "value=-1")["message"]
                == "value must be a number from 0 to 86400.")
        #expect(try house.hubd("call", "light.turn_of", "light.bench")["error"] == "no_such_action")
        #expect(try house.hubd("call", "light.turn_off", "cover.main")["error"] == "malformed")
        // Nothing is done if one of the entities is mistyped.
        #expect(try house.hubd("call", "light.turn_off", "light.bench,light.ceilin")["error"] == "no_such_entity")
        #expect(house.hub.state(of: "light.bench") == "on")

        #expect(try house.hubd("call", "cover.open_cover", "all")["error"] == "no_such_entity")
        #expect(try house.hubd("call", "homeassistant.turn_on", "all") == ["ok": true])
        #expect(house.hub.state(of: "light.ceiling") == "on" && house.hub.state(of: "switch.main_hold") == "off")
        #expect(house.pulses.isEmpty)
        #expect(try house.hubd("call", "cover.toggle", "cover.main,cover.main") == ["ok": true])
        #expect(house.pulses == [100])
        #expect(house.hub.events("door").last?["reason"] == "Door main is opening: pi asked on the command line.")
    }

    @Test func anOutsideDomainWorksByEveryWayIn() throws {
        let hub = try outsiders()
        hub.receive("hub/feeder/cat/set", "feed 30")
        hub.receive("hub/feeder/cat/set", #"{"grams": 40}"#)
        hub.receive("meal", "50")
        #expect(
            hub.send("FEED 500", to: EntityID(.init(word: "feeder"), "cat"))?.message
                == "grams must be a number from 5 to 200.")
        #expect(got(hub) == ["feed 30", "feed 40", "feed 50"])
    }

    @Test func outsideDriversMoveADoorButNotOnOldNews() throws {
        let hub = try outsiders()
        hub.receive("open", "now", retained: true)
        #expect(got(hub).isEmpty && hub.events("door_problem").map { $0["problem"] } == ["doubtful_cause"])
        hub.receive("open", "now")
        #expect(got(hub) == ["300ms up"])
    }

    @Test func theBrokerCannotChooseAScriptsVariables() throws {
        let script = """
            script:
              tidy:
                trust_broker: true
                variables: {what: cover.close_cover}
                sequence: {action: "{{ what }}", entity_id: cover.main}
            arrival:
            """
        let house = try House(edits: ["arrival:": script]).at(100)
        let reply = house.ask("hub/script/tidy/set", #"{"action":"turn_on","variables":{"what":"cover.open_cover"}}"#)
        #expect(reply["error"] == "not_allowed" && house.pulses.isEmpty)
        #expect(house.ask("hub/script/tidy/set", "ON") == ["ok": true])
    }

    @Test func noBrightnessSwitchesOffALightThatDoesNotDim() throws {
        let house = try House().at(100)
        try house.hubd("call", "light.turn_on", "light.bench", "brightness=100")
        #expect(house.last("bench") == "ON")
        try house.hubd("call", "light.turn_on", "light.bench", "brightness=0")
        #expect(house.last("bench") == "OFF")
    }
}
