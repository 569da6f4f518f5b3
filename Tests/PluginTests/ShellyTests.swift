import HubCore
import Testing

@Suite struct ShellyTests {
    /// Has a Shelly come online and answer the hub's questions.
    private func connect(
        _ house: House, on prefix: String = "sh", mac: String = "A8032AB12345", config: JSON = [:], status: JSON
    ) {
        house.send("\(prefix)/online", "true")
        let results = [
            "Shelly.GetDeviceInfo": ["id": "shellyplus-a8032ab12345", "mac": .string(mac), "name": "Hall", "gen": 2],
            "Shelly.GetConfig": config, "Shelly.GetStatus": status,
        ]
        for _ in results {
            guard let request = house.last("\(prefix)/rpc").flatMap({ try? JSON(parsing: Array($0.utf8)) }) else {
                return
            }
            let answer: JSON = ["id": request["id"], "result": results[request["method"].string ?? ""] ?? .null]
            house.send("\(request["src"].string ?? "")/rpc", answer.text)
        }
    }

    private func notify(_ house: House, _ method: String = "NotifyStatus", _ parameters: JSON) {
        house.send("sh/events/rpc", JSON.object(["method": .string(method), "params": parameters]).text)
    }

    /// The method and the parameters of what a call sends, or its refusal.
    private func call(_ house: House, _ line: String) throws -> [String] {
        try house.call(line).map { sent in
            (try? JSON(parsing: Array(sent.drop { $0 != "{" }.utf8))).map {
                "\($0["method"].string ?? "") \($0["params"].text)"
            } ?? sent
        }
    }

    private let plug: JSON = [
        "switch:0": ["output": false, "apower": 0, "aenergy": ["total": .number(314.614)]], "wifi": ["rssi": -50],
    ]

    @Test func aPlugAppearsReportsAndObeys() throws {
        let house = try House.discovering()
        connect(house, status: plug)
        let ids = ["switch.hall", "sensor.hall_power", "sensor.hall_energy", "binary_sensor.hall_overheating"]
        #expect(ids.map(house.state) == ["off", "0", "0.314614", "off"])
        #expect(try call(house, "switch.turn_on switch.hall") == [#"Switch.Set {"id":0,"on":true}"#])
        notify(
            house, "NotifyStatus", ["switch:0": ["output": true, "aenergy": ["minute_ts": 1], "errors": ["overtemp"]]])
        notify(house, "NotifyStatus", ["switch:0": ["apower": .number(12.5)]])
        #expect(ids.map(house.state) == ["on", "12.5", "0.314614", "on"])
        house.send("sh/online", "false")
        #expect(
            try house.state("switch.hall") == "unavailable"
                && call(house, "switch.turn_on switch.hall") == ["unavailable"])
    }

    @Test func aShellyIsRememberedAndKeepsToItsPrefixUntilItIsForgotten() throws {
        let house = try House.discovering()
        connect(house, status: plug)
        try house.at(110).restart(at: 120, reed: "closed")
        #expect(house.state("switch.hall") == "unavailable" && house.times("sh/rpc").last == 120)
        connect(house, on: "home/hall", status: plug)
        #expect(
            try house.state("switch.hall") == "unavailable" && house.deviceNotes().joined().contains("it was on sh."))
        try house.hubd("devices", "forget", "Hall")
        #expect(house.state("switch.hall") == nil)
        try house.at(130).restart(at: 140, reed: "closed")
        #expect(house.state("switch.hall") == nil)
        connect(house, on: "home/hall", status: plug)
        #expect(try house.call("switch.turn_on switch.hall").first?.hasPrefix("home/hall/rpc") == true)
    }

    @Test func whatIsNoShellyIsAskedFourTimesAndPrivateTopicsNever() throws {
        let house = try House.discovering()
        for prefix in ["thing", "owntracks/mira"] { house.send("\(prefix)/online", "true") }
        #expect(
            house.at(900).times("thing/rpc") == [100, 100.5, 102.5, 112.5] && house.times("owntracks/mira/rpc").isEmpty)
        let other = try House.discovering("{shelly: false}")
        other.send("thing/online", "true")
        #expect(other.times("thing/rpc").isEmpty)
    }

    @Test func aCoverFollowsItsTravelAndTakesPositions() throws {
        let house = try House.discovering()
        connect(
            house, config: ["cover:0": ["slat": ["enable": true]]],
            status: ["cover:0": ["state": "open", "pos_control": true, "current_pos": 100, "slat_pos": 0]])
        #expect(
            try call(house, "cover.set_cover_position cover.hall position=30") == [
                #"Cover.GoToPosition {"id":0,"pos":30}"#
            ])
        #expect(try call(house, "cover.open_cover_tilt cover.hall") == [#"Cover.GoToPosition {"id":0,"slat_pos":100}"#])
        #expect(try call(house, "cover.stop_cover cover.hall") == [#"Cover.Stop {"id":0}"#])
        notify(house, "NotifyStatus", ["cover:0": ["state": "closing"]])
        #expect(house.state("cover.hall") == "closing")
        notify(house, "NotifyStatus", ["cover:0": ["state": "stopped", "current_pos": 0]])
        #expect(house.state("cover.hall") == "closed")
    }

    @Test func lightsTakeTheirOwnMethods() throws {
        let house = try House.discovering()
        connect(
            house, config: ["sys": ["ui_data": ["consumption_types": ["lights"]]], "rgbcct:0": ["name": "Bulb"]],
            status: [
                "switch:0": ["output": true],
                "rgbcct:0": ["output": true, "brightness": 50, "mode": "cct", "ct": 3000, "rgb": [255, 0, 0]],
            ])
        #expect(try call(house, "light.turn_off light.hall") == [#"Switch.Set {"id":0,"on":false}"#])
        #expect(house.hub.attributes(of: "light.hall_bulb")["color_temp_kelvin"] == 3000)
        #expect(
            try call(house, "light.turn_on light.hall_bulb color_name=blue brightness_pct=20 transition=0") == [
                #"RGBCCT.Set {"brightness":20,"id":0,"mode":"rgb","on":true,"rgb":[0,0,255],"transition_duration":0.5}"#
            ])
        notify(house, "NotifyStatus", ["rgbcct:0": ["mode": "rgb"]])
        #expect(house.hub.attributes(of: "light.hall_bulb")["rgb_color"] == [255, 0, 0])
    }

    @Test func aButtonFiresItsTriggerAndItsEventOnceForEachPress() throws {
        let house = try House.discovering(
            more: """
                automations:
                  - triggers:
                      - {trigger: device, domain: shelly, device_id: Hall, type: double_push, subtype: button2}
                      - {trigger: event, event_type: shelly.click, event_data: {channel: 2, click_type: double_push}}
                    mode: queued
                    actions: {action: mqtt.publish, data: {topic: pressed, payload: x}}
                """)
        connect(house, config: ["input:1": ["type": "button"]], status: ["input:1": ["state": .null]])
        for time in [1, 1, 2] {
            notify(
                house, "NotifyEvent", ["events": [["component": "input:1", "event": "double_push", "ts": JSON(time)]]])
        }
        #expect(
            house.times("pressed").count == 4
                && house.hub.attributes(of: "event.hall_input_1")["event_type"] == "double_push")
    }

    @Test func aSleeperKeepsItsReadingUntilItHasMissedTwoReports() throws {
        let house = try House.discovering()
        connect(house, status: ["temperature:0": ["tC": .number(21.3)], "sys": ["wakeup_period": 7200]])
        house.send("sh/online", "false")
        #expect(house.at(14000).state("sensor.hall_temperature") == "21.3")
        #expect(house.at(15000).state("sensor.hall_temperature") == "unavailable")
        notify(house, "NotifyFullStatus", ["temperature:0": ["tC": 20]])
        #expect(house.state("sensor.hall_temperature") == "20")
    }

    @Test func theShellyOfADoorOrALockTakesNoOrdersAsADiscoveredOne() throws {
        let house = try House(edits: [
            House.relay: "{shelly: {topic: sh}}",
            "arrival:": "discovery: {}\nmqtt_lock: {gate: {command_topic: strike/rpc}}\narrival:",
        ]).at(100)
        connect(house, status: ["switch:0": ["output": false], "switch:1": ["output": false]])
        #expect(
            try house.state("switch.hall_output_0") == nil
                && house.deviceNotes().contains("left out: it is garage.main"))
        #expect(try call(house, "switch.turn_on switch.hall_output_1") == ["not_allowed"])
        connect(house, on: "strike", mac: "A8032AB12346", status: plug)
        #expect(try call(house, "switch.turn_on switch.hall") == ["not_allowed"])
    }

    @Test func whatCannotWorkIsSaid() throws {
        let house = try House.discovering()
        connect(house, status: ["thermostat:0": [:]])
        connect(house, on: "mute", config: ["mqtt": ["rpc_ntf": false]], status: plug)
        house.send("sh/hubd-discovery/rpc", #"{"id":3,"error":{"code":-109,"message":"Overpower"}}"#)
        let notes = try house.deviceNotes().joined()
        #expect(notes.contains("for a Shelly's thermostat") && notes.contains("Turn on RPC status notifications"))
        #expect(house.hub.log.contains { $0.contains("refused a request: Overpower") })
    }

    @Test func aPollBringsWhatWasNotNotifiedAndOvercomesAStaleWill() throws {
        let house = try House.discovering()
        connect(house, status: plug)
        house.at(160).send("sh/hubd-discovery/rpc", #"{"id":4,"result":{"switch:0":{"output":true}}}"#)
        #expect(house.times("sh/rpc").last == 160 && house.state("switch.hall") == "on")
        house.send("sh/online", "false")
        house.at(220).send("sh/hubd-discovery/rpc", #"{"id":4,"result":{}}"#)
        #expect(house.last("sh/rpc")?.contains("Shelly.GetDeviceInfo") == true)
    }

    @Test func aWallDisplaysMissingSensorAndItsThermostatsRelayAreLeftOut() throws {
        let house = try House.discovering()
        connect(
            house,
            status: [
                "sys": ["relay_in_thermostat": true], "switch:0": ["output": false], "illuminance:0": ["lux": 3],
                "temperature:0": ["tC": -275, "errors": ["Sensor driver missing from firmware"]],
            ])
        #expect(
            ["switch.hall", "sensor.hall_temperature", "sensor.hall_illuminance"].map(house.state) == [nil, nil, "3"])
    }
}
