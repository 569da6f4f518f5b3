import FoundationEssentials
import HubCore
import HubTesting
import Sealing
import Testing

@Suite("P1 to P5: where a person is") struct PresenceTests {
    @Test func positionsOutOfTheirTimeAreIgnored() throws {
        let house = try House()
        house.at(100_000).position("mira", metres: 3000, age: 86_401)
        house.position("mira", metres: 3000, age: -301)
        #expect(house.hub.state(of: "person.mira") == "home")
        house.position("mira", metres: 3000, age: 50)
        try house.restart(at: 100_001, reed: "closed")
        house.position("mira", metres: 5, age: 60)
        #expect(house.hub.state(of: "person.mira") == "not_home")
    }

    @Test func aTransitionCountsFromWhenItWasCreated() throws {
        let house = try House()
        house.at(100).position("mira", metres: 5)
        house.at(110).fence("mira", "leave")
        #expect(house.hub.state(of: "person.mira") == "not_home")
    }

    @Test func betweenInsideAndOutsideNothingChanges() throws {
        let house = try House()
        for (step, (metres, state)) in [(149.0, "home"), (151, "not_home"), (101, "not_home"), (99, "home")]
            .enumerated()
        {
            house.at(Double(step + 1)).position("mira", metres: metres, ["acc": 50])
            #expect(house.hub.state(of: "person.mira") == state)
        }
    }

    @Test func anotherFenceGivesItsName() throws {
        let house = try House(edits: ["geofence:": "geofence:\n  the_office: {latitude: 47.2, longitude: 8.2}"])
        house.at(10).position("mira", metres: 11_120)
        #expect(house.hub.state(of: "person.mira") == "the_office")
        house.at(20).transition("mira", "leave", "The Office", kind: "c")
        #expect(house.hub.state(of: "person.mira") == "not_home")
    }

    @Test(
        arguments: [
            ["acc": 201], ["acc": -1], ["lat": 0, "lon": 0], ["_type": "lwt"], ["lat": 91], ["lat": "nan"],
            ["tst": .null], ["tst": .number(1e300)], ["acc": "wide"],
        ] as [[String: JSON]])
    func somePositionsSayNothingAndHideNoOthers(fields: [String: JSON]) throws {
        let house = try House()
        house.at(100).position("mira", metres: 3000, fields)
        #expect(house.hub.state(of: "person.mira") == "home")
        house.position("mira", metres: 3000, age: 10)
        #expect(house.hub.state(of: "person.mira") == "not_home")
    }

    @Test func numbersMayBeWrittenAsStrings() throws {
        let house = try House()
        house.at(100).position("mira", metres: 0, ["lat": "47.2", "acc": "12", "tst": .string(house.time(0).text)])
        #expect(house.hub.state(of: "person.mira") == "not_home")
    }

    @Test func coordinatesNeverLeaveTheHub() throws {
        let house = try House()
        house.at(100).drivesOff("mira")
        #expect(house.isReady("mira"))
        #expect(!house.hub.sent.contains { $0.payload.contains("47.1") || $0.topic.hasPrefix("$") })
    }

    @Test func withAKeyOnlyEncryptedMessagesCount() throws {
        // Made with libsodium from a position at 47.1, 8.2 and the time below.
        let data = """
            AAECAwQFBgcICQoLDA0ODxAREhMUFRYXNfAFEYoDD3HCNVTI71Vkkomfa6G1LD9wXMBXGA46GBw22sq869gS3ip95VJkdvUeYc/UWIk1\
            9b+5P4WVWKOra40nZCyDGE671DY=
            """
        let house = try House(edits: ["mira/phone}": "mira/phone, key: plum-tree}"])
        house.hub.stepClock(by: .seconds(1_790_000_000 - house.hub.now.timeIntervalSince1970))
        house.position("mira", metres: 3000)
        house.send("owntracks/mira/phone", #"{"_type":"encrypted","data":"\#(data.replacing("AAEC", with: "BAEC"))"}"#)
        #expect(house.hub.state(of: "person.mira") == "unknown")
        house.send("owntracks/mira/phone", #"{"_type":"encrypted","data":"\#(data)"}"#)
        #expect(house.hub.state(of: "person.mira") == "home")
    }

    @Test func aPhoneWithAKeyIsAskedUnderThatKey() throws {
        let house = try House(edits: ["theo/phone}": "theo/phone, key: plum-tree}"])
        house.at(100).hub.send("PRESS", to: EntityID(.button, "theo_simulate_exit"))
        house.tag(from: 110)
        let message = try JSON(parsing: Array(try #require(house.last("owntracks/theo/phone/cmd")).utf8))
        let box = try #require(message["data"].string.flatMap { Data(base64Encoded: $0) })
        let plain = try #require(SecretBox(key: "plum-tree".utf8).open(Array(box)))
        #expect(try JSON(parsing: plain) == ["_type": "cmd", "action": "reportLocation"])
    }

    @Test func aFixedBeaconIsHeardUntilItsLeaveOrAFarPosition() throws {
        let house = try House()
        func state() -> String? { house.hub.state(of: "binary_sensor.driveway_mira") }
        house.at(10).transition("mira", "enter", "-Driveway", kind: "b")
        house.at(20).beacon("leave", age: 15)
        house.at(30).position("mira", metres: 900)
        try house.restart(at: 40, reed: "closed")
        #expect(state() == "on")
        house.at(50).position("mira", metres: 1100)
        #expect(state() == "off")
        house.at(60).beacon("enter", age: 50)
        #expect(state() == "off")
    }

    @Test func aTagIsUnknownUntilSomeoneHasListenedLongEnough() throws {
        let house = try House()
        house.tag(from: 100, to: 120)
        #expect(
            house.hub.attributes(of: "binary_sensor.car") == [
                "distance": .number(2.8), "uncertainty": .number(2.4), "proximity": "near",
            ])
        house.at(300).send("espresense/rooms/garage/status", "offline")
        house.at(400).send("espresense/rooms/garage/status", "online")
        house.at(500).hub.setBroker(up: false)
        house.at(600).hub.setBroker(up: true)
        house.at(700)
        #expect(house.times("hub/binary_sensor/car/state", "off") == [60, 180, 460, 660])
        #expect(house.times("hub/binary_sensor/car/state", "unknown") == [0, 300, 600])
    }

    @Test(arguments: [
        (#"{"id":"C3:11:9A:5E:0B:27","uuid":"5b1e7a903c424d8f9a610e2f7c55d3b4","major":7,"minor":258}"#, "on"),
        (#"{"manufacturerdata":"4c0002155b1e7a903c424d8f9a610e2f7c55d3b400070102c5","rssi":-71}"#, "on"),
        (#"{"uuid":"5b1e7a903c424d8f9a610e2f7c55d3b4","major":7,"minor":259}"#, "off"),
        (#"{"uuid":"5b1e7a903c424d8f9a610e2f7c55d3b4","major":1e99}"#, "off"),
        (#"{"manufacturerdata":"4c0002155b1e"}"#, "off"),
    ])
    func theengsAndOpenMQTTGatewayAreMatchedOnTheirFields(reading: String, state: String) throws {
        let house = try House(edits: ["{espresense: garage}": "{espresense: garage}, {theengs: OMG}"])
        house.send("espresense/rooms/garage/status", "offline")
        house.at(100).send("home/OMG/BTtoMQTT/C3119A5E0B27", reading)
        #expect(house.hub.state(of: "binary_sensor.car") == state)
    }

    @Test(arguments: [
        House.tag + "0", "iBeacon:", "iBeacon:-", "irk:00", "\u{301}\u{600}", "",
        House.tag.replacing("-7-258", with: ""),
    ])
    func otherDevicesAreNotTheTag(id: String) throws {
        let house = try House()
        house.tag(from: 100, id: id)
        #expect(house.hub.state(of: "binary_sensor.car") == "off")
    }
}
