import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// What the hub does not understand is unknown, and what a gateway repeats is no news.
@Suite struct UnclearReadingTests {
    private static let bridge = "zigbee2mqtt/bridge/state"
    private static let (shelly, zigbee) = ("{shelly: {topic: s}}", "{zigbee2mqtt: {name: z}}")

    @Test(arguments: [
        (House.reed, "reed", "closed", "opening"), (House.reed, "reed", "closed", String(repeating: " ", count: 70000)),
        (zigbee, "zigbee2mqtt/z", #"{"contact":true}"#, #"{"contact":null}"#),
        (zigbee, "zigbee2mqtt/z", #"{"contact":true}"#, #"{"contact":false,"voltage":inf}"#),
        (shelly, "s/status/input:0", #"{"id":0,"state":true}"#, #"{"id":0,"state":null}"#),
        (shelly, "s/hubd-input/rpc", #"{"id":0,"result":{"state":true}}"#, #"{"id":0,"error":{"code":-105}}"#),
        (shelly, "s/events/rpc", #"{"params":{"input:0":{"state":true}}}"#, #"{"params":{"input:0":{"state":null}}}"#),
    ])
    func aReadingThatIsNotUnderstoodMovesNoDoor(device: String, topic: String, closed: String, strange: String) throws {
        let house = try House(edits: [House.reed: device])
        house.send(topic, closed)
        house.at(100).send(topic, strange)
        #expect(house.door == "unknown" && house.hub.state(of: "binary_sensor.reed") == "unknown")
        #expect(house.command("OPEN")["error"] == "unknown_position")
        house.at(200).send(topic, closed)
        #expect(house.door == "closed" && house.pulses == [] && house.problems.contains("sensor_unclear"))
    }

    @Test func aShellyMayLeaveOutWhatHasNotChanged() throws {
        let house = try House(edits: [House.reed: Self.shelly])
        house.send("s/events/rpc", #"{"params":{"input:0":{"id":0,"state":true}}}"#)
        house.send("s/events/rpc", #"{"params":{"input:0":{"id":0},"switch:0":{"output":false}}}"#)
        #expect(house.at(50).door == "closed")
        house.send("s/events/rpc", #"{"params":{"input:0":{"state":false}}}"#)
        #expect(house.at(52).door == "opening")
    }

    @Test func aStrangeWordForAvailabilityIsNotOnline() throws {
        let house = try House()
        house.at(50).send("relay/status", "lost")
        #expect(house.command("OPEN")["error"] == "relay_offline")
    }

    @Test func anOutsideEntityForgetsWhatItKnew() throws {
        let hub = try TestHub(
            """
            mqtt_binary_sensor: {leak: {state_topic: leak, availability_topic: there}}
            mqtt_sensor: {level: {state_topic: level, value_template: "{{ value_json.level + 1 }}"}}
            """, plugins: builtInPlugins)
        for (topic, payload) in [("leak", "OFF"), ("level", #"{"level":1}"#), ("leak", "damp"), ("level", "inf")] {
            hub.receive(topic, payload)
        }
        #expect(hub.state(of: "binary_sensor.leak") == "unknown" && hub.state(of: "sensor.level") == "unknown")
        hub.receive("there", "offline", retained: true)
        hub.receive("leak", "OFF")
        #expect(hub.state(of: "binary_sensor.leak") == "unavailable")
        hub.receive("leak", "ON")
        #expect(hub.state(of: "binary_sensor.leak") == "on")
    }

    @Test(arguments: [
        ("work", "not_home"), ("", "not_home"), ("Day Care", "day_care"), ("DAY-CARE\n", "day_care"),
        ("unavailable", "unknown"), (#"{"zone":"home"}"#, "unknown"),
    ])
    func aTrackerThatNamesNoPlaceOrAnotherIsNotAtHome(word: String, state: String) throws {
        let house = try House(edits: [
            "theo: {owntracks: owntracks/theo/phone}": "theo: {mqtt: tracker}",
            "beacon: car,": "beacon: car, min_distance: 0m,",
            "geofence:": "geofence:\n  day_care: {latitude: 47.2, longitude: 8.2}",
        ])
        house.send("tracker", "home")
        house.send("tracker", word)
        #expect(house.hub.state(of: "person.theo") == state)
    }

    @Test func aRuleThatATrackerCouldNeverMakeReadyIsRefused() {
        do {
            _ = try House(edits: ["theo: {owntracks: owntracks/theo/phone}": "theo: {mqtt: tracker}"])
            Issue.record("The rule was taken.")
        } catch { #expect("\(error)".contains("never become ready")) }
    }

    @Test(arguments: [(#"{"id":"x","rssi":-70,"distance":inf,"var":nan}"#, "on"), ("{cut of", "unknown")])
    func anUnreadableSightingIsNoAbsence(payload: String, state: String) throws {
        let house = try House()
        house.tag(from: 0)
        house.drivesOff("theo")
        for time in stride(from: 5.0, to: 600, by: 5) {
            house.at(time).send("espresense/devices/\(House.tag)/garage", payload)
        }
        #expect(house.hub.state(of: "binary_sensor.car") == state)
        house.position("theo", metres: 20)
        house.tag(from: 600)
        #expect(house.pulses == [])
    }

    // MARK: Old news

    private func zigbeeHouse(openAt time: Double?) throws -> House {
        let house = try House(door: "close_if_left_open: 2m", edits: [House.reed: Self.zigbee])
        house.hub.receive(Self.bridge, "online", retained: true)
        house.hub.receive("zigbee2mqtt/z", #"{"contact":true}"#, retained: true)
        if let time { house.at(time).send("zigbee2mqtt/z", #"{"contact":false}"#) }
        return house
    }

    @Test func onlyAChangeConfirmsAContactAfterItsGatewayWasAway() throws {
        let house = try zigbeeHouse(openAt: 100)
        house.at(130).send(Self.bridge, "offline")
        house.at(1000).send(Self.bridge, "online")
        house.at(1001).send("zigbee2mqtt/z", #"{"contact":false}"#)
        house.at(2000).send("zigbee2mqtt/z", #"{"contact":false,"battery":90}"#)
        try house.restart(at: 2500, reed: nil)
        house.hub.receive("zigbee2mqtt/z", #"{"contact":false}"#, retained: true)
        #expect(house.at(3000).pulses == [] && house.attribute("assumed") == true)
        #expect(house.hub.events("left_open").count > 2)
        house.send("zigbee2mqtt/z", #"{"contact":true}"#)
        #expect(house.door == "closed" && house.attribute("assumed") == false)
    }

    @Test(arguments: [
        ("", "unknown"), (#","last_seen":1772468201000"#, "opening"), (#","last_seen":1772469000000"#, "unknown"),
    ])
    func aCacheMayBeOlderThanWhatTheHubKnew(lastSeen: String, state: String) throws {
        let house = try zigbeeHouse(openAt: nil)
        house.at(130).send(Self.bridge, "offline")
        house.at(1000).send(Self.bridge, "online")
        house.at(1001).send("zigbee2mqtt/z", #"{"contact":false\#(lastSeen)}"#)
        #expect(house.door == state)
    }

    @Test func aLateReportMayStillBeTheCache() throws {
        let house = try zigbeeHouse(openAt: nil)
        house.at(130).hub.setBroker(up: false)
        house.at(300).hub.setBroker(up: true)
        house.hub.receive(Self.bridge, "online", retained: true)
        house.at(3000).send("zigbee2mqtt/z", #"{"contact":false,"battery":90}"#)
        #expect(house.at(4000).pulses == [] && house.door == "unknown")
    }

    @Test func aRetainedContactIsNotBelievedAfterAPowerCut() throws {
        let house = try zigbeeHouse(openAt: 100)
        house.at(130).hub.cutPower()
        house.hub.stepClock(by: .zero)
        try house.restart(at: 200, reed: nil)
        house.hub.receive(Self.bridge, "online", retained: true)
        house.hub.receive("zigbee2mqtt/z", #"{"contact":false}"#, retained: true)
        #expect(house.at(900).pulses == [])
    }

    @Test func aStoredReadingIsVoidOnceItsDeviceReconnects() throws {
        let house = try House()
        house.openAt100()
        house.at(110).hub.setBroker(up: false)
        house.at(400).hub.setBroker(up: true)
        house.hub.receive("reed/status", "online", retained: true)
        house.hub.receive("reed", "open", retained: true)
        house.at(402).send("reed/status", "online")
        #expect(house.at(900).pulses == [100])
        // Its next word may be that of a door which has only just left the floor.
        house.send("reed", "open")
        #expect(house.at(950).pulses == [100, 925])
    }

    @Test func aShellyIsAskedEachTimeItConnects() throws {
        let house = try House(edits: [House.reed: Self.shelly])
        house.send("s/hubd-input/rpc", #"{"id":0,"result":{"id":0,"state":true}}"#)
        house.at(30).send("s/online", "true")
        #expect(house.times("s/rpc") == [0, 30])
    }

    @Test func aSensorThatReportsIsNotOffline() throws {
        let house = try House()
        house.hub.receive("reed/status", "offline", retained: true)
        house.at(100).send("reed", "open")
        #expect(house.at(200).door == "open")
    }

    @Test func theHouseholdIsToldOfASensorThatStaysAway() throws {
        let house = try House(edits: ["arrival:": House.notify + "arrival:"])
        house.send("reed/status", "offline")
        #expect(house.at(2000).times("hub/notify/family/sent") == [600, 1200, 1800])
    }

    @Test(arguments: [("OFF", false, ["wet"]), ("ON", false, []), ("OFF", true, ["wet"]), ("ON", true, [])])
    func theFirstReadingIsNewsIfItDiffers(before: String, isRetained: Bool, alarms: [String]) throws {
        let rules = """
            mqtt_binary_sensor: {leak: {state_topic: leak}}
            automations:
              - triggers: {trigger: state, entity_id: binary_sensor.leak, from: "off", to: "on"}
                actions:
                  - {action: mqtt.publish, data: {topic: alarm, payload: wet}}
                  - {action: cover.open_cover, target: {entity_id: cover.main}}

            """
        let house = try House(edits: ["arrival:": rules + "arrival:"])
        house.send("leak", before)
        try house.at(10).restart(at: 20, reed: "closed")
        house.at(100).hub.receive("leak", "ON", retained: isRetained)
        #expect(house.hub.sent.filter { $0.topic == "alarm" }.map(\.payload) == alarms)
        #expect(house.pulses == [])
    }
}
