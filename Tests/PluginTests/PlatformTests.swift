import HubCore
import Testing

/// Each domain, through its hand-written key. Discovery runs the same code.
@Suite struct PlatformTests {
    private static let commands: [(String, String, String, String)] = [
        ("light", "command_topic: c", "turn_on brightness=9", "c ON"),
        (
            "light",
            "command_topic: c, brightness_command_topic: b, brightness_scale: 100, on_command_type: brightness",
            "turn_on brightness_pct=40", "b 40"
        ),
        ("light", "command_topic: c, rgb_command_topic: r", "turn_on color_name=red brightness=51", "r 51,0,0|c ON"),
        ("light", "command_topic: c, color_temp_command_topic: t", "turn_on color_temp_kelvin=4000", "t 250|c ON"),
        (
            "light", "command_topic: c, schema: json, brightness: true, supported_color_modes: xy",
            "turn_on rgb_color=255,0,0 transition=2", #"c {"color":{"x":0.701,"y":0.299},"state":"ON","transition":2}"#
        ),
        (
            "light", "command_topic: c, schema: json, supported_color_modes: rgbw", "turn_on hs_color=0,50 flash=short",
            #"c {"color":{"b":0,"g":0,"r":253,"w":255},"flash":2,"state":"ON"}"#
        ),
        (
            "light",
            #"command_topic: c, schema: template, command_on_template: "on {{ brightness }}", command_off_template: "off", brightness_template: "{{ value }}""#,
            "turn_on brightness_step=20", "c on 20"
        ),
        (
            "cover", "set_position_topic: p, position_topic: q, position_open: 0, position_closed: 255",
            "set_cover_position position=20", "p 204"
        ),
        ("cover", "command_topic: c, payload_stop: null", "stop_cover", "malformed"),
        ("cover", "tilt_command_topic: t, tilt_max: 180", "set_cover_tilt_position tilt_position=50", "t 90"),
        ("valve", "command_topic: c, reports_position: true", "open_valve", "c 100"),
        (
            "climate", "mode_command_topic: m, temperature_command_topic: t",
            "set_temperature temperature=20 hvac_mode=heat", "m heat|t 20.0"
        ),
        ("climate", "temperature_command_topic: t", "set_temperature temperature=80", "malformed"),
        ("climate", "mode_command_topic: m, modes: [off, cool]", "turn_on", "m cool"),
        ("water_heater", "mode_command_topic: m", "set_operation_mode operation_mode=eco", "m eco"),
        (
            "fan", "command_topic: c, percentage_command_topic: p, speed_range_max: 3", "turn_on percentage=50",
            "c ON|p 2"
        ),
        ("fan", "command_topic: c, percentage_command_topic: p, speed_range_max: 3", "increase_speed", "p 1"),
        ("humidifier", "command_topic: c, target_humidity_command_topic: h", "set_humidity humidity=45", "h 45"),
        (
            "lock", #"command_topic: c, code_format: "^\\d{4}$", command_template: "{{ value }} {{ code }}""#,
            "unlock code=0042", "c UNLOCK 0042"
        ),
        ("lock", #"command_topic: c, code_format: "^\\d{4}$""#, "unlock code=42", "malformed"),
        ("alarm_control_panel", "command_topic: c, state_topic: s, code: 1234", "alarm_disarm code=1234", "c DISARM"),
        ("alarm_control_panel", "command_topic: c, state_topic: s, code: 1234", "alarm_disarm code=1", "not_allowed"),
        ("number", "command_topic: c, max: 10", "set_value value=7", "c 7"),
        ("select", "command_topic: c, options: [a, b]", "select_last", "c b"),
        ("text", "command_topic: c, max: 3", "set_value value=four", "malformed"),
        ("button", "command_topic: c", "press", "c PRESS"),
        ("scene", "command_topic: c, payload_on: go", "turn_on", "c go"),
        ("siren", "command_topic: c, available_tones: [ding]", "turn_on tone=ding", #"c {"state":"ON","tone":"ding"}"#),
        ("vacuum", "command_topic: c", "return_to_base", "c return_to_base"),
        ("update", "command_topic: c, payload_install: go", "install", "c go"),
    ]

    private static let reports: [(String, String, String, String)] = [
        ("cover", "position_topic: s", "0", "closed"),
        ("cover", "state_topic: s", "opening", "opening"),
        ("valve", "state_topic: s, reports_position: true", #"{"state":"closing","position":40}"#, "closing"),
        ("climate", "mode_state_topic: s", "heat", "heat"),
        ("lock", "command_topic: c, state_topic: s", "JAMMED", "jammed"),
        ("alarm_control_panel", "command_topic: c, state_topic: s", "armed_night", "armed_night"),
        ("number", "command_topic: c, state_topic: s", "101", "unknown"),
        ("vacuum", "state_topic: s", #"{"state":"docked"}"#, "docked"),
        ("update", "state_topic: s", #"{"installed_version":"1.9","latest_version":"1.10"}"#, "on"),
        ("update", "state_topic: s", #"{"installed_version":"2.0","latest_version":"1.10"}"#, "off"),
        ("device_tracker", "json_attributes_topic: s", #"{"latitude":47.1,"longitude":8.2}"#, "home"),
        ("device_tracker", "state_topic: s", "work", "work"),
        ("siren", "command_topic: c, state_topic: s", #"{"state":"ON","tone":"a"}"#, "on"),
        ("light", "command_topic: c, state_topic: s, schema: json", #"{"state":"ON"}"#, "on"),
    ]

    private func house(_ domain: String, _ members: String) throws -> House {
        try House(edits: ["arrival:": "mqtt_\(domain): {it: {\(members)}}\narrival:"])
    }

    @Test(arguments: commands) func aCommandIsWorded(domain: String, members: String, call: String, sent: String) throws
    {
        #expect(
            try house(domain, members).call("\(domain).\(call) entity_id=\(domain).it").joined(separator: "|") == sent)
    }

    @Test(arguments: reports) func aReportIsRead(domain: String, members: String, payload: String, state: String) throws
    {
        let house = try house(domain, members)
        house.send("s", payload)
        #expect(house.state("\(domain).it") == state && house.hub.attributes(of: "\(domain).it")["latitude"] == nil)
    }

    @Test(arguments: ["siren", "switch"]) func readAsDiscoveredMindsTheLetterCase(domain: String) throws {
        let house = try house(domain, "command_topic: c, state_topic: s, read_as_discovered: true")
        house.send("s", "OFF")
        house.send("s", "on")
        #expect(house.state("\(domain).it") == "off")
    }

    @Test func anAssumedStateOutlastsARestart() throws {
        let house = try house("switch", "command_topic: c")
        _ = try house.call("switch.turn_on switch.it")
        try house.at(10).restart(at: 20, reed: "closed")
        #expect(house.state("switch.it") == "on" && house.times("c") == [0])
    }

    @Test func aWrittenGarageDoorBelongsUnderGarage() {
        #expect(throws: (any Error).self) { try house("cover", "command_topic: c, device_class: garage") }
    }

    @Test func aLampUnderLightsTakesColoursAndIsFollowed() throws {
        let house = try House(edits: [
            "bench: {mqtt: {topic: bench, availability: bench/status}}": "bench: {zigbee2mqtt: {name: bench}}"
        ]).at(100)
        let sent = try house.call("light.turn_on light.bench color_temp_kelvin=2500 transition=1")
        #expect(sent == [#"zigbee2mqtt/bench/set {"color_temp":400,"state":"ON","transition":1}"#])
        house.at(110).send("zigbee2mqtt/bench", #"{"state":"OFF"}"#)
        house.hub.setBroker(up: false)
        house.at(120).hub.setBroker(up: true)
        #expect(house.state("light.bench") == "off" && house.times("zigbee2mqtt/bench/set") == [100])
    }
}
