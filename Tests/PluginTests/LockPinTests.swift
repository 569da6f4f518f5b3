import BuiltInPlugins
import HubCore
import HubTesting
import Testing

/// The house starts on a Monday at 16:00 UTC.
@Suite("Guests' PINs at locks") struct LockPinTests {
    private static let pin = "58203917"
    private static let more = """
        visitor: {}
        web: {password: a long secret}
        mqtt_lock: {back: {command_topic: back}, coded: {command_topic: coded, code_format: '^[0-9]+$'}}

        """ + House.notify
    private let house: House

    init() throws {
        house = try House.discovering(more: Self.more)
        Self.announce("first", to: house)
        house.send("first", "LOCKED")
    }

    private static func announce(_ name: String, to house: House) {
        house.announce(
            "lock/\(name)", #""name":"Front","uniq_id":"\#(name)","cmd_t":"\#(name)/set","stat_t":"\#(name)""#)
    }

    private func add(_ limits: String...) throws {
        #expect(try house.hubd(["pin", "add", "Cleaner", "--ask"] + limits, typing: Self.pin)["ok"] == true)
    }

    /// What the hub sends to devices, followed by the word of a refusal.
    private func type(_ command: String, at door: String? = nil, pin: String = pin, asks: Bool = false) throws
        -> [String]
    {
        let before = house.hub.sent.count
        let body: JSON = ["pin": .string(pin), "command": .string(command), "door": JSON(door), "ask": .bool(asks)]
        let reply = try JSON(
            parsing: Array((house.visit("POST", "http://hub/api/keypad", body: body)["text"].string ?? "").utf8))
        let sent = house.hub.sent[before...].filter { !$0.topic.hasPrefix("hub/") && !$0.topic.hasPrefix("visitor/") }
        return sent.map { "\($0.topic) \($0.payload)" } + [reply["error"].string].compactMap(\.self)
    }

    @Test func itOpensOnlyItsOwnLockAndTheHouseholdIsTold() throws {
        try add("--door", "lock.front")
        #expect(try type("OPEN", at: "lock.back") == ["wrong_pin"])
        #expect(try type("OPEN", at: "main") == ["wrong_pin"])
        #expect(try type("OPEN", at: "lock.front", pin: House.master) == ["wrong_pin"])
        #expect(try type("OPEN") == ["first/set UNLOCK"])
        #expect(house.hub.events("entrance").map { $0["by"] } == ["Cleaner"])
        #expect(
            house.hub.sent.contains { $0.topic == "hub/notify/family/sent" && $0.payload.contains("Cleaner's PIN") })
    }

    @Test func aSecondTapSpendsNoUseAndWhoeverUnlockedMayLock() throws {
        try add("--door", "lock.front", "--uses", "1")
        #expect(try type("OPEN") == ["first/set UNLOCK"])
        #expect(try type("OPEN") == [])
        house.at(200).send("first", "UNLOCKED")
        #expect(try type("OPEN") == ["wrong_pin"])
        #expect(try type("CLOSE") == ["first/set LOCK"])
        house.send("first", "LOCKED")
        house.send("first", "UNLOCKED")
        #expect(try type("CLOSE") == ["wrong_pin"])
    }

    @Test func itKeepsToItsHoursAndToTheLockout() throws {
        try add("--door", "lock.front", "--from", "1d", "--until", "2d")
        #expect(try type("OPEN") == ["wrong_pin"])
        house.at(100_000)
        for _ in 0..<5 { #expect(try type("OPEN", pin: "11112222") == ["wrong_pin"]) }
        #expect(try type("OPEN") == ["locked_out"])
        house.at(100_100)
        #expect(try type("OPEN") == ["first/set UNLOCK"])
        house.at(200_000)
        #expect(try type("OPEN") == ["wrong_pin"])
    }

    @Test func onlyAValidPinForSeveralDoorsIsAskedWhich() throws {
        try add("--door", "lock.front", "--door", "main", "--until", "1h")
        #expect(try type("OPEN", asks: true) == ["which_door"])
        house.at(4000)
        #expect(try type("OPEN", asks: true) == ["wrong_pin"])
    }

    @Test func aGaragesMasterCannotTakeOverAPinThatOpensALock() throws {
        try add("--door", "lock.front", "--door", "main")
        #expect(house.pin("\(House.master)E177119933")["error"] == "not_master")
        #expect(house.pin("\(House.master)D1")["ok"] == true)
        #expect(try house.hubd("pin", "list")["pins"].array?.map { $0["doors"] } == [["lock.front"]])
    }

    @Test func itFollowsItsLockToANewID() throws {
        try add("--door", "lock.front")
        let renaming = "discovery: {entities: [{entity: lock.front, rename: lock.porch}]}\n\(Self.more)\narrival:"
        try house.restart(at: 200, reed: "closed", configuration: House.configuration(edits: ["arrival:": renaming]))
        #expect(try house.hubd("pin", "list")["pins"].array?.map { $0["doors"] } == [["lock.porch"]])
    }

    @Test func aLockWithACodeOfItsOwnGetsNoPin() throws {
        #expect(
            try house.hubd("pin", "add", "Ben", "--door", "lock.coded")["message"].string?.contains("code of its own")
                == true)
    }
}
