import FoundationEssentials
import HubCore
import Services
import Testing

@testable import GaragePlugin

@Suite struct GuestTests {
    private let house: House

    init() throws { house = try House(door: "keypad: pad", edits: ["auto_close: 30s": ""]) }

    private func open() -> JSON { house.pin("58203O=1") }
    private func usesLeft() throws -> JSON? { try house.hubd("pin", "list")["pins"].array?[0]["uses_left"] }

    @Test func aGeneratedPinHasEightDigitsAndItsOwnerIsNamed() throws {
        let pin = try #require(house.hubd("pin", "add", "Anna")["pin"].string)
        #expect(pin.count == 8)
        #expect(try house.hubd("pin", "add", "Ben", "--digits", "5")["pin"].string?.count == 5)
        house.at(100).send("pad", pin)
        let event = try #require(house.hub.events("door").last)
        #expect([event["action"], event["by"], event["via"]] == ["open", "Anna", "keypad"])
        #expect(!(house.hub.sent.map(\.payload) + house.hub.log).contains { $0.contains(pin) })
    }

    @Test func aUseIsSpentOncePerOpeningAndTheLastGuestCanStillClose() throws {
        try house.hubd("pin", "add", "Anna", "--uses", "2", "--ask", typing: "58203")
        for start in [100.0, 300] {
            house.at(start)
            #expect([open(), open()] == [["ok": true], ["ok": true]])
            try house.restart(at: start + 1, reed: "open")
            house.at(start + 50).send("pad", "58203")
            house.at(start + 70).send("reed", "closed")
        }
        #expect(house.pulses == [100, 155, 300, 355])
        house.at(500)
        #expect(open()["message"] == "That PIN is used up.")
    }

    @Test func aSpentGuestCannotReopenOrHoldTheDoor() throws {
        try house.hubd("pin", "add", "Anna", "--uses", "1", "--ask", typing: "58203")
        house.at(100).pin("58203O=1")
        house.send("reed", "open")
        #expect(house.at(120).pin(#"{"pin":"58203","command":"HOLD"}"#)["error"] == "wrong_pin")
        house.pin("58203O=0")
        #expect(house.at(130).pin("58203O=1")["error"] == "wrong_pin")
        house.at(138).send("reed", "closed")
        #expect(house.at(300).pulses == [100, 125])
    }

    @Test func aLimitedGuestCannotKeepSomeoneElsesOpeningOpenForFree() throws {
        try house.hubd("pin", "add", "Anna", "--uses", "2", "--ask", typing: "58203")
        #expect(try house.hubd("pin", "add", "anna")["error"] == "duplicate")
        #expect(house.pin(#"{"pin":"58203","command":"HOLD"}"#)["error"] == "not_allowed")
        house.openAt100()
        house.at(120).command("CLOSE")
        house.at(122).pin("58203O=1")
        #expect(try usesLeft() == 1)
    }

    @Test func aRefusedOpeningSpendsNothing() throws {
        try house.hubd("pin", "add", "Anna", "--uses", "1", "--ask", typing: "58203")
        house.send("relay/status", "offline")
        #expect(open()["error"] == "relay_offline")
        #expect(try usesLeft() == 1)
    }

    @Test func withoutADiskNoUseIsSpentAndNoPinAcknowledged() throws {
        try house.hubd("pin", "add", "Anna", "--uses", "1", "--ask", typing: "58203")
        try house.hub.virtual.setDisk(writable: false)
        #expect(open()["error"] == "not_stored")
        #expect(house.pin("04726A24680")["error"] == "not_stored")
        #expect(house.pin("24680O=1")["error"] == "wrong_pin")
        #expect(house.pulses == [])
        #expect(house.command("OPEN") == ["ok": true])
        #expect(try usesLeft() == 1)
    }

    @Test func settingTheClockBackRevivesNoExpiredPin() throws {
        try house.hubd("pin", "add", "Anna", "--from", "1h", "--until", "2h", "--ask", typing: "58203")
        #expect(open()["message"] == "That PIN is not valid yet.")
        #expect(house.at(7199).pin("58203O=0") == ["ok": true])
        house.at(7201).hub.cutPower()
        house.hub.stepClock(by: .seconds(-1800))
        try house.restart(at: 7210, reed: nil)
        house.send("reed", "closed")
        #expect(open()["message"] == "That PIN is expired.")
        try house.hubd("pin", "edit", "anna", "--until", "none")
        #expect(open() == ["ok": true])
    }

    @Test func aWindowIsInTheHubsLocalTime() throws {
        let hours = [3600.0, 7200].map { LocalTime.text(house.hub.now + $0, format: "%R") }.joined(separator: "-")
        try house.hubd("pin", "add", "Anna", "--window", hours, "--ask", typing: "58203")
        #expect([3599, 3600, 7200, 90_000].map { house.at($0).pin("58203O=0")["ok"] } == [false, true, false, true])
    }

    @Test(arguments: [
        (5, 21 * 60 + 59, false), (5, 22 * 60, true), (6, 119, true), (6, 120, false), (5, 60, false),
        (6, 23 * 60, false),
    ])
    func aWindowOverMidnightBelongsToItsFirstDay(weekday: Int, minute: Int, isInside: Bool) throws {
        #expect(
            try WeeklyWindow.format.parse("fri 22:00-02:00").contains(weekday: weekday, minute: minute) == isInside)
    }

    @Test(
        arguments: [
            ("Mon-Wed 8:00-17:00", "mon,tue,wed 08:00-17:00"), ("sat, sunday", "sat,sun 00:00-24:00"),
            ("fri-mon 22:00 – 02:00", "mon,fri,sat,sun 22:00-02:00"), ("09:00-10:00", "daily 09:00-10:00"),
            ("mon 8-17", nil), ("t 08:00-09:00", nil), ("mon 08:00-25:00", nil), ("mon 08:00-08:00", nil), ("-", nil),
            ("", nil),
        ] as [(String, String?)])
    func aWindowIsReadAsPeopleTypeIt(typed: String, understood: String?) throws {
        #expect(try house.hubd("pin", "add", "Anna", "--window=\(typed)")["windows"].array?.first?.string == understood)
    }

    @Test(arguments: [
        ["24680"], ["Anna 24680"], ["master"], ["A\nB"], ["Anna", "--until", "2020-01-01"],
        ["Anna", "--until", "2027-02-30"],
        ["Anna", "--from", "3h", "--until", "2h"], ["Anna", "--uses", "0"], ["Anna", "--door", "shed"],
        ["Anna", "--ask"],
    ])
    func aBadGuestIsRefusedWithoutRepeatingAPin(words: [String]) throws {
        let answer = try house.hubd(["pin", "add"] + words)
        #expect(answer["error"] == "malformed")
        #expect(!answer.text.contains("24680"))
        #expect(try house.hubd("pin", "list")["pins"] == [])
    }

    @Test func aPinIsRenewedAndTakenBack() throws {
        try house.hubd("pin", "add", "Anna", "--ask", typing: "58203")
        let new = try #require(house.hubd("pin", "edit", "1", "--new", "--name", "Anne")["pin"].string)
        #expect([open()["ok"], house.pin(new + "O=0")["ok"]] == [false, true])
        try house.hubd("pin", "remove", "Anne")
        #expect(house.pin(new + "O=0")["error"] == "wrong_pin")
    }

    @Test(arguments: [(105, "is being opened already"), (130, "stays open")])
    func aGuestWhoFindsTheDoorOpenIsInTheJournal(time: Double, course: String) throws {
        try house.hubd("pin", "add", "Anna", "--ask", typing: "58203")
        house.openAt100()
        #expect(house.at(time).pin("58203O=1")["ok"] == true && house.pulses == [100])
        #expect(house.hub.events("door").last?.text.contains("Door main \(course)") == true)
        #expect(house.hub.events("door").last.map { [$0["by"], $0["action"]] } == ["Anna", "stay_open"])
    }

    @Test func aGuestWhoseNameIsANumberHidesNoSlot() throws {
        for name in ["2", "Bob"] { try house.hubd("pin", "add", name) }
        try house.hubd("pin", "remove", "2")
        #expect(try house.hubd("pin", "list")["pins"].array?.map { $0["name"] } == ["2"])
    }

    @Test func statusSaysWhyARuleIsReadyOrNot() throws {
        house.at(100).position("theo", metres: 400)
        try house.hubd("arrival", "simulate-exit", "mira")
        #expect(
            try house.hubd("status")["arrivals"] == [
                [
                    "name": "mira", "person": "mira", "at_home": true, "at_garage": false, "ready": true,
                    "why": "Back inside the fence, and waiting for the beacon.",
                ],
                [
                    "name": "theo", "person": "theo", "at_home": false, "at_garage": false, "ready": false,
                    "why": "Outside the fence, but not far away and not driving.",
                ],
            ])
        #expect(try house.hubd("arrival", "simulate-exit")["message"] == "Name one of these: mira, theo.")
    }
}
