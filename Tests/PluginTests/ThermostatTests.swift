import HubCore
import HubTesting
import Testing

@Suite("A thermostat of a switch and a sensor") struct ThermostatTests {
    private static let parts = """
        mqtt_sensor: {study: {state_topic: study, unit_of_measurement: °C, availability_topic: there}}
        mqtt_switch: {heater: {command_topic: heater/set, state_topic: heater, availability_topic: plug}}

        """ + House.notify
    private static let thermostat = "generic_thermostat: {study: {heater: switch.heater, target_sensor: sensor.study}}"
    private let house: House

    /// The heater has been switched on for a target of 21.
    init() throws {
        house = try House(with: Self.parts + Self.thermostat)
        for (topic, payload) in [("plug", "online"), ("there", "online"), ("study", "18"), ("heater", "OFF")] {
            house.send(topic, payload)
        }
        try house.hubd("call", "climate.set_temperature", "entity_id=climate.study", "temperature=21", "hvac_mode=heat")
        house.send("heater", "ON")
    }

    private var orders: [String] { house.hub.sent.filter { $0.topic == "heater/set" }.map(\.payload) }
    private var alarms: [JSON] { house.hub.events("problem").filter { $0["needs_help"] == true } }

    @Test func aSensorThatIsAwayBrieflyChangesNothing() {
        house.send("there", "offline")
        house.at(290).send("there", "online")
        house.send("study", "18")
        house.at(3000)
        #expect(orders == ["ON"] && alarms.isEmpty)
    }

    @Test func aDeadSensorSwitchesTheHeaterOffAndTellsTheHousehold() throws {
        house.send("there", "offline")
        house.at(301).send("heater", "OFF")
        #expect(orders == ["ON", "OFF"] && alarms.count == 1)
        #expect(house.notices.last?.contains("Study has had no reading for 5 min, so Study keeps Heater off.") == true)
        house.at(9000).send("heater", "ON")
        house.send("heater", "OFF")
        house.send("there", "online")
        house.send("study", "18")
        #expect(orders == ["ON", "OFF", "OFF", "ON"] && alarms.count == 1)
    }

    @Test func aSensorThatFallsSilentWhileHeatingCountsAsDead() {
        house.at(3000).send("study", "18.1")
        #expect(house.at(10100).hub.attributes(of: "climate.study")["hvac_action"] == "heating" && alarms.isEmpty)
        house.at(10201)
        #expect(orders == ["ON", "OFF"] && alarms.count == 1)
    }

    @Test func aHeaterThatDoesNotObeyIsToldAgain() {
        house.send("study", "22")
        house.at(130).send("heater", "OFF")
        house.at(1000)
        #expect(orders == ["ON", "OFF", "OFF", "OFF"])
    }

    @Test func itKeepsItsWishThroughARestartAndHeatsOnNoReading() throws {
        try house.restart(at: 100, reed: "closed")
        house.hub.receive("plug", "online", retained: true)
        house.hub.receive("heater", "ON", retained: true)
        #expect(
            house.hub.state(of: "climate.study") == "heat"
                && house.hub.attributes(of: "climate.study")["temperature"] == 21)
        house.at(401)
        #expect(orders.last == "OFF" && alarms.count == 1)
    }

    @Test func aReloadSwitchesTheHeaterOffOnlyIfItTakesTheThermostatAway() throws {
        #expect(try house.reload(with: Self.parts + Self.thermostat.replacing("}}", with: ", min_temp: 5}}")))
        #expect(orders == ["ON"])
        #expect(try house.at(10).reload(with: Self.parts))
        house.at(20)
        #expect(orders == ["ON", "OFF"])
    }

    @Test func offReachesAHeaterThatWasAwayEvenAfterARestart() throws {
        house.send("plug", "offline")
        try house.hubd("call", "climate.turn_off", "entity_id=climate.study")
        try house.restart(at: 30, reed: "closed")
        let before = orders.count
        house.send("plug", "online")
        house.send("heater", "ON")
        #expect(orders.dropFirst(before) == ["OFF"])
        for state in ["OFF", "ON"] { house.send("heater", state) }
        house.at(1000)
        #expect(orders.dropFirst(before) == ["OFF"])
    }

    @Test func theLongestCycleHoldsForAHeaterThatWasFoundOn() throws {
        _ = try house.reload(with: Self.parts + Self.thermostat.replacing("}}", with: ", max_cycle_duration: 10m}}"))
        house.at(670)
        #expect(orders == ["ON", "OFF", "OFF"])
    }

    @Test func neitherABlipNorARestartRevivesASilentSensor() throws {
        for (topic, payload) in [
            ("plug", "offline"), ("plug", "online"), ("heater", "ON"), ("there", "offline"), ("there", "online"),
            ("study", "18"),
        ] {
            house.at(5000).send(topic, payload)
        }
        house.at(7210).send("heater", "OFF")
        #expect(orders == ["ON", "OFF"] && alarms.count == 1)
        try house.at(7300).restart(at: 7400, reed: "closed")
        for (topic, payload) in [("plug", "online"), ("heater", "OFF"), ("there", "online"), ("study", "18")] {
            house.hub.receive(topic, payload, retained: true)
        }
        #expect(orders == ["ON", "OFF"])
        house.send("study", "17.9")
        #expect(orders == ["ON", "OFF", "ON"])
    }

    @Test func itCannotWorkADoor() {
        for heater in ["switch.main_hold", "cover.main"] {
            #expect(throws: (any Error).self) {
                try House(with: Self.parts + Self.thermostat.replacing("switch.heater", with: heater))
            }
        }
    }
}
