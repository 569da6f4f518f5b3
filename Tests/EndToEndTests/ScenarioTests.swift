import Foundation
import Testing

/// `hubd test` and `check --automations`. Time zones belong to a whole process, so they are tried here too.
struct ScenarioTests {
    private static let recipes = URL(filePath: #filePath).appending(path: "../../../config/recipes").standardized.path
    private let site: Site

    init() throws { site = try Site() }

    @Test(arguments: try FileManager.default.contentsOfDirectory(atPath: recipes).filter { $0.hasSuffix(".test.yaml") })
    func eachRecipePassesItsScenario(file: String) async throws {
        #expect(try await site.run([Site.hubd, "test", "\(Self.recipes)/\(file)"]).contains("passed"))
    }

    @Test func aFailureShowsExpectedAndActual() async throws {
        let file = try site.write(
            "a.yaml", "start: 2026-03-02 08:00\nsteps:\n  - {after: 1m, expect: {cover.main: open}}")
        let output = try await site.run([Site.hubd, "test", file, "--config", "\(Self.recipes)/house.yaml"], status: 1)
        #expect(output.contains("a.yaml:3: at 2026-03-02 08:01:00, expected cover.main to be open, but it is closed."))
    }

    @Test func aWiredDoorCanBeTestedWithoutItsWires() async throws {
        let steps = """
            [{set: {binary_sensor.reed: off}}, {after: 1m, command: {cover.main: OPEN}}, {after: 1s, set: {binary_sensor.reed: on}},
             {after: 20s, expect: {cover.main: open}, expect_message: {topic: hub/events/door, contains: is opening}}]
            """
        let file = try site.write("a.yaml", "start: 2026-03-02 08:00\nsteps: \(steps)")
        #expect(
            try await site.run([Site.hubd, "test", file, "--config", "\(Self.recipes)/../raspberry-pi.yaml"]).contains(
                "passed"))
    }

    @Test(arguments: [("2026-03-29", "03:00:00 +0200"), ("2026-10-25", "02:30:00 +0200")])
    func aDailyTimeFiresOnceWhenTheClocksChange(day: String, time: String) async throws {
        try site.write(
            "hubd.yaml",
            """
            hub: {time_zone: Europe/Berlin}
            automations:
              triggers: {trigger: time, at: "02:30"}
              actions: {action: logbook.log, data: {message: "fired {{ now().strftime('%T %z') }}"}}
            """)
        let file = try site.write("a.yaml", "start: \(day) 00:00\nsteps: {after: 20h, expect_message: hub/events/note}")
        let lines = try await site.hubd("test", file, "--verbose").split(separator: "\n").filter {
            $0.contains("fired")
        }
        #expect(lines.count == 1 && lines[0].hasSuffix(time))
    }

    /// The times are those of astral, which Home Assistant uses.
    @Test(arguments: [
        (47.1, 8.2, "Europe/Zurich", "2026-03-02", "17:43:03"),
        (-33.9, 151.2, "Australia/Sydney", "2026-12-21", "19:34:48"),
    ])
    func theSunSetsWithinAMinuteOfItsTime(latitude: Double, longitude: Double, zone: String, day: String, time: String)
        async throws
    {
        try site.write(
            "hubd.yaml",
            """
            hub: {time_zone: \(zone)}
            geofence: {home: {latitude: \(latitude), longitude: \(longitude)}}
            automations: {triggers: {trigger: sun, event: sunset, offset: "-00:30"}, actions: {action: mqtt.publish, data: {topic: dusk}}}
            """)
        let steps = "[{at: '\(time)', expect_no_message: dusk}, {after: 1m, expect_message: dusk}]"
        #expect(
            try await site.hubd("test", site.write("a.yaml", "start: \(day) 12:00\nsteps: \(steps)")).contains("passed")
        )
    }

    @Test func aloneAnAutomationsUnknownNamesAreNotes() async throws {
        let rule = "trigger: {platform: state, entity_id: lock.front}\naction: {service: tts.say, data: {message: hi}}"
        let output = try await site.run([Site.hubd, "check", "--automations", site.write("a.yaml", rule)])
        #expect(
            output.contains("a.yaml:1: automations.trigger.entity_id: note:")
                && output.contains("no action \"tts.say\""))
    }
}
