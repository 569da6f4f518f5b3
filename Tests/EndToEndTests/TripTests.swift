import Foundation
import Testing

@Suite struct TripTests {
    @Test func theWholeTripSurvivesAKillAndABrokerRestart() async throws {
        let site = try Site()
        var broker = try await site.broker()
        let before = try await site.listener()
        try await site.publish("garage/reed", "closed", "-r")
        var hub = try site.hub()
        try await before.says("hub/cover/main/state closed")

        // OwnTracks retains its live positions. These are dated back, as from a phone that had no signal.
        let now = Int(Date().timeIntervalSince1970)
        for (latitude, age) in [(47.1, 900), (47.2, 600)] {
            let fix = #"{"_type":"location","lat":\#(latitude),"lon":8.2,"acc":9,"tst":\#(now - age)}"#
            try await site.publish("owntracks/mira/phone", fix, "-r")
        }
        try await before.says("hub/binary_sensor/mira_ready/state on")
        let enter = #"{"_type":"transition","event":"enter","desc":"driveway","t":"b","tst":\#(now)}"#
        try await site.publish("owntracks/mira/phone/event", enter)
        try await before.says("garage/relay ON")
        try await site.publish("garage/reed", "open", "-r")
        try await before.says("garage/light ON")
        try await before.says("hub/cover/main/state open", times: 2)

        try await hub.exit(on: SIGKILL)
        try await before.says("hub/status offline")
        hub = try site.hub()
        try await before.says("hub/status online", times: 2)
        try await broker.exit(on: SIGKILL)
        try await before.exit(on: SIGKILL)
        try await hub.says("Lost the broker")
        broker = try await site.broker()
        let after = try await site.listener()
        // Only the sensor's own word counts now, and a hub that came later would get the broker's copy of it.
        try await after.says("hub/status online")
        try await site.publish("garage/reed", "open", "-r")
        try await site.publish("owntracks/mira/phone/event", enter)

        try await after.says("garage/relay ON")
        try await site.publish("garage/reed", "closed", "-r")
        try await after.says("hub/cover/main/state closed")
        #expect(try await hub.exit(on: SIGTERM) == 0)
        try await after.says("hub/status offline")

        let switched = after.lines.filter { $0.hasPrefix("garage/") && $0.contains(" ON") }.map {
            $0.split(separator: " ")[0]
        }
        #expect(before.lines.count { $0 == "garage/relay ON" } == 1)
        #expect(switched.count { $0 == "garage/relay" } == 1)
        #expect(
            switched.drop { $0 != "garage/buzzer" }.prefix { $0 != "garage/relay" }.count { $0 == "garage/light" } >= 4)
        #expect(after.lines.last { $0.hasPrefix("garage/relay") }?.contains("OFF") == true)
    }

    @Test func theDemoTellsTheTrip() async throws {
        let story = try await Site().run([Site.hubd, "demo", "--once"])
        for part in [
            "mosquitto_sub -p", "is opening: mira came home", "ceiling is on", "warns for 5 s", "main is closing",
        ] {
            #expect(story.ranges(of: part).count == 1, "\(part) in \(story)")
        }
    }
}
