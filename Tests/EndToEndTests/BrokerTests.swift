import Foundation
import HubCore
import Testing

@Suite struct BrokerTests {
    private let site: Site

    init() throws { site = try Site() }

    @Test func theHubStartsWithoutItsBrokerAndJoinsItLater() async throws {
        let hub = try site.hub()
        try await hub.says("Cannot reach the broker at 127.0.0.1:\(site.port): Connection refused")
        let broker = try await site.broker()
        try await site.listener().says("hub/status online")
        #expect(try await hub.exit(on: SIGINT) == 0)
        try await broker.exit(on: SIGTERM)
    }

    @Test func commandsAreAnsweredOnceAndRetainedOnesCleared() async throws {
        let broker = try await site.broker()
        let wire = try await site.listener(format: "%t %p %D")
        let hub = try site.hub()
        try await wire.says("hub/status online")
        try await site.publish("garage/reed", "closed")
        try await site.publish("hub-pin/main", "\(Site.pin)O=1", "-r")
        try await wire.says(#""error":"retained""#)
        try await site.publish("owntracks/mira/phone", String(repeating: "x", count: 3_000_000))
        try await hub.says("Dropped a message on owntracks/mira/phone: it is over 64 KiB.")
        try await site.publish("hub/light/ceiling/set", "OFF", "-D", "publish", "response-topic", "garage/relay")
        try await site.publish(
            "hub/light/ceiling/set", "TOGGLE", "-D", "publish", "response-topic", "me", "-D", "publish",
            "correlation-data", "7")
        try await wire.says(#"me {"ok":true} 7"#)
        #expect(wire.lines.count { $0.hasPrefix("garage/light ON") } == 1)
        #expect(wire.lines.filter { $0.hasPrefix("garage/relay") } == ["garage/relay OFF "])

        let later = try await site.listener()
        try await site.publish("marker", "end")
        try await later.says("marker end")
        #expect(!later.output.contains(Site.pin + "O"))
        try await broker.exit(on: SIGTERM)
    }

    @Test func aFrozenBrokerVoidsTheWarningBeforeThePulse() async throws {
        let broker = try await site.broker()
        try await site.publish("garage/reed", "open", "-r")
        let hub = try site.hub(house: Site.house.replacing("light: ceiling, ", with: ""))
        let wire = try await site.listener()
        try await hub.says("was found open")
        try await site.publish("hub-pin/main", "\(Site.pin)O=0")
        try await wire.says("garage/buzzer ON")
        broker.signal(SIGSTOP)
        try await hub.says("Lost the broker")
        #expect(!hub.output.contains("main is closing"))
    }

    @Test func aWarningThatTheBrokerRefusesHoldsTheClosingBack() async throws {
        let rules = ["hub/#", "hub-pin/#", "garage/relay", "garage/reed", "garage/light"].map { "topic \($0)\n" }
        let broker = try await site.broker("allow_anonymous true\nacl_file \(try site.write("acl", rules.joined()))")
        try await site.publish("garage/reed", "open", "-r")
        let hub = try site.hub()
        try await hub.says("does not let the hub publish on garage/buzzer")
        try await site.publish("hub-pin/main", "\(Site.pin)O=0")
        try await hub.says("its warning's buzzer cannot be reached")
        #expect(!hub.output.contains("main is closing"))
        try await broker.exit(on: SIGTERM)
    }

    @Test func tlsChecksTheCertificateAndTheBrokerTheLogin() async throws {
        let (ours, other) = (try await site.certificate("ours"), try await site.certificate("other"))
        let passwords = "\(site.folder)/passwords"
        try await site.run(["mosquitto_passwd", "-c", "-b", passwords, "hubd", "plum"])
        let broker = try await site.broker("certfile \(ours.file)\nkeyfile \(ours.key)\npassword_file \(passwords)")
        for (host, authority, password, words) in [
            ("localhost", other, "plum", "TLS failed"), ("127.0.0.1", ours, "plum", "TLS failed"),
            ("localhost", ours, "pear", "it refuses the login"), ("localhost", ours, "plum", "Connected"),
        ] {
            let login = "username: hubd, password: \(password), ca_file: \(authority.file)"
            let hub = try site.hub(mqtt: "url: 'mqtts://\(host):\(site.port)', \(login)")
            try await hub.says(words)
            if words == "Connected" {
                site.login = ["--cafile", ours.file, "-u", "hubd", "-P", "plum"]
                try await site.publish("hub/light/ceiling/set", "ON")
                try await hub.says("Light ceiling is on.")
            }
            #expect(try await hub.exit(on: SIGTERM) == 0)
        }
        try await broker.exit(on: SIGTERM)
    }

    @Test(arguments: [SIGTERM, SIGKILL]) func thePrivateBrokerIsRestartedAndEndsWithTheHub(signal: Int32) async throws {
        let hub = try site.hub(mqtt: "listen: '127.0.0.1:\(site.port)'")
        try await hub.says("Connected to the private broker")
        let children = try String(contentsOfFile: "/proc/\(hub.id)/task/\(hub.id)/children", encoding: .utf8)
        kill(try #require(pid_t(children.trimmed)), SIGKILL)
        try await hub.says("Connected to the private broker", times: 2)
        try await hub.exit(on: signal)
        try await eventually("the port to be free") { freePort(preferring: site.port) == site.port }
    }

    @Test func anUnreadLogDoesNotStopTheHub() async throws {
        let broker = try await site.broker()
        let wire = try await site.listener("hub/#")
        let configuration = try site.write("hubd.yaml", "mqtt: {url: 'mqtt://127.0.0.1:\(site.port)'}\n\(Site.house)")
        let script = #"mkfifo "$2"; exec "$0" run --config "$1" 2<>"$2""#
        let hub = try Child(["sh", "-c", script, Site.hubd, configuration, "\(site.folder)/unread"])
        try await wire.says("hub/status online")
        // More lines than the 64 KiB of a pipe hold.
        let toggles = ["mosquitto_pub", "-p", "\(site.port)", "-t", "hub/light/ceiling/set", "-l"]
        try await site.run(toggles, input: String(repeating: "TOGGLE\n", count: 1800))
        try await wire.says("hub/light/ceiling/reply", times: 1800)
        #expect(try await hub.exit(on: SIGTERM) == 0)
        try await broker.exit(on: SIGTERM)
    }

    @Test func aBusyPortAndABusyFolderAreNamed() async throws {
        let broker = try await site.broker()
        let refused = try site.hub(mqtt: "listen: '127.0.0.1:\(site.port)'")
        #expect(try await refused.exit() == 1)
        #expect(refused.output.contains("127.0.0.1:\(site.port): the port is busy"))

        let first = try site.hub()
        try await first.says("Connected")
        let second = try site.hub()
        #expect(try await second.exit() == 1)
        #expect(second.output.contains("Another hubd is using the data folder"))
        try await first.exit(on: SIGTERM)
        try await broker.exit(on: SIGTERM)
    }
}
