import BeaconPlugin
import Bluetooth
import HubCore
import Testing

@Suite struct RadioTests {
    private static let uuid: UInt128 = 0x5b1e_7a90_3c42_4d8f_9a61_0e2f_7c55_d3b4
    private static let iBeacon = "02 01 06 1a ff 4c 00 02 15 \(uuid.hex()) 00 07 01 02 c5"
    private static let legacy = "04 3e 2a 02 01 03 01 aa fb 0d 94 81 70 1e \(iBeacon) b9"
    private static let extended =
        "04 3e 38 0d 01 10 00 01 aa fb 0d 94 81 70 01 00 ff 7f b9 00 00 00 00 00 00 00 00 00 1e \(iBeacon)"

    private func adverts(_ bytes: [UInt8]) -> [Advert] {
        var found: [Advert] = []
        bytes.withUnsafeBytes { Advert.forEach(inEvent: $0) { found.append($0) } }
        return found
    }

    private func adverts(_ hex: String) -> [Advert] { adverts([UInt8](hex: hex) ?? []) }

    @Test(arguments: [legacy, extended]) func bothKindsOfReportDecode(packet: String) throws {
        let advert = try #require(adverts(packet).first)
        #expect(advert.frame == .beacon(uuid: Self.uuid, major: 7, minor: 258, power: -59))
        #expect(advert.rssi == -71 && advert.address == 0x7081_940D_FBAA)
        #expect(Identity.beacon(uuid: Self.uuid, major: 7, minor: nil).matches(advert))
        #expect(!Identity.beacon(uuid: Self.uuid, major: 7, minor: 259).matches(advert))
        #expect(adverts(packet.replacing("b9", with: "7f")).map(\.rssi) == [nil])
    }

    @Test func onePacketMayHoldSeveralReports() {
        #expect(adverts("04 3e 16 02 02 00 00 010203040506 00 c0 00 00 010203040507 00 c1").map(\.rssi) == [-64, -63])
    }

    @Test func otherFramesDecode() {
        func frame(_ hex: String) -> Frame? { [UInt8](hex: hex)?.withUnsafeBytes { Frame(advertisingData: $0) } }
        let id = Self.uuid.hex()
        #expect(
            frame("1b ff 34 12 be ac \(id) 0001 0002 c0 00") == .beacon(uuid: Self.uuid, major: 1, minor: 2, power: -64)
        )
        for structure in ["17 16 aa fe 00 ee \(id) 0000", "15 16 aa fe 00 ee \(id)"] {
            #expect(frame("03 03 aa fe \(structure)")?.powerAtOneMetre == -59)
            #expect(
                Identity.eddystone(namespace: Self.uuid >> 48, instance: 0x0e2f_7c55_d3b4).matches(frame(structure)))
        }
        #expect(frame("11 16 aa fe 20 00 0b b8 1400 00000001 00000002") == .battery(millivolts: 3000))
        #expect(frame("11 16 aa fe 20 01 0b b8 1400 00000001 00000002") == nil)
        #expect(frame(Self.iBeacon.replacing("02 15", with: "10 15")) == nil)
    }

    /// The sample of the Bluetooth Core specification.
    @Test func aPrivateAddressResolvesWithItsKeyAlone() throws {
        let key: UInt128 = 0xec02_34a3_57c8_ad05_3410_10a6_0a39_7d9b
        let advert = try #require(adverts(Self.legacy).first)
        #expect(Identity.phone(irk: key).matches(advert))
        #expect(!Identity.phone(irk: key + 1).matches(advert))
    }

    @Test(arguments: ["irk:ec0234a357c8ad05341010a60a397d9b", "m305CqYQEDQFrchXozQC7A=="])
    func aKeyIsReadInEitherSpelling(key: String) throws {
        let house = try House(edits: [
            "uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4\n    major: 7\n    minor: 258": "irk: \(key)"
        ])
        house.tag(from: 100, id: "irk:ec0234a357c8ad05341010a60a397d9b")
        #expect(house.hub.state(of: "binary_sensor.car") == "on")
    }

    @Test(arguments: [legacy, extended]) func cutOrGarbledPacketsNeverCrash(packet: String) throws {
        let whole = try #require([UInt8](hex: packet))
        for length in 0..<whole.count { #expect(adverts(Array(whole.prefix(length))) == []) }
        var chance = SeededGenerator(seed: 4)
        for _ in 1...20_000 {
            var bytes = whole
            for _ in 1...3 {
                bytes[.random(in: 4..<bytes.count, using: &chance)] = .random(in: 0...255, using: &chance)
            }
            #expect(adverts(bytes).count <= bytes[4])
        }
    }

    // MARK: Ranging

    private func hear(_ house: House, at time: Double, metres: Double) {
        house.at(time).send("espresense/devices/\(House.tag)/garage", #"{"id":"x","distance":\#(metres)}"#)
    }

    @Test func aDistanceIsPublishedOnceASecondAtMostAndIsNeverNegative() throws {
        let house = try House()
        var chance = SeededGenerator(seed: 5)
        for step in 0..<400 {
            hear(house, at: 100 + Double(step) / 8, metres: [-3, 0, 0.01, 9, 1e9].randomElement(using: &chance)!)
        }
        let published = house.hub.sent.filter {
            $0.topic == "hub/binary_sensor/car/attributes" && $0.time >= .seconds(100)
        }
        #expect(published.count > 5)
        #expect(zip(published, published.dropFirst()).allSatisfy { $1.time - $0.time >= .seconds(1) })
        #expect(!published.contains { $0.payload.contains("-") })
    }

    @Test func proximityDoesNotFlickerOnABorder() throws {
        let house = try House()
        let zones = [3.9, 4.5, 5.2, 3.5, 3.0, 0.9, 0.7].enumerated().map { stage, metres in
            for step in 0..<20 { hear(house, at: Double(100 + stage * 100 + step * 5), metres: metres) }
            return house.hub.attributes(of: "binary_sensor.car")["proximity"]
        }
        #expect(zones == ["near", "near", "far", "far", "near", "near", "immediate"])
    }

    @Test(arguments: [1, 4]) func aTagThatWasCloseOnlyForAMomentOpensNothing(closeReadings: Int) throws {
        let house = try House(edits: ["beacon: car,": "beacon: car, within: 5m,"])
        house.at(100).drivesOff("theo")
        if closeReadings == 1 { house.at(1990).fence("theo", "enter") }
        for step in 0..<80 { hear(house, at: 2000 + Double(step), metres: step < closeReadings ? 4 : 30) }
        house.position("theo", metres: 20)
        #expect(house.at(2300).pulses == [])
    }

    @Test(arguments: [(2.0, true), (12, false)]) func withinOpensOnlyThatClose(metres: Double, opens: Bool) throws {
        let house = try House(edits: ["beacon: car,": "beacon: car, within: 5m,"])
        house.at(100).drivesOff("theo")
        house.at(1990).fence("theo", "enter")
        hear(house, at: 2000, metres: 15)
        house.position("theo", metres: 20)
        #expect(house.pulses == [])
        for time in stride(from: 2005.0, to: 2200, by: 5) { hear(house, at: time, metres: metres) }
        #expect(house.pulses.count == (opens ? 1 : 0))
        #expect(house.lastDecision.contains("close enough") == !opens)
    }
}
