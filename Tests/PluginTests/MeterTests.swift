import HubCore
import HubTesting
import Testing

extension House {
    /// A house with more sections. It starts on Monday, 2 March 2026, at 16:00 UTC.
    convenience init(with more: String) throws { try self.init(edits: ["people:\n": more + "\npeople:\n"]) }

    func reload(with more: String) throws -> Bool {
        try hub.reload(configuration: Self.configuration(edits: ["people:\n": more + "\npeople:\n"]))
    }

    func number(_ entity: String) -> Double? { hub.state(of: entity).flatMap(Double.init) }
}

/// What the generated comparison with Home Assistant cannot show: restarts, clocks and units.
@Suite("Meters") struct MeterTests {
    private static let dryer =
        "mqtt_sensor: {dryer: {state_topic: dryer, unit_of_measurement: kWh, device_class: energy}}\n"
    private static let daily = dryer + "utility_meter: {today: {source: sensor.dryer, cycle: daily}}"
    private static let midnight = 8.0 * 3600

    @Test func aUtilityMeterCountsWhatWasUsedWhileTheHubWasDown() throws {
        let house = try House(with: Self.daily)
        for reading in ["100", "101.5"] { house.send("dryer", reading) }
        house.at(7200).hub.cutPower()
        try house.at(9000).hub.start()
        house.hub.receive("dryer", "104", retained: true)
        #expect(house.hub.state(of: "sensor.today") == "4.0")
    }

    @Test func aResetThatWasMissedIsMadeUpForOnce() throws {
        let house = try House(with: Self.daily)
        for reading in ["1", "3"] { house.send("dryer", reading) }
        house.at(7200).hub.cutPower()
        try house.at(Self.midnight + 600).hub.start()
        #expect(house.hub.state(of: "sensor.today") == "0")
        house.send("dryer", "4")
        house.hub.stepClock(by: .seconds(-1800))
        house.at(Self.midnight + 7200)
        #expect(house.hub.state(of: "sensor.today") == "1")
        #expect(house.hub.attributes(of: "sensor.today")["last_period"] == "2")
    }

    @Test func aClockThatJumpsPastMidnightResetsUntilItIsPutRight() throws {
        let house = try House(with: Self.daily)
        for reading in ["1", "3"] { house.send("dryer", reading) }
        house.hub.stepClock(by: .seconds(23 * 86400))
        #expect(house.hub.state(of: "sensor.today") == "0")
        house.send("dryer", "4")
        house.hub.stepClock(by: .seconds(-23 * 86400))
        #expect(house.hub.state(of: "sensor.today") == "3")
    }

    @Test(arguments: [
        ("cycle: quarter-hourly, offset: 20m", "03-02T16:05"), ("cycle: weekly, offset: {days: 6}", "03-08T00:00"),
        ("cycle: monthly, offset: {days: 14, hours: 6}", "03-15T06:00"), ("cycle: bimonthly", "05-01T00:00"),
        ("cycle: quarterly", "04-01T00:00"), ("cron: '30 7 L * *'", "03-31T07:30"),
        ("cron: '0 0 13 * fri'", "03-06T00:00"),
    ])
    func aCycleEndsWhenCronSays(settings: String, end: String) throws {
        let house = try House(with: Self.dryer + "utility_meter: {today: {source: sensor.dryer, \(settings)}}")
        #expect(house.hub.attributes(of: "sensor.today")["next_reset"] == "2026-\(end):00.000Z")
    }

    @Test func aNewUnitMakesNoStep() throws {
        let house = try House(with: Self.daily)
        for reading in ["1", "3"] { house.send("dryer", reading) }
        _ = try house.reload(with: Self.daily.replacing("kWh", with: "Wh"))
        house.send("dryer", "3500")
        #expect(house.number("sensor.today") == 2500)
    }

    @Test func anIntegralKeepsItsTotalAndCountsNoOutage() throws {
        let house = try House(
            with: """
                mqtt_sensor: {kettle: {state_topic: kettle, unit_of_measurement: W, device_class: power, availability_topic: there}}
                integration: {used: {source: sensor.kettle, method: right, unit_prefix: k}}
                """)
        house.send("there", "online")
        house.send("kettle", "1000")
        house.at(3600).send("kettle", "2000")
        house.send("there", "offline")
        house.at(36000).send("there", "online")
        house.send("kettle", "2000")
        #expect(house.hub.state(of: "sensor.used") == "2.000")
        try house.restart(at: 72000, reed: "closed")
        house.send("there", "online")
        house.hub.stepClock(by: .seconds(86400))
        house.send("kettle", "500")
        #expect(house.hub.state(of: "sensor.used") == "2.000")
    }

    @Test func aThresholdKeepsItsSideThroughARestart() throws {
        let house = try House(
            with: Self.dryer + "threshold: {high: {entity_id: sensor.dryer, upper: 20, hysteresis: 2}}")
        house.send("dryer", "23")
        try house.at(60).restart(at: 120, reed: "closed")
        house.send("dryer", "19")
        #expect(house.hub.state(of: "binary_sensor.high") == "on")
    }

    @Test(arguments: [("time", "1.5", "0.5"), ("count", "2", "1"), ("ratio", "7.5", "50.0")])
    func historyStatsFollowItsSpan(type: String, evening: String, nextDay: String) throws {
        let house = try House(
            with: """
                mqtt_binary_sensor: {pump: {state_topic: pump}}
                history_stats: {pump: {entity_id: binary_sensor.pump, state: "on", type: \(type), start: "{{ today_at() }}", end: "{{ now() }}"}}
                """)
        for (hour, word) in [(1, "ON"), (2, "OFF"), (3, "ON"), (3.5, "OFF")] {
            house.at(hour * 3600).send("pump", word)
        }
        #expect(house.at(4 * 3600 + 1).hub.state(of: "sensor.pump") == evening)
        house.at(7 * 3600).send("pump", "ON")
        house.at(8.5 * 3600).send("pump", "OFF")
        #expect(house.at(9 * 3600 + 1).hub.state(of: "sensor.pump") == nextDay)
    }

    @Test func aMeterGivesNoCodeAway() throws {
        let house = try House(
            with: """
                input_text: {code: {mode: password, initial: "4711"}}
                statistics: {leak: {entity_id: input_text.code, state_characteristic: mean, sampling_size: 1}}
                min_max: {top: {entity_ids: [input_text.code]}}
                """)
        house.at(60)
        #expect(!house.hub.sent.contains { $0.payload.contains("4711") })
    }
}
