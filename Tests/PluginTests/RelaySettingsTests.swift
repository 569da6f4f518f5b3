import HubCore
import Testing

@Suite struct RelaySettingsTests {
    private func problems(of house: House) throws -> String { try house.hubd("status")["problems"].text }

    private func finding(on subject: JSON, in house: House) throws -> JSON {
        try house.hubd("doctor")["checks"].array?.first { $0["subject"] == subject } ?? .null
    }

    private func shelly(reed: String) throws -> House {
        let house = try House(edits: [House.relay: "{shelly: {topic: s}}", House.reed: reed])
        house.send("s/online", "true")
        return house.at(10)
    }

    @Test(arguments: [
        ("{shelly: {topic: s}}", #""in_mode":"follow","initial_state":"off""#, "in_mode"),
        ("{shelly: {topic: s}}", #""in_mode":"detached","initial_state":"match_input""#, "initial_state"),
        ("{shelly: {topic: s}}", #""in_mode":"detached","initial_state":"off""#, nil),
        ("{shelly: {topic: s, channel: 100}}", #""in_mode":"follow","initial_state":"match_input""#, nil),
        ("{shelly: {topic: other}}", #""in_mode":"follow","initial_state":"match_input""#, nil),
        (House.reed, #""in_mode":"follow","initial_state":"on""#, "initial_state"),
        (House.reed, #""initial_state":"off","auto_on":true"#, "auto_on"),
    ])
    func aShellyIsJudgedByItsAnswer(reed: String, settings: String, unsafe: String?) throws {
        let house = try shelly(reed: reed)
        #expect(house.hub.sent.contains { $0.topic == "s/rpc" && $0.payload.contains("Switch.GetConfig") })
        house.send("s/hubd-settings/rpc", #"{"id":0,"result":{"id":0,\#(settings)}}"#)
        let problems = try problems(of: house)
        #expect(unsafe.map(problems.contains) ?? (problems == "[]"))
    }

    @Test(arguments: [
        (1, 1, #""SwitchMode1":0,"SetOption114":"OFF""#, "SwitchMode1 15"),
        (1, 1, #""SwitchMode1":15,"SetOption114":"OFF","PowerOnState":3"#, nil),
        (1, 1, #""SwitchMode1":1,"SetOption114":"ON","PowerOnState":0"#, nil),
        (1, 1, #""SwitchMode1":0,"Command":"Unknown""#, nil),
        (1, 2, #""SwitchMode2":0,"SetOption114":"OFF","StatusSTS":{"POWER":"OFF"}"#, "SwitchMode2 15"),
        (1, 2, #""SwitchMode2":0,"SetOption114":"OFF","StatusSTS":{"POWER1":"OFF","POWER2":"OFF"}"#, nil),
        (2, 1, #""SwitchMode1":0,"SetOption114":"OFF""#, nil),
        (1, 1, #""PowerOnState":1"#, "PowerOnState 0"),
    ])
    func aTasmotaIsJudgedByItsAnswers(relay: Int, reed: Int, settings: String, unsafe: String?) throws {
        let house = try House(edits: [
            House.relay: "{tasmota: {topic: t, channel: \(relay)}}",
            House.reed: "{tasmota: {topic: t, channel: \(reed)}}",
        ])
        house.send("tele/t/LWT", "Online")
        house.at(10).send("stat/t/RESULT", "{\(settings)}")
        for question in ["PowerOnState", "SwitchMode\(reed)", "SetOption114"] {
            #expect(house.last("cmnd/t/\(question)") == "")
        }
        let problems = try problems(of: house)
        #expect(unsafe.map(problems.contains) ?? (problems == "[]"))
    }

    @Test func anUnsafeRelayIsNotPulsedUntilItIsMendedAndAnErrorChangesNothing() throws {
        let house = try shelly(reed: House.reed)
        let error = #"{"id":0,"error":{"code":404,"message":"No handler"}}"#
        house.send("s/hubd-settings/rpc", error)
        #expect(try finding(on: "garage.main.relay.shelly", in: house)["ok"] == true)
        house.at(20).send("s/events/rpc", #"{"params":{"events":[{"event":"config_changed"}]}}"#)
        #expect(house.at(30).times("s/rpc").last == 21)
        house.send("s/hubd-settings/rpc", #"{"id":0,"result":{"initial_state":"on"}}"#)
        house.send("s/hubd-settings/rpc", error)
        #expect(house.at(100).command("OPEN")["error"] == "relay_offline" && house.times("s/rpc").last == 100)
        #expect(try finding(on: "garage.main.relay.shelly", in: house)["ok"] == false)
        house.send("s/hubd-settings/rpc", #"{"id":0,"result":{"initial_state":"off"}}"#)
        #expect(try house.at(110).command("OPEN")["ok"] == true && problems(of: house) == "[]")
    }

    @Test func aPlainDeviceThatReconnectsAfterTheStartGetsItsOffOnceAndPassesTheDoctor() throws {
        let house = try House(edits: [House.relay: "{mqtt: {topic: relay}}"])
        house.hub.virtual.hasSubscriber = { $0 != "relay" }
        house.hub.setBroker(up: false)
        house.at(10).hub.setBroker(up: true)
        #expect(try finding(on: "garage.main.relay.mqtt", in: house.at(15))["ok"] == false)
        house.hub.virtual.hasSubscriber = { _ in true }
        #expect(try finding(on: "garage.main.relay.mqtt", in: house.at(100))["ok"] == true)
        #expect(house.times("relay", "OFF").filter { $0 > 15 } == [16] && house.pulses.isEmpty)
    }
}
