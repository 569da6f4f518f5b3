import HubCore
import Testing

@Suite struct DiscoveryTests {
    private let plug =
        #""~":"plug","uniq_id":"p1","name":null,"cmd_t":"~/set","stat_t":"~/state","dev":{"ids":"p","name":"Küchen Plug"}"#

    @Test func aDeviceAppearsWorksAndGoes() throws {
        let house = try House.discovering()
        #expect(house.last("homeassistant/status") == "online")
        house.announce("switch/plug", plug)
        house.send("plug/state", "ON")
        #expect(house.state("switch.kuchen_plug") == "on")
        #expect(try house.call("switch.toggle switch.kuchen_plug") == ["plug/set OFF"])
        house.withdraw("switch/plug")
        #expect(house.state("switch.kuchen_plug") == nil && house.last("hub/switch/kuchen_plug/state") == "")
    }

    @Test func anUpdateKeepsTheEntityAndItsState() throws {
        let house = try House.discovering()
        house.announce("switch/plug", plug)
        house.send("plug/state", "ON")
        house.announce("switch/plug", plug.replacing("Küchen", with: "Other").replacing("~/set", with: "~/do"))
        #expect(house.times("hub/switch/kuchen_plug/state").count == 2 && house.state("switch.kuchen_plug") == "on")
        #expect(try house.call("switch.turn_off switch.kuchen_plug") == ["plug/do OFF"])
    }

    @Test func idsOutlastARestartAndDevicesAreThereBeforeAnyGatewaySpeaks() throws {
        let house = try House.discovering()
        for name in ["z", "a"] {
            house.announce("sensor/\(name)", #""name":"Heat","uniq_id":"\#(name)","stat_t":"\#(name)""#)
        }
        try house.at(110).restart(at: 120, reed: "closed")
        house.send("z", "1")
        house.send("a", "2")
        #expect(house.state("sensor.heat") == "1" && house.state("sensor.heat_2") == "2")
    }

    @Test(arguments: [
        (#""uniq_id":"u","dev_cla":"temperature","dev":{"ids":["d"],"name":"Cellar"}"#, "sensor.cellar_temperature"),
        (#""name":"Free","dev":{"ids":["d"],"name":"Cellar"}"#, "sensor.free"),
        (#""uniq_id":"u","def_ent_id":"sensor.chosen","name":"Other""#, "sensor.chosen"),
        (#""qos":0"#, "sensor.mqtt_sensor"),
        (#""uniq_id":"u7","name":"温度""#, "sensor.mqtt_u7"),
    ]) func idsAreHomeAssistants(members: String, id: String) throws {
        let house = try House.discovering()
        house.announce("sensor/node/x", #""stat_t":"t",\#(members)"#)
        #expect(house.state(id) == "unknown")
    }

    @Test func theDeviceFormSharesItsOptionsAndTakesOverAfterAMigration() throws {
        let house = try House.discovering()
        house.announce("sensor/old", #""name":"Old name","uniq_id":"t","stat_t":"box""#)
        house.announce("sensor/old", #""migrate_discovery":true"#)
        let (head, wet) = (
            #""dev":{"ids":"b","name":"Box"},"stat_t":"box""#,
            #""w":{"p":"binary_sensor","uniq_id":"w","name":"Wet","val_tpl":"{{ value_json.w }}","pl_on":true}"#
        )
        house.announce(
            "device/box", #"\#(head),"cmps":{"t":{"p":"sensor","uniq_id":"t","val_tpl":"{{ value_json.t }}"},\#(wet)}"#)
        house.withdraw("sensor/old")
        house.send("box", #"{"t":21.0,"w":true}"#)
        #expect(house.state("sensor.old_name") == "21.0" && house.state("binary_sensor.box_wet") == "on")
        house.announce("device/box", #"\#(head),"cmps":{"t":{"p":"sensor"},\#(wet)}"#)
        #expect(house.state("sensor.old_name") == nil && house.state("binary_sensor.box_wet") == "on")
    }

    @Test(arguments: [("all", [false, true, false]), ("any", [true, true, true]), ("latest", [true, true, false])])
    func availabilityHasItsModes(mode: String, expected: [Bool]) throws {
        let house = try House.discovering()
        house.announce(
            "sensor/s",
            #""name":"s","stat_t":"s","avty_mode":"\#(mode)","avty":[{"t":"a"},{"t":"b","val_tpl":"{{ value_json.state }}"}]"#
        )
        #expect(house.state("sensor.s") == "unavailable")
        let seen = [("a", "online"), ("b", #"{"state":"online"}"#), ("a", "offline")].map { topic, word in
            house.send(topic, word)
            return house.state("sensor.s") != "unavailable"
        }
        #expect(seen == expected)
    }

    @Test func readingsExpireAndMotionEnds() throws {
        let house = try House.discovering()
        house.announce("binary_sensor/m", #""name":"m","stat_t":"m","off_dly":10,"exp_aft":60"#)
        house.send("m", "ON")
        #expect(
            [109, 110, 159, 160].map { house.at($0).state("binary_sensor.m") } == ["on", "off", "off", "unavailable"])
    }

    @Test func theOwnerHasTheLastWord() throws {
        let house = try House.discovering(
            "{entities: [{entity: sensor.a, rename: sensor.cellar, area: Below}, {entity: sensor.b, enabled: true}], devices: [{device: Next door, ignore: true}]}"
        )
        house.announce("sensor/a", #""name":"a","stat_t":"t""#)
        for name in ["b", "c"] { house.announce("sensor/\(name)", #""name":"\#(name)","stat_t":"t","en":false"#) }
        house.announce("sensor/d", #""name":"d","stat_t":"t","dev":{"ids":"n","name":"Next door"}"#)
        house.send("t", "7")
        #expect(["a", "cellar", "b", "c", "d"].map { house.state("sensor.\($0)") } == [nil, "7", "7", nil, nil])
        #expect(try house.hubd("devices", "below")["devices"].array?.map { $0["entity"] } == ["sensor.cellar"])
        #expect(
            try house.hubd("devices", "forget", "sensor.cellar")["ok"] == true && house.state("sensor.cellar") == nil)
    }

    @Test(arguments: [
        ("lawn_mower/c", #""t":"c""#, "the hub has no domain lawn_mower"),
        ("switch/s", #""name":"s""#, "command_topic: it is missing"),
        ("sensor/s", #""stat_t":"s","val_tpl":"{{ 1 + }}""#, "value_template: it cannot be used"),
        ("sensor/s", "no", "not valid JSON"),
        ("sensor/s", #""stat_t":"s","uniq_id":"first""#, "another entity has its unique_id"),
    ]) func whatIsLeftOutHasItsReason(path: String, members: String, reason: String) throws {
        let house = try House.discovering()
        house.announce("sensor/first", #""stat_t":"s","uniq_id":"first""#)
        house.announce(path, members)
        #expect(try house.hubd("status")["left_out"].text.contains(reason))
    }

    @Test func anAutomationWaitsForItsEntityAndHearsARemote() throws {
        let rules = """
            automations:
              - triggers:
                  - {trigger: state, entity_id: switch.kuchen_plug, to: "on"}
                  - {trigger: device, domain: mqtt, device_id: Remote, type: action, subtype: single}
                  - {trigger: tag, tag_id: 04-A3}
                actions: {action: mqtt.publish, data: {topic: fired, payload: "{{ trigger.idx }}"}}
            """
        let house = try House.discovering(more: rules)
        house.announce("switch/plug", plug)
        house.announce(
            "device_automation/r",
            #""atype":"trigger","t":"r","pl":"single","type":"action","stype":"single","dev":{"ids":"r","name":"Remote"}"#
        )
        house.announce("tag/t", #""t":"reader""#)
        for (topic, payload) in [
            ("plug/state", "OFF"), ("plug/state", "ON"), ("r", "double"), ("r", "single"), ("reader", "04-A3"),
        ] { house.send(topic, payload) }
        #expect(house.hub.sent.filter { $0.topic == "fired" }.map(\.payload) == ["0", "1", "2"])
        #expect(!house.hub.sent.contains { $0.payload.contains("04-A3") })
    }

    @Test func aTasmotaIsTakenInItsOwnFormat() throws {
        let house = try House.discovering()
        let config = """
            {"ver":1,"mac":"A1B2C3D4E5F6","dn":"Shed","fn":["Shed","Lamp"],"t":"shed","ft":"%prefix%/%topic%/","tp":["cmnd","stat","tele"],
            "onln":"Online","ofln":"Offline","state":["OFF","ON","TOGGLE","HOLD"],"rl":[1,2,3,3],"swc":[1,-1],"btn":[0],"so":{},"lt_st":5,"lk":1}
            """
        house.send(
            "tasmota/discovery/A1B2C3D4E5F6/sensors",
            #"{"sn":{"Time":"x","AM2301":{"Temperature":3.5},"TempUnit":"C"},"ver":1}"#)
        house.send("tasmota/discovery/A1B2C3D4E5F6/config", config)
        house.send("tele/shed/LWT", "Online")
        #expect(house.last("cmnd/shed/STATE") == "" && house.last("cmnd/shed/STATUS") == "10")
        house.send("stat/shed/RESULT", #"{"POWER1":"ON","POWER2":"ON","Dimmer":40,"CT":250}"#)
        house.send(
            "stat/shed/STATUS10",
            #"{"StatusSNS":{"Switch1":"ON","AM2301":{"Temperature":4.5},"Shutter1":{"Position":0,"Direction":0}}}"#)
        let ids = [
            "switch.shed", "light.shed_lamp", "sensor.shed_am2301_temperature", "binary_sensor.shed_binary_sensor_1",
            "cover.shed_cover_1",
        ]
        #expect(ids.map(house.state) == ["on", "on", "4.5", "on", "closed"])
        #expect(house.hub.attributes(of: "light.shed_lamp")["color_temp_kelvin"] == 4000)
        #expect(
            try house.call("light.turn_on light.shed_lamp brightness_pct=10") == [
                "cmnd/shed/Backlog NoDelay;Dimmer 10;NoDelay;Power2 ON"
            ])
        #expect(
            try house.call("cover.set_cover_position cover.shed_cover_1 position=30") == [
                "cmnd/shed/ShutterPosition1 30"
            ])
        house.send("tele/shed/STATE", #"{"POWER2":"ON","Dimmer":1,"HSBColor":"30,100,1","Scheme":2}"#)
        let lamp = house.hub.attributes(of: "light.shed_lamp")
        #expect(lamp["rgb_color"] == [255, 128, 0] && lamp["effect"] == "Cycle up")
        #expect(!house.hub.log.contains { $0.contains("passed over") })
    }

    @Test func temperaturesAreInTheHousesUnit() throws {
        let house = try House.discovering()
        house.announce("sensor/t", #""name":"CO₂ room","stat_t":"t","dev_cla":"temperature","unit_of_meas":"°F""#)
        house.announce("climate/t", #""name":"t","temp_unit":"F","temp_cmd_t":"target""#)
        house.send("t", "68")
        #expect(
            try house.state("sensor.co2_room") == "20.0"
                && house.call("climate.set_temperature climate.t temperature=20") == ["target 68.0"])
    }
}
