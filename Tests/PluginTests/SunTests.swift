import BuiltInPlugins
import FoundationEssentials
import HubCore
import HubTesting
import Testing

/// The sun far north and far south. The tests set no time zone, since that is one for the whole process. Instead
/// their longitudes put the sun's lowest point before and after midnight.
struct SunTests {
    private static let conditions = [
        "night": "after: sunset, before: sunrise", "day": "after: sunrise, before: sunset",
        "dusk": "after: sunset, after_offset: '-01:00'", "dawn": "before: sunrise, before_offset: '01:00'",
    ]

    private func hub(latitude: Double, longitude: Double = 0, from day: String) throws -> TestHub {
        func rule(_ trigger: String, _ condition: String, topic: String) -> String {
            "  - {triggers: {\(trigger)}, conditions: [\(condition)], actions: {action: mqtt.publish, data: {topic: \(topic)}}}\n"
        }
        let asked = Self.conditions.map { rule("trigger: mqtt, topic: go", "{condition: sun, \($1)}", topic: $0) }
        let events = ["sunrise", "sunset"].map { rule("trigger: sun, event: \($0)", "", topic: $0) }
        let entity = rule("trigger: state, entity_id: sun.sun, to: [above_horizon, below_horizon]", "", topic: "change")
        return try TestHub(
            "geofence: {home: {latitude: \(latitude), longitude: \(longitude)}}\nautomations:\n"
                + (asked + events + [entity]).joined(), plugins: builtInPlugins,
            at: try #require(Date(rfc3339: "\(day)T00:00:00Z")))
    }

    private func conditionsThatHold(in hub: TestHub) -> Set<String> {
        let before = hub.sent.count
        hub.receive("go", "")
        return Set(hub.sent[before...].map(\.topic)).intersection(Self.conditions.keys)
    }

    @Test(arguments: [
        (69.65, "2026-12-15", true), (69.65, "2026-06-15", false), (-78, "2026-06-15", true), (90, "2026-06-15", false),
    ])
    func polarNightIsDarkAndPolarDayIsLight(latitude: Double, day: String, isDark: Bool) throws {
        let hub = try hub(latitude: latitude, from: day)
        for _ in 0..<24 {
            #expect(conditionsThatHold(in: hub) == (isDark ? ["night", "dusk", "dawn"] : ["day"]))
            #expect(hub.state(of: "sun.sun") == (isDark ? "below_horizon" : "above_horizon"))
            hub.advance(by: .seconds(3600))
        }
        #expect(!hub.sent.contains { ["sunrise", "sunset"].contains($0.topic) })
    }

    @Test(arguments: ["2026-05-15", "2026-07-23", "2026-11-25", "2027-01-12"], [-15.0, 15])
    func conditionsTriggersAndEntityAgreeAsThoseBeginAndEnd(day: String, longitude: Double) throws {
        let hub = try hub(latitude: 69.65, longitude: longitude, from: day)
        // The entity is brought up to date just after each full minute.
        hub.advance(by: .milliseconds(10))
        var disagreements: [Duration] = []
        for _ in 0..<(5 * 24 * 6) {
            hub.advance(by: .seconds(600))
            let expected: Set = [hub.state(of: "sun.sun") == "above_horizon" ? "day" : "night"]
            if conditionsThatHold(in: hub).intersection(["day", "night"]) != expected {
                disagreements.append(hub.elapsed)
            }
        }
        #expect(disagreements.isEmpty)
        let events = hub.sent.map(\.topic).filter(["sunrise", "sunset"].contains)
        #expect((1...9).contains(events.count) && zip(events, events.dropFirst()).allSatisfy { $0 != $1 })
        #expect(events.count == hub.sent.count { $0.topic == "change" })
    }
}
