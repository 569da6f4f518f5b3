import Foundation
import HubCore
import Testing

@Suite struct KeysTests {
    private let site: Site

    init() throws { site = try Site() }

    private func start(house: String = Site.house) async throws -> Child {
        let hub = try site.hub(mqtt: "trust_local_clients: true, listen: '127.0.0.1:\(site.port)'", house: house)
        try await hub.says("Connected")
        try await site.publish("garage/reed", "closed", "-r")
        return hub
    }

    @Test func anAcknowledgedPinSurvivesAKillAndIsWrittenNowhere() async throws {
        let first = try await start()
        let dashboard = try await site.listener("hub/#")
        try await site.hubd("pin", "add", "Anna", "--ask", input: "582039714\n")
        try await site.publish("hub-pin/main", "\(Site.pin)A739104628")
        try await dashboard.says(#""slot":2"#)
        try await first.exit(on: SIGKILL)
        #expect(try await site.hubd("status", status: 1).hasPrefix("No hub is running"))

        let second = try await start()
        try await site.publish("hub-pin/main", "739104628O=1")
        try await second.says("is opening: slot 2's PIN came through the broker")
        let journal = try await site.hubd("log", "--csv")
        #expect(journal.contains(",door,cover.main,open,slot 2,broker,"))
        #expect(try await site.hubd("pin", "list").contains("582039714"))

        let data = "\(site.folder)/data"
        let files = try FileManager.default.contentsOfDirectory(atPath: data).compactMap {
            FileManager.default.contents(atPath: "\(data)/\($0)")
        }
        let texts =
            files.map { String(decoding: $0, as: UTF8.self) } + [
                first.output, second.output, dashboard.output, journal,
            ]
        for pin in ["582039714", "739104628", "\(Site.pin)A", "\(Site.pin)\""] {
            #expect(!texts.contains { $0.contains(pin) })
        }
        for name in ["hubd.key", "control.sock"] {
            #expect(
                try FileManager.default.attributesOfItem(atPath: "\(data)/\(name)")[.posixPermissions] as? Int == 0o600)
        }
    }

    @Test func withoutItsKeyFileTheHubSaysSoAndKeepsThePins() async throws {
        var hub = try await start()
        try await site.hubd("pin", "add", "Anna", "--ask", input: "582039714")
        try await hub.exit(on: SIGTERM)
        try FileManager.default.moveItem(atPath: "\(site.folder)/data/hubd.key", toPath: "\(site.folder)/moved.key")
        hub = try await start()
        try await hub.says("Only master PINs work")
        #expect(try await site.hubd("pin", "list").contains("unreadable"))
        #expect(try await site.hubd("pin", "add", "Ben", status: 1).contains("Restore it"))
        try await hub.exit(on: SIGTERM)
        hub = try await start(house: "hub: {key_file: moved.key}\n" + Site.house)
        #expect(try await site.hubd("pin", "list").contains("582039714"))
        try await hub.exit(on: SIGTERM)
    }

    @Test func aSealedCommandOpensAndItsRecordingDoesNot() async throws {
        let hub = try await start()
        let follower = try Child([
            Site.hubd, "log", "--follow", "--type", "door", "--config", "\(site.folder)/hubd.yaml",
        ])
        let wire = try await site.listener()
        let client = try site.write("van.yaml", await site.hubd("key", "add", "van"))
        try await site.run([Site.hubd, "send", "main", "open", "--client", client], status: 1, input: "11111")
        #expect(
            try await site.run([Site.hubd, "send", "main", "open", "--client", client], input: Site.pin) == "Done.\n")
        try await follower.says("the master PIN came sealed by van")
        try await wire.says("hub-pin/main {", times: 2)
        let recorded = try #require(wire.lines.last { $0.hasPrefix("hub-pin/main") }?.split(separator: " ").last)
        try await site.publish("hub-pin/main", String(recorded))
        try await wire.says(#""error":"replayed""#)
        try await hub.exit(on: SIGTERM)
        #expect(try await follower.exit() == 1)
    }

    @Test(arguments: [true, false]) func theDoctorNamesWhatIsWrongAndSendsNothing(isHubRunning: Bool) async throws {
        let broker = try await site.broker()
        try await site.publish("relay/status", "offline", "-r")
        try await site.publish("garage/reed", "closed", "-r")
        let hub = try site.hub(
            house: Site.house.replacing("garage/relay}", with: "garage/relay, availability: relay/status}"))
        try await hub.says("Door main is closed.")
        if !isHubRunning { try await hub.exit(on: SIGTERM) }
        let wire = try await site.listener("garage/relay")
        let findings = try await site.hubd("doctor", status: 1)
        #expect(findings.contains("relay/status says offline") && findings.contains("It reads closed."))
        try await site.publish("garage/relay", "marker")
        try await wire.says("garage/relay marker")
        #expect(!wire.output.contains("garage/relay ON"))
        try await broker.exit(on: SIGTERM)
    }

    @Test func guestsTimesAreInTheHubsTimeZone() async throws {
        let hub = try await start(house: "hub: {time_zone: Europe/Berlin}\n" + Site.house)
        let answer = try await site.hubd(
            "pin", "add", "Anna", "--from", "2099-01-01 08:00", "--until", "2099-07-01", "--json")
        #expect(
            answer.contains(#""from":"2099-01-01T07:00:00.000Z""#)
                && answer.contains(#""until":"2099-07-01T22:00:00.000Z""#))
        #expect(try await site.hubd("door", "open", "shed", "--json", status: 1).contains(#""ok":false"#))
        try await hub.exit(on: SIGTERM)
    }
}
