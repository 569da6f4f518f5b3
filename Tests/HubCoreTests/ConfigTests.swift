import BuiltInPlugins
import Foundation
import Testing

@testable import HubCore

@Suite struct ConfigTests {
    private static let door = """
        door_sensor: {reed: {mqtt: {topic: reed}}}
        garage:
          main:
            relay: {mqtt: {topic: relay}}
            closed_sensor: reed
            warning: by_opener

        """

    private func read(_ text: String, _ others: [String: String] = [:]) throws -> Setup {
        let folder = try Scratch(others.merging(["hubd.yaml": text]) { $1 })
        do { return try Setup(path: folder["hubd.yaml"], plugins: builtInPlugins) } catch {
            throw Failure("\(error)".replacing(folder[""], with: ""))
        }
    }

    private func faults(_ text: String, _ others: [String: String] = [:]) -> [String] {
        do { _ = try read(text, others) } catch { return "\(error)".components(separatedBy: "\n") }
        return []
    }

    @Test(arguments: ["hubd.yaml", "raspberry-pi.yaml"]) func anExampleHasNoFaultsAndLacksOnlyANotifier(name: String)
        throws
    {
        let setup = try Setup(path: "\(exampleFolder)/\(name)", plugins: builtInPlugins)
        // An example must start with no secrets, and a notifier's address is one.
        #expect(setup.notes.map(\.key) == ["arrival.mira.arrives_by"])
        #expect(try setup.effective["garage"]["main"]["pulse"] == "300ms")
        #expect(setup.settings.dataFolder == "\(exampleFolder)/data")
    }

    @Test func everyFaultComesInOnePassWithFileLineKeyAndFix() {
        let text = """
            hub: {time_zone: Europe/Berln}
            garage:
              main:
                relay: {mqtt: {topic: a/#}}
                travel: 20
                closed_senser: reed
                warning: {light: ceiling, time: 2s}
                travel: 21s
            geofence:
              home: {latitude: 47.1}
            light: {}
            """
        #expect(
            faults(text) == [
                #"hubd.yaml:1: hub.time_zone: "Europe/Berln" is not a time zone on this machine. "#
                    + "Write one from /usr/share/zoneinfo, such as Europe/Berlin; the package is tzdata.",
                #"hubd.yaml:4: garage.main.relay.mqtt.topic: "a/#" is not a topic. "#
                    + "Write one like porch/lamp, without + or # or a leading $.",
                #"hubd.yaml:5: garage.main.travel: "20" has no unit. Write it like 300ms, 30s, 10m or 2h."#,
                #"hubd.yaml:6: garage.main.closed_senser: unknown key. Write "closed_sensor"."#,
                #"hubd.yaml:7: garage.main.warning.time: "2s" is out of range. Write 5s to 1m."#,
                #"hubd.yaml:7: garage.main.warning.light: "ceiling" is not defined under lights. Define it there. "#
                    + "For any other lamp, write its id, like light.porch.",
                "hubd.yaml:8: garage.main.travel: given twice, first on line 5. Keep one, or join the two.",
                "hubd.yaml:10: geofence.home.longitude: it is missing. Add it, like longitude: 12.5.",
                "hubd.yaml:11: light: this key is Home Assistant's. Add `discovery: {}`, or write an MQTT entity under mqtt_light. A light that warns of a door goes under lights.",
            ])
    }

    @Test func scalarsAreReadAsTheirKeyExpects() throws {
        let text = """
            lights: {no: {mqtt: {topic: 19:00, on: on, off: 007}, off_after: 1.5 h}}
            geofence: {home: {latitude: "47.1", longitude: 8, radius: 300ft}}
            """
        let effective = try read(text).effective
        #expect(effective["lights"]["no"]["mqtt"] == ["topic": "19:00", "on": "on", "off": "007"])
        #expect(effective["lights"]["no"]["off_after"] == "90m")
        #expect(effective["geofence"]["home"]["radius"] == "91.44m")
    }

    @Test func secretsIncludesAndAliasesAreResolvedAndSecretsHidden() throws {
        let setup = try read(
            "hub: !include parts/hub.yaml\nlights: !include parts/lights.yaml\n" + Self.door
                + "    master_pin: 01234\n",
            [
                "secrets.yaml": "lamp: cellar/lamp", "parts/hub.yaml": "data: state",
                "parts/lights.yaml":
                    "a: &a {mqtt: {topic: !secret lamp}, off_after: 1m}\nb: {<<: *a, mqtt: {topic: b}}\n"
                    + "c: {<<: [{off_after: 2m}, *a], mqtt: {topic: c}}",
            ])
        #expect(setup.settings.dataFolder.hasSuffix("/parts/state"))
        #expect(try setup.effective["lights"]["b"]["off_after"] == "1m")
        #expect(try setup.effective["lights"]["c"]["off_after"] == "2m")
        #expect(try setup.effective["lights"]["a"]["mqtt"]["topic"] == "(hidden)")
        #expect(try setup.effective["garage"]["main"]["master_pin"] == "(hidden)")
    }

    @Test(arguments: [
        door + "    master_pin: 9753x", door + "    travel: !secret wait", "mqtt: {url: 'mqtt://me:9753x@host'}",
        "people: {mira: {owntracks: a, key:9753x}}",
    ])
    func noFaultRepeatsASecret(text: String) {
        let found = faults(text, ["secrets.yaml": "wait: 9753x"])
        #expect(found.count == 1)
        #expect(!found.joined().contains("9753"))
    }

    @Test(arguments: [
        ("", "has no settings"),
        ("- a", "needs settings"),
        ("hub:\n  data:\u{A0}x", "hubd.yaml:2: YAML: this line has a no-break space"),
        ("hub:\n\u{A0}\u{A0}data: x", "hubd.yaml:2: YAML: this line has a no-break space"),
        ("```yaml\nhub: {}", "which is Markdown"),
        ("hub:\n\tdata: x", "hubd.yaml:2: YAML: found character that cannot start any token. Indent with spaces"),
        ("hub: {}\n---\nmqtt: {}", "hubd.yaml:3: top level: a second YAML document"),
        ("hub: !include hubd.yaml", "includes itself"),
        ("hub: !include ./hubd.yaml", "includes itself"),
        ("hub: !include gone.yaml", "cannot read gone.yaml"),
        ("hub: !include /dev/zero", "over 4 MiB"),
        ("hub: {data: !secret x}", "cannot read secrets.yaml"),
        ("hub: {data: !env x}", "unknown tag"),
        ("hub: " + String(repeating: "[", count: 5000), "nested over 32 deep"),
        (
            "a0: &a0 x\n" + (1...20).map { "a\($0): &a\($0) [*a\($0 - 1), *a\($0 - 1)]\n" }.joined(),
            "over 200000 values"
        ),
        ("lights: {Porch Light: {simulated: {}}}", "cannot be a name"),
        ("geofence: {latitude: 47.1}", "a name is expected here"),
        (door.replacing("{mqtt: {topic: relay}}", with: "{gpio: {line: 17}}"), "active_low: it is missing"),
        ("lights: {a: {gpio: {line: 17}}, b: {gpio: {line: GPIO17, chip: x}}}", "line 17 already belongs"),
        (door.replacing("mqtt:", with: "ratgdo:"), "reports its own state"),
        ("lights: {a: {}}", "names no device"),
        ("lights: {a: {mqtt: {topic: t, on: x, off: x}}}", "the same as on"),
        ("mqtt: {url: 'mqtt://h', listen: '127.0.0.1:1'}", "Remove url or listen"),
        (door + "    keep_open_while: [binary_sensor.red]", "Write binary_sensor.reed"),
        (door + "    travel: 1e400s", "not a number and a unit"),
        (door + "lights: {a: {mqtt: {topic: relay}}}", "already belongs to lights.a"),
        (door + "beacon: {reed: {uuid: \(UUID()), heard_by: [{theengs: g}]}}", "binary_sensor.reed already belongs"),
        (door.replacing("warning: by_opener", with: "auto_close: 1m"), "without a warning"),
        (door.replacing("closed_sensor: reed", with: "auto_close: 1m"), "blind_auto_close"),
        (door.replacing("closed_sensor", with: "open_sensor"), "Add a closed_sensor"),
        ("garage: {main: {relay: {simulated: {}}}}", "any pulse may close the door"),
        (door + "arrival: {a: {person: [], beacon: b, door: main}}", "Add a geofence named home"),
    ])
    func aFaultIsNamed(text: String, words: String) {
        #expect(faults(text).contains { $0.contains(words) }, "\(faults(text))")
    }

    @Test(arguments: [("false", false), ("yes", true), ("[close, HOLD]", ["close", "hold"])] as [(String, JSON)])
    func trustIsPrintedAsItCouldBeWritten(written: String, printed: JSON) throws {
        #expect(
            try read(Self.door + "    trust_broker: \(written)").effective["garage"]["main"]["trust_broker"] == printed)
    }

    @Test func oneWarningDeviceIsEnoughWithANote() throws {
        let setup = try read(Self.door.replacing("by_opener", with: "{buzzer: {mqtt: {topic: buzzer}}}"))
        #expect(setup.notes.map(\.problem) == ["note: this warning can be heard but not seen"])
    }

    @Test func curlyQuotesGetANoteThatShowsNoSecret() throws {
        let setup = try read(
            "web: {password: !secret word}\nlights:\n  a: {mqtt: {topic: “lamp”}}\n  b: {mqtt: {topic: desk”}}",
            ["secrets.yaml": "word: ‘9753x and more’"])
        #expect(setup.notes.map(\.place.line) == [3, 4, 1])
        #expect(setup.notes.allSatisfy { $0.problem.contains("curly quotes") && !"\($0)".contains("9753") })
    }

    @Test(arguments: ["Mira’s", "the kids’", "the “big” one", "say “hi”", "'“meant”'"])
    func curlyQuotesWithinATextGetNone(name: String) throws {
        #expect(try read("input_boolean: {a: {name: \(name)}}").notes == [])
    }

    @Test(arguments: [
        "health: {interval: “20s”}", "“health”: {}", "hub:\n  data: “a: b”", "hub:\n  data: \"a”\n\n\nhealth: {}",
        "automations: {triggers: [], actions: [], conditions: \"{{ 1 == ‘a’ }}\"}",
    ])
    func aFaultFromCurlyQuotesNamesThem(text: String) {
        #expect(faults(text).contains { $0.contains("Replace the curly quotes") }, "\(faults(text))")
    }

    @Test func aLongListOfFaultsAndALongKeyAreCutShort() {
        let found = faults(
            "? " + String(repeating: "k", count: 9999) + "\n:\n" + String(repeating: "  a: 1\n", count: 300))
        #expect(found.count == 201 && found.last?.hasPrefix("And 100 more.") == true)
        #expect(found.allSatisfy { $0.count < 999 })
    }

    @Test func aFileSavedOnWindowsReadsTheSame() throws {
        let windows = "\u{FEFF}" + Self.door.replacing("\n", with: "\r\n")
        #expect(try read(windows).effective["garage"] == read(Self.door).effective["garage"])
    }
}
