import FoundationEssentials
import HubCore
import Sealing
import Testing

@Suite struct SealedCommandTests {
    private let house: House
    private let key: Data

    init() throws {
        house = try House(door: "plain_pins: false")
        let text = try house.hubd("key", "add", "van")["key"].string
        key = try #require(text.flatMap { Data(base64Encoded: $0) })
    }

    /// Built from the description in docs/pins.md, not with the hub's own client.
    private func sealed(_ message: String = "04726O=0", age: Double = 0, door: String = "main", nonce: UInt8 = 0)
        -> String
    {
        let content = #"{"time":\#(house.time(age).text),"door":"\#(door)","message":"\#(message)"}"#
        let box = SecretBox(key: key).seal(Array(content.utf8), nonce: Array(repeating: nonce, count: 24))
        return #"{"client":"van","box":"\#(Data(box).base64EncodedString())"}"#
    }

    @Test func itIsObeyedOnceAlsoAcrossARestart() throws {
        let message = sealed("04726O=1")
        #expect(house.pin(message) == ["ok": true])
        #expect(house.hub.events("door").last?["via"] == "sealed:van")
        try house.restart(at: 20, reed: "closed")
        #expect(house.pin(message)["error"] == "replayed")
        #expect(house.pulses == [0])
    }

    @Test func anUntimelyOneIsRefusedNowAndWhenItsTimeHasCome() {
        let early = sealed(age: -100, nonce: 1)
        #expect(house.pin(sealed(age: 31))["error"] == "stale")
        #expect(house.pin(early)["error"] == "stale")
        #expect(house.at(100).pin(early)["error"] == "replayed")
    }

    @Test func absurdTimesHarmNeitherTheKeyNorTheHub() throws {
        for nonce in 1...40 {
            #expect(house.pin(sealed(age: nonce == 1 ? -1e300 : -1e12, nonce: UInt8(nonce)))["error"] == "stale")
        }
        #expect(try house.hubd("key", "list")["keys"] == [["name": "van", "last_used": .null]])
        #expect(house.pin(sealed()) == ["ok": true])
    }

    @Test func settingTheClockBackRevivesNoForgottenNonce() {
        let first = sealed()
        for nonce in 0...40 { #expect(house.at(Double(nonce)).pin(sealed(nonce: UInt8(nonce))) == ["ok": true]) }
        house.hub.stepClock(by: .seconds(-40))
        #expect(house.pin(first)["error"] == "replayed")
    }

    @Test func onlyAKnownKeyForThisDoorWillDo() throws {
        #expect(house.pin("04726O=1")["error"] == "seal_required")
        for message in [
            sealed(door: "side"), sealed().replacing("van", with: "car"), sealed().replacing("AAAA", with: "AAAB"),
        ] {
            #expect(house.pin(message)["error"] == "bad_seal")
        }
        #expect(house.pin(sealed("11111O=1"))["error"] == "wrong_pin")
        try house.hubd("key", "remove", "van")
        #expect(house.pin(sealed(nonce: 2))["error"] == "bad_seal")
    }
}
