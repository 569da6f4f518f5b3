import Foundation
import HubCore
import Testing

@Suite struct RoleTests {
    private static let topics = [
        "hub/cover/main/state", "hub/light/none/set", "hub/cover/none/reply", "hub-pin/none", "owntracks/mira/phone/x",
        "owntracks/theo/phone", "garage/relay/x", "garage/reed/x", "found/cover/x/y/config", "found/status",
        "homeassistant/status",
    ]

    private let site: Site

    init() throws { site = try Site() }

    /// The topics on which a message from `writer` reaches `reader`. The broker hands them over in order, so a last
    /// one that must arrive shows that the others never will.
    private func passing(from writer: [String], to reader: [String], marker: String, by owner: [String]) async throws
        -> [String]
    {
        site.login = reader
        let listener = try await site.listener()
        site.login = writer
        for topic in Self.topics { try await site.publish(topic, "probe") }
        site.login = owner
        try await site.publish(marker, "marker")
        try await listener.says("\(marker) marker")
        return Self.topics.filter { listener.lines.contains("\($0) probe") }
    }

    @Test func eachRoleIsRefusedOutsideItsTopics() async throws {
        // A trusted local client may do anything, which makes it the witness for the others.
        let hub = try site.hub(mqtt: "trust_local_clients: true, listen: '127.0.0.1:\(site.port)'")
        try await hub.says("Connected")
        let roles = [
            (["wall", "--role", "dashboard"], reads: [0, 2], writes: [1, 3]),
            (["van", "--role", "remote"], reads: [2], writes: [3]),
            (["mira", "--person", "mira"], reads: [4], writes: [4]),
            (["relay", "--topic", "garage/relay/#"], reads: [6], writes: [6]),
        ]
        for (words, reads, writes) in roles {
            let login = try await site.account(words[0], words[1], words[2])
            let marker = Self.topics[reads[0]]
            #expect(try await passing(from: [], to: login, marker: marker, by: []) == reads.map { Self.topics[$0] })
            #expect(try await passing(from: login, to: [], marker: marker, by: []) == writes.map { Self.topics[$0] })
        }
        for filter in ["#", "+/main", "hub-pin/main", "owntracks/#", "a\nuser hubd"] {
            try await site.hubd("client", "add", "spy", "--topic", filter, status: 2)
        }
        try await hub.exit(on: SIGTERM)
    }

    @Test func homeAssistantsRightsFollowTheDiscoveryPrefix() async throws {
        let broker = "trust_local_clients: true, listen: '127.0.0.1:\(site.port)'"
        var hub = try site.hub(mqtt: broker)
        try await hub.says("Connected")
        try await site.hubd("client", "add", "ha", "--role", "home_assistant", status: 2)
        try await hub.exit(on: SIGTERM)

        hub = try site.hub(mqtt: broker, house: Site.house + "\nhome_assistant: {discovery_prefix: found}")
        try await hub.says("Connected")
        let login = try await site.account("ha", "--role", "home_assistant")
        let reads = try await passing(from: [], to: login, marker: Self.topics[0], by: [])
        #expect(reads == [0, 2, 8, 9].map { Self.topics[$0] })
        let writes = try await passing(from: login, to: [], marker: Self.topics[0], by: [])
        #expect(writes == [1, 3, 9].map { Self.topics[$0] })
        try await hub.exit(on: SIGTERM)
    }

    @Test func onTheNetworkOnlyAccountsGetInAndOnlyOverTLS() async throws {
        let certificate = try await site.certificate("broker")
        let hub = try site.hub(mqtt: "listen: '0.0.0.0:\(site.port)', cert_file: broker.pem, key_file: broker.key")
        try await hub.says("Connected")
        site.tls = ["--cafile", certificate.file]
        let login = try await site.account("wall", "--role", "dashboard")
        #expect(try await !site.canLogIn([]))
        #expect(try await !site.canLogIn(["-u", "hubd", "-P", login[3]]))
        site.login = login
        let dashboard = try await site.listener()
        try await dashboard.says("hub/status online")

        try await site.hubd("client", "remove", "wall")
        try await eventually("the account to stop working") { try await !site.canLogIn(login) }
        #expect(try await dashboard.exit() != 0)
        #expect(!hub.output.contains("Lost the broker"))
        try await hub.exit(on: SIGTERM)
    }

    @Test func thePrintedAccessListWorksInABrokerOfYourOwn() async throws {
        var hub = try site.hub()
        try await hub.says("Cannot reach")
        #expect(try await site.hubd("client", "add", "mira").contains("topic readwrite owntracks/mira/phone/#"))
        let acl = try site.write("acl", await site.hubd("client", "acl"))
        try await hub.exit(on: SIGTERM)

        let broker = try await site.broker("allow_anonymous true\nacl_file \(acl)")
        hub = try site.hub(mqtt: "url: 'mqtt://127.0.0.1:\(site.port)', username: hubd")
        let passed = try await passing(from: ["-u", "mira"], to: ["-u", "hubd"], marker: "x", by: ["-u", "hubd"])
        #expect(passed == ["owntracks/mira/phone/x"])
        try await hub.exit(on: SIGTERM)
        try await broker.exit(on: SIGTERM)
    }

    @Test func theBridgeCarriesPhonesAndPinsButNoRetainedCommand() async throws {
        let outside = try Site()
        let certificate = try await outside.certificate("outside")
        let broker = try await outside.broker(
            "allow_anonymous true\ncertfile \(certificate.file)\nkeyfile \(certificate.key)")
        outside.tls = ["--cafile", certificate.file]
        try await outside.publish("hub-pin/main", "\(Site.pin)O=1", "-r")
        let road = try await outside.listener()

        let bridge = "{url: 'mqtts://localhost:\(outside.port)', ca_file: \(certificate.file), share: [phones, pins]}"
        let hub = try site.hub(mqtt: "trust_local_clients: true, listen: '127.0.0.1:\(site.port)', bridge: \(bridge)")
        try await hub.says("The bridge to localhost:\(outside.port) is up.")
        try await hub.says("it was retained")
        try await outside.publish("garage/reed", "open")
        let fix = #"{"_type":"location","lat":47.2,"lon":8.2,"tst":\#(Int(Date().timeIntervalSince1970))}"#
        try await outside.publish("owntracks/mira/phone", fix)
        try await hub.says("mira is away.")
        try await outside.publish("hub-pin/main", "11111O=1")
        try await road.says(#""error":"wrong_pin""#)
        #expect(!hub.output.contains("open."))
        #expect(!road.output.contains("hub/person"))
        try await hub.exit(on: SIGTERM)
        try await broker.exit(on: SIGTERM)
    }
}
