import HubCore
import Testing

@testable import GaragePlugin

@Suite("K1 to K3: the PIN protocol") struct PinProtocolTests {
    private let house: House

    init() throws { house = try House(door: "keypad: pad") }

    @discardableResult
    private func master(_ request: String) -> JSON { house.pin(House.master + request) }

    private func guess(times: Int) { for _ in 1...times { house.pin("99999O=1") } }

    private var isLocked: Bool { master("O=0")["error"] == "locked_out" }

    @Test func pinsAreAddedListedReplacedAndDeleted() throws {
        #expect(master("A00815\r\n") == ["ok": true, "slot": 1])
        master("A97531")
        master("E\u{1}13579246")
        master("D2")
        try house.restart(at: 100, reed: "closed")
        #expect(master("P") == ["ok": true, "pins": [["slot": 1, "name": "slot 1"]]])
        #expect(["00815", "97531", "13579246"].map { house.pin($0 + "O=1")["ok"] } == [false, false, true])
        #expect(house.hub.events("door").last?["by"] == "slot 1")
    }

    @Test func slotsFillFromTheLowestAndSkipLineEnds() {
        let slots = (1...13).map { master("A\(50_000 + $0)")["slot"] }
        #expect(slots == [1, 2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 14, 15])
        master("D\u{0B}\n")
        master("D3")
        #expect([master("A60001")["slot"], master("A60002")["slot"], master("A60003")["slot"]] == [3, 11, 16])
    }

    @Test(arguments: [
        ("24680P", "not_master"), ("24680A11223", "not_master"), ("11111P", "wrong_pin"), ("04726A24680", "duplicate"),
        ("04726A04726", "duplicate"), ("04726E104726", "duplicate"), ("04726D7", "no_such_slot"),
        ("04726D0", "no_such_slot"), ("04726E055555", "no_such_slot"), ("04726A12", "malformed"),
        ("04726D", "malformed"),
        ("04726D11", "malformed"), ("04726A1234567890123", "malformed"), ("04726E", "malformed"),
        ("04726", "malformed"),
    ])
    func aBadRequestIsNamed(message: String, error: String) {
        master("A24680")
        #expect(house.pin(message)["error"].string == error)
    }

    @Test func randomBytesNeverOpenOrCrash() {
        var chance = SeededGenerator(seed: 3)
        let alphabet = Array("0123456789OPAED=\r\n\0{}\":".utf8) + [0xFF, 0xCC, 0x81]
        for _ in 1...2000 {
            let bytes = (0..<Int.random(in: 0...16, using: &chance)).map { _ in alphabet.randomElement(using: &chance)!
            }
            for topic in ["hub-pin/main", "pad"] { house.hub.virtual.receive(topic, bytes, retained: false) }
        }
        #expect(house.pulses == [])
    }

    @Test func oneDoorsMasterHasNoSayOverAnothersPins() throws {
        let side = "  side: {relay: {simulated: {}}, warning: by_opener, master_pin: 58203}\narrival:"
        let house = try House(edits: ["arrival:": side])
        #expect(try house.hubd("pin", "add", "Anna")["error"] == "malformed")
        try house.hubd("pin", "add", "Anna", "--door", "main", "--door", "side", "--ask", typing: "24680")
        #expect(house.pin("04726O=0", to: "side")["error"] == "wrong_pin")
        #expect(house.pin("04726E155555")["error"] == "not_master")
        house.pin("04726D1")
        #expect(house.pin("24680O=0")["error"] == "wrong_pin")
        #expect(house.pin("24680O=0", to: "side") == ["ok": true])
    }

    @Test func theLockDoublesUpToAnHourAndARightPinResetsNothing() {
        guess(times: 4)
        #expect(!isLocked)
        for minutes in [1.0, 2, 4, 8, 16, 32, 60, 60] {
            let start = house.hub.elapsed.seconds
            guess(times: 3)
            house.at(start + minutes * 60 - 1)
            #expect(isLocked)
            house.at(start + minutes * 60)
            #expect(!isLocked)
        }
        #expect(house.hub.events("wrong_pin").count == 12)
    }

    @Test func aDayWithNoWrongPinResetsTheCount() {
        guess(times: 5)
        house.at(86_400)
        guess(times: 4)
        #expect(!isLocked)
    }

    @Test(arguments: [0, 100_000, -100_000]) func aLockSurvivesAClockStepAndARestart(step: Int) throws {
        guess(times: 5)
        house.hub.stepClock(by: .seconds(step))
        try house.restart(at: 10, reed: "closed")
        house.at(59)
        #expect(isLocked)
        house.at(61)
        #expect(!isLocked)
    }

    @Test func aLockedBrokerLeavesTheKeypadAndTheCommandLine() throws {
        guess(times: 5)
        #expect(try house.hubd("status")["doors"].array?[0]["locked_out"] == ["broker"])
        #expect(house.ask("pad", "04726\n") == ["ok": true])
        #expect(try house.hubd("door", "hold") == ["ok": true])
        #expect(try house.hubd("pin", "unlock")["unlocked"] == ["broker"])
        guess(times: 4)
        #expect(!isLocked)
    }

    @Test func theKeypadTogglesOnceAndLocksAlone() {
        house.hub.receive("pad", "04726", retained: true)
        house.at(100).send("pad", "04726")
        house.at(101).send("pad", "04726")
        house.send("reed", "open")
        house.at(120).send("pad", "04726")
        #expect(house.at(130).pulses == [100, 125])
        for _ in 1...5 { house.send("pad", "11111") }
        #expect(house.ask("pad", "04726")["error"] == "locked_out")
        #expect(!isLocked)
    }

    @Test(arguments: [
        ("12345", true), ("00000", true), ("98765432", true), ("24680", true), ("123123", true), ("15951", true),
        ("04726", false), ("58203971", false),
    ])
    func aGuessablePinIsKnown(pin: String, isGuessable: Bool) { #expect(Pin.isGuessable(pin) == isGuessable) }
}
