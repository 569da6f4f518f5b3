import HubCore
import Testing

@Suite("Who has opened an entrance") struct EntranceTests {
    private static let device = #""dev":{"ids":"f","name":"Front","sa":"Hall"}"#
    private let house: House

    init() throws {
        house = try House.discovering(more: "visitor: {}")
        house.announce(
            "lock/front",
            #""name":null,"uniq_id":"l","def_ent_id":"lock.front","cmd_t":"z/front/set","stat_t":"z/front","val_tpl":"{{ value_json.state }}","stat_locked":"LOCK","stat_unlocked":"UNLOCK",\#(Self.device)"#
        )
        report("LOCK")
    }

    private func report(_ state: String, _ more: String = "") {
        house.send("z/front", #"{"state":"\#(state)"\#(more)}"#)
    }

    private func entries(_ type: String) -> [String] {
        house.at(house.hub.elapsed.seconds + 5).hub.events(type).map {
            "\($0["by"].string ?? "nobody") by \($0["via"].string ?? "")"
        }
    }

    @Test func aCommandIsOneEntryWhateverTheLockThenReports() throws {
        #expect(try house.call("lock.unlock lock.front") == ["z/front/set UNLOCK"])
        report("UNLOCK")
        report("UNLOCK", #","action":"unlock","action_source_name":"rf","action_user":65535"#)
        #expect(entries("entrance") == ["pi by command line"])
        report("LOCK")
        report("UNLOCK")
        #expect(entries("entrance") == ["pi by command line", "nobody by device"])
    }

    @Test func aCommandThatChangedNothingExplainsNoLaterUnlocking() throws {
        report("UNLOCK")
        _ = try house.at(110).call("lock.unlock lock.front")
        report("LOCK")
        report("UNLOCK")
        #expect(entries("entrance") == ["nobody by device", "pi by command line", "nobody by device"])
    }

    @Test(arguments: [false, true]) func aLocksOwnAccountNamesItsUserInEitherOrder(stateComesFirst: Bool) {
        if stateComesFirst { report("UNLOCK") }
        report(
            stateComesFirst ? "UNLOCK" : "LOCK", #","action":"unlock","action_source_name":"keypad","action_user":3"#)
        report("UNLOCK")
        #expect(entries("entrance") == ["user 3 by device:keypad"])
    }

    @Test func anUnlockingWhileTheHubWasAwayIsFoundAndNoneIsInvented() throws {
        for (time, state) in [(200.0, "LOCK"), (300, "UNLOCK"), (400, "UNLOCK")] {
            try house.at(time - 10).restart(at: time, reed: "closed")
            house.hub.receive("z/front", #"{"state":"\#(state)"}"#, retained: true)
        }
        #expect(house.at(410).hub.events("entrance").map { $0["reason"] } == ["Front was found unlocked."])
    }

    @Test func eachRefusalIsNamedAndAFloodIsNot() throws {
        var hall = Rights()
        hall.rooms = ["Hall"]
        try house.call("lock.unlock", ["entity_id": "lock.front"], as: "kid", with: hall)
        report("LOCK", #","action":"unlock_failure_invalid_pin_or_id","action_source_name":"keypad""#)
        house.send("hub/cover/main/set", "OPEN")
        for _ in 0..<50 { house.send("hub/lock/front/set", "UNLOCK") }
        let broker = Array(repeating: "broker by broker", count: 11)
        #expect(entries("refusal") == ["kid by web", "someone by device:keypad"] + broker)
        #expect(entries("entrance") == [])
    }

    @Test func theGaragesOpeningIsNotThereTwice() {
        house.openAt100()
        #expect(entries("entrance") == [] && house.hub.events("door").count { $0["action"] == "open" } == 1)
    }

    @Test func aLocksButtonTakesTheRightToTheLockAndItsCodeTakesMore() throws {
        house.announce(
            "button/b", #""name":"Unlatch","uniq_id":"b","def_ent_id":"button.b","cmd_t":"b",\#(Self.device)"#)
        house.announce(
            "text/t", #""name":"Admin code","uniq_id":"t","def_ent_id":"text.t","cmd_t":"t",\#(Self.device)"#)
        var rights = Rights()
        func errors() throws -> [JSON] {
            [
                try house.call("button.press", ["entity_id": "button.b"], as: "kid", with: rights)["error"],
                try house.call("text.set_value", ["entity_id": "text.t", "value": "1"], as: "kid", with: rights)[
                    "error"],
            ]
        }
        rights.rooms = ["Hall"]
        #expect(try errors() == ["not_allowed", "not_allowed"])
        rights.doors = ["lock.front"]
        #expect(try errors() == [.null, "not_allowed"])
    }
}
