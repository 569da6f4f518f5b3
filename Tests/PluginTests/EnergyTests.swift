import HubCore
import HubTesting
import Testing

/// The house starts at 16:00 UTC.
@Suite("Energy") struct EnergyTests {
    private static func house(_ settings: String = "", sensors: [String: String] = ["plug": "kWh"]) throws -> House {
        let entries = sensors.sorted(by: \.key).map { name, unit in
            let kind = ["m³": ", device_class: gas", "kWh": ", state_class: total_increasing"][unit] ?? ""
            return
                "  \(name): {state_topic: \(name), unit_of_measurement: \(unit)\(kind), availability_topic: \(name)/there}"
        }
        let house = try House(with: "energy: {\(settings)}\nmqtt_sensor:\n" + entries.joined(separator: "\n"))
        for name in sensors.keys { house.send("\(name)/there", "online") }
        return house.at(1)
    }

    private func statement(_ house: House, by length: String = "hour") throws -> JSON {
        try house.hubd("energy", "--since", "2026-03-02 16:00", "--by", length)
    }

    private func hours(_ house: House, of total: String = "use") throws -> [Double?] {
        try statement(house)["totals"][total]["amounts"].array?.map(\.number) ?? []
    }

    private static let courses: [([String], Double)] = [
        // Home Assistant counts these in the same way.
        (["100", "101", "103"], 3.0), (["5", "6", "0.5", "1"], 2), (["100", "101", "100.5", "102"], 2),
        (["100", "-1", "101"], 1),
        (["0", "2", "4", "0", "0.5", "1", "1.5", "4.1"], 8.1),
        // In each of these it has a false peak.
        (["1200", "1201", "0", "1202"], 2), (["3", "0", "0.01", "3.2"], 0.2), (["1200", "429496.7", "1201"], 1),
        (["1200", "90000", "90001"], 1), (["0", "5000", "5010", "0", "5010"], 10), (["1200", "700", "701"], 1),
        (["12000", "11500", "12001"], 1),
        (["10", "1e300", "11"], 1),
    ]

    @Test(arguments: courses) func aCounterMakesNoFalsePeak(readings: [String], used: Double) throws {
        let house = try Self.house()
        for (index, reading) in readings.enumerated() { house.at(Double(index + 1) * 400).send("plug", reading) }
        #expect(try hours(house) == [used])
    }

    @Test(arguments: [true, false]) func aDayAwayIsSpreadOverThatDay(saysSo: Bool) throws {
        let house = try Self.house()
        house.send("plug", "100")
        if saysSo { house.send("plug/there", "offline") }
        house.at(86401).send("plug", "124")
        house.send("plug/there", "online")
        let amounts = try hours(house).compactMap(\.self)
        #expect(abs(amounts.reduce(0, +) - 24) < 0.001 && amounts.max() == 1)
    }

    @Test func aNewUnitIsNoStep() throws {
        let house = try House.discovering(more: "energy: {}\n")
        for (second, unit, reading) in [
            (100.0, "kWh", "12.4"), (200, "kWh", "12.5"), (300, "Wh", "12.5"), (400, "Wh", "12600"),
        ] {
            house.at(second).announce(
                "sensor/m", #""name":"Meter","uniq_id":"m","stat_t":"m","dev_cla":"energy","unit_of_meas":"\#(unit)""#)
            house.at(second + 1).send("m", reading)
        }
        #expect(try hours(house) == [0.2])
    }

    @Test func aPowerIsAddedUpUntilItsDeviceGoes() throws {
        let house = try Self.house("price: 0.5", sensors: ["kettle": "W"])
        house.at(1800).send("kettle", "2000")
        house.at(5400).send("kettle/there", "offline")
        house.at(10000)
        #expect(try hours(house) == [1, 1, nil])
        #expect(try statement(house)["totals"]["use"]["cost"] == 1)
    }

    @Test(arguments: [(true, 72.0), (false, 24)]) func aSteadyPowerCountsWhileItsDeviceReports(
        repeats: Bool, used: Double
    )
        throws
    {
        let house = try Self.house(sensors: ["pump": "W"])
        for hour in repeats ? 0..<72 : 0..<1 { house.at(Double(hour) * 3600 + 1).send("pump", "1000") }
        let total = try statement(house.at(72 * 3600 + 1), by: "year")["totals"]["use"]["total"].number
        #expect(abs((total ?? 0) - used) < 0.01)
    }

    @Test func aPowerThatNoDeviceReportsCountsForGood() throws {
        let house = try House(
            with: """
                energy: {devices: sensor.router}
                template: [{sensor: {name: router, state: "{{ 1000 }}", unit_of_measurement: W}}]
                """)
        let total = try statement(house.at(72 * 3600), by: "year")["totals"]["use"]["total"].number
        #expect(abs((total ?? 0) - 72) < 0.01)
    }

    @Test func aPowerDoesNotCountForTheTimeInWhichACounterStoodForIt() throws {
        let house = try House.discovering(more: "energy: {}\n")
        func announce(_ name: String, _ unit: String) {
            house.announce(
                "sensor/\(name)",
                #""name":"\#(name)","uniq_id":"\#(name)","stat_t":"\#(name)","unit_of_meas":"\#(unit)","dev":{"ids":"a","name":"Plug"}"#
            )
        }
        announce("power", "W")
        house.at(100).send("power", "1000")
        house.at(3701)
        announce("energy", "kWh")
        house.at(36000).send("homeassistant/sensor/energy/config", "")
        let total = try statement(house.at(36002), by: "year")["totals"]["use"]["total"].number
        #expect(abs((total ?? 0) - 1) < 0.01)
    }

    /// Each report is a reading, and then the day of its `last_reset`.
    private static let cycles: [([String], Double)] = [
        (["4 1", "5 1", "2 2", "3 2"], 4), (["4 1", "5 1", "4.5 1"], 0.5), (["4 1", "5 1", "0 2", "1 2"], 2),
        // This counter gives only what was used since its last report.
        (["1 1", "1 2", "2 3", "0.5 4", "0.5 5"], 4),
        // These tell of one reset in two messages.
        (["4 1", "5 1", "5 2", "2 2", "3 2"], 4), (["4 1", "5 1", "2 1", "2 2", "3 2"], 4),
        (["4 1", "5 1", "0.1 1", "0.1 2", "3 2"], 4), (["0 1", "5 1", "4.75 1", "4.75 2", "0 2"], 4.75),
    ]

    @Test(arguments: cycles) func aNewLastResetIsAReset(reports: [String], used: Double) throws {
        let house = try House.discovering(more: "energy: {}\n")
        house.announce(
            "sensor/m",
            #""name":"Meter","uniq_id":"m","stat_t":"m","unit_of_meas":"kWh","stat_cla":"total","#
                + #""val_tpl":"{{ value_json.n }}","lrst_val_tpl":"{{ value_json.since }}""#)
        for (index, words) in reports.map({ $0.split(separator: " ") }).enumerated() {
            house.at(Double(index + 1) * 400).send(
                "m", #"{"n":\#(words[0]),"since":"2026-02-0\#(words[1])T00:00:00Z"}"#)
        }
        #expect(try hours(house) == [used])
    }

    private static let mains: [([String], [String])] = [
        (["house_energy", "home_office_energy"], ["home_office_energy devices", "house_energy grid"]),
        (["p1_meter_import", "p1_meter_export"], ["p1_meter_export export", "p1_meter_import grid"]),
        (["smart_meter_total", "whole_house_energy"], ["smart_meter_total grid"]),
        (["home_pc_energy", "main_tv_energy"], ["home_pc_energy devices", "main_tv_energy devices"]),
        (["mains_l1_energy", "mains_l2_energy"], ["mains_l1_energy grid", "mains_l2_energy grid"]),
        (["mains_energy", "mains_l1_energy", "mains_l2_energy"], ["mains_energy grid"]),
        (["grid_import", "mains_energy"], ["grid_import grid"]),
        (["solar_energy", "house_consumption"], ["solar_energy solar"]),
    ]

    @Test(arguments: mains) func aMeterOfTheWholeHouseIsNoDevice(ids: [String], counted: [String]) throws {
        let house = try Self.house(sensors: Dictionary(uniqueKeysWithValues: ids.map { ($0, "kWh") }))
        let meters = try statement(house)["meters"].array?.map {
            "\($0["entity"].string ?? "") \($0["role"].string ?? "")"
        }
        #expect(meters?.sorted() == counted.map { "sensor.\($0)" })
    }

    @Test func aStepOfTheClockIsNoTimeOfUse() throws {
        let house = try Self.house(sensors: ["kettle": "W"])
        house.send("kettle", "2000")
        house.at(1000).hub.stepClock(by: .seconds(3 * 3600))
        #expect(try statement(house.at(1801), by: "day")["totals"]["use"]["total"] == 1)
    }

    @Test func aPowerBesideACounterIsNotCountedAgain() throws {
        let house = try House(
            with: """
                energy: {}
                integration: {kettle: {source: sensor.plug_power, unit_prefix: k}}
                mqtt_sensor:
                  plug_power: {state_topic: all, unit_of_measurement: W}
                  plug_energy: {state_topic: all, unit_of_measurement: kWh}
                  grid_power: {state_topic: all, unit_of_measurement: W}
                  grid_import: {state_topic: all, unit_of_measurement: kWh}
                """)
        house.send("all", "1")
        #expect(
            try statement(house.at(10))["meters"].array?.compactMap { $0["entity"].string }.sorted() == [
                "sensor.grid_import", "sensor.plug_energy",
            ])
    }

    @Test func theHousesUseFollowsFromItsFlows() throws {
        let house = try Self.house(
            "grid: sensor.mains, export: sensor.mains, solar: sensor.roof, price: 0.3, export_price: 0.1",
            sensors: ["mains": "W", "roof": "kW", "plug": "kWh"])
        house.send("plug", "5")
        house.at(3600).send("mains", "2000")
        house.at(7200).send("mains", "-1000")
        house.send("roof", "4")
        house.send("plug", "6")
        let totals = try statement(house.at(10800))["totals"]
        #expect(["grid", "export", "solar", "use", "devices"].map { totals[$0]["total"].number } == [2, 1, 4, 5, 1])
        #expect(totals["use"]["cost"] == .number(0.5))
    }

    @Test(arguments: [
        ("[{hours: 'mon 17:00-18:00', price: 0.4}, {price: 0.1}]", 0.5), ("sensor.spot", 0.9),
    ])
    func eachStepHasThePriceOfItsTime(price: String, cost: Double) throws {
        let house = try Self.house("price: \(price)", sensors: ["plug": "kWh", "spot": "ct/kWh"])
        for (second, spot, reading) in [(10.0, "1", "10"), (1800, "20", "11"), (4000, "70", "12")] {
            house.at(second).send("spot", spot)
            house.send("plug", reading)
        }
        #expect(try statement(house)["totals"]["use"]["cost"].number == cost)
    }

    @Test func noDeviceIsCountedTwice() throws {
        let house = try House.discovering(more: "energy: {}\nutility_meter: {month: {source: sensor.plug_total}}\n")
        let devices = [
            "Plug": ["Total": "kWh", "Today": "kWh", "Yesterday": "kWh", "Power": "W", "Returned energy": "kWh"],
            "Twin": ["Energy 1": "kWh", "Energy 2": "kWh"],
            "Oven": ["Energy": "kWh", "Phase A energy": "kWh", "Phase B energy": "kWh"],
            "Lamp": ["Power": "W"], "Solar roof": ["Energy": "kWh"], "Solar lamp": ["Power": "W"],
            "Clamp 1": ["Energy 1": "Wh", "Total 1": "Wh", "Energy 2": "Wh", "Total 2": "Wh"],
            "Linky": ["EAST": "kWh", "EAIT": "kWh", "EASF01": "kWh", "EASF02": "kWh"],
            "Charger": ["Last session energy": "kWh", "Total active energy": "kWh"],
            "Pair": ["Power left": "W", "Power right": "W"], "Flat": ["Cumulative heat": "kWh"],
        ]
        for (device, sensors) in devices {
            for (name, unit) in sensors {
                let id = "\(device) \(name)".slug ?? ""
                house.announce(
                    "sensor/\(id)",
                    #""name":"\#(name)","uniq_id":"\#(id)","stat_t":"all","unit_of_meas":"\#(unit)","dev":{"ids":"\#(device)","name":"\#(device)"}"#
                )
            }
        }
        house.at(100).send("all", "1")
        let meters = try statement(house.at(200))["meters"].array?.map {
            "\($0["entity"].string ?? "") \($0["role"].string ?? "")"
        }
        let devicesCounted = [
            "lamp_power", "oven_energy", "plug_total", "twin_energy_1", "twin_energy_2", "clamp_1_total_1",
            "clamp_1_total_2", "charger_total_active_energy", "pair_power_left", "pair_power_right",
        ].map {
            "sensor.\($0) devices"
        }
        #expect(
            meters?.sorted()
                == (devicesCounted + [
                    "sensor.solar_roof_energy solar", "sensor.linky_east grid", "sensor.linky_eait export",
                ]).sorted())
    }

    @Test func aNamedMeterThatIsNotThereIsToldOf() throws {
        let house = try Self.house("grid: sensor.plog, solar: sensor.plug")
        #expect(try statement(house)["troubles"] == ["The hub has not seen sensor.plog."])
    }

    @Test(arguments: [("2026-03-02 16:30", "-5"), ("2026-03-02 16:30", "99999"), ("2026-03-02", "1")])
    func aCorrectionThatCannotBeMeantIsRefused(hour: String, amount: String) throws {
        let house = try Self.house()
        for reading in ["1", "5"] { house.send("plug", reading) }
        let reply = try house.at(7200).hubd("energy", "correct", "sensor.plug", "--hour", hour, "--amount", amount)
        #expect(reply["ok"] == false)
        #expect(try statement(house, by: "day")["totals"]["use"]["total"] == 4)
    }

    @Test func theMasterCorrectsAnHourWithItsCost() throws {
        let house = try Self.house("gas_price: 2", sensors: ["boiler": "m³"])
        for reading in ["1", "5"] { house.send("boiler", reading) }
        #expect(
            try house.at(7200).hubd(
                "energy", "correct", "sensor.boiler", "--hour", "2026-03-02 16:30", "--amount", "1.5")["ok"] == true)
        #expect(try statement(house, by: "year")["totals"]["gas"]["cost"] == 3)
        #expect(
            house.hub.events("setting").last?["reason"]
                == "pi corrected Boiler in the hour from 2026-03-02 16:00, from 4 to 1.5 m³.")
    }
}
