import BuiltInPlugins
import HubCore
import HubTesting
import Templates
import Testing

/// The plan leaves out work. These tests hold it to what the general way gives.
@Suite struct TopicPlanTests {
    private static let values = [
        "1", "2", "2.0", "2.50", "-0", "0.00001", "1e2", "007", "true", "false", "null", #""ON""#, #""OFF""#,
        #"" ON""#, #""\u004fN""#, #""""#, "[1]", #"{"a":1}"#, "12345678901234567890", "1.", "tru",
    ]

    /// Each announcement with its templates, in which `@` marks the start.
    private static let announcements = [
        ("sensor/a", #""stat_t":"d","val_tpl":"@{{ value_json.a }}","unit_of_meas":"W""#),
        ("sensor/b", #""stat_t":"d","val_tpl":"@{{ value_json['b'] }}""#),
        ("sensor/c", #""stat_t":"d","val_tpl":"@{{ value_json.a | float(0) * 2 }}""#),
        ("sensor/d", #""stat_t":"d","val_tpl":"@{{ value_json.a }}","exp_aft":5"#),
        ("sensor/e", #""stat_t":"d","val_tpl":"@{{ value_json.a }} {{ now().second }}""#),
        ("sensor/f", #""stat_t":"d","val_tpl":"@{{ value_json.a }}{{ this.state[:3] }}""#),
        ("sensor/g", #""stat_t":"+/d","val_tpl":"@{{ value_json.b }}","avty_t":"up""#),
        ("binary_sensor/h", #""stat_t":"d","val_tpl":"@{{ value_json.c }}","off_dly":3"#),
        ("binary_sensor/i", #""stat_t":"d","val_tpl":"@{{ value_json.c }}""#),
        ("switch/j", #""stat_t":"d","cmd_t":"j","val_tpl":"@{{ value_json.c }}","opt":true"#),
        ("text/k", #""stat_t":"d","cmd_t":"k","val_tpl":"@{{ value_json.b.x.y }}""#),
        (
            "climate/l",
            #""temp_stat_t":"d","temp_stat_tpl":"@{{ value_json.a }}","temp_cmd_t":"l","opt":true,"curr_temp_t":"d","curr_temp_tpl":"@{{ value_json.b }}""#
        ),
    ]

    /// What the hub sends in a random story. A template that names `value` is always rendered.
    private func story(seed: UInt64, templateStart: String) throws -> [TestHub.Sent] {
        var chance = SeededGenerator(seed: seed)
        let hub = try TestHub("discovery: {}", plugins: builtInPlugins)
        func announce(_ entity: (path: String, members: String), edition: Int) {
            let members = entity.members.replacing("@", with: templateStart)
            hub.receive(
                "homeassistant/\(entity.path)/config",
                #"{"name":"\#(entity.path.suffix(1))","e":\#(edition),\#(members)}"#)
        }
        for entity in Self.announcements { announce(entity, edition: 0) }
        var report = ["a": "1", "b": "2", "c": #""ON""#]
        for step in 1...150 {
            switch Int.random(in: 0..<14, using: &chance) {
            case 0: hub.advance(by: .seconds(Int.random(in: 1...6, using: &chance)))
            case 1: hub.receive("hub/switch/j/set", "TOGGLE")
            case 2: hub.receive("hub/climate/l/set", "21")
            case 3: hub.receive("up", Bool.random(using: &chance) ? "online" : "offline")
            case 4: Self.announcements.randomElement(using: &chance).map { announce($0, edition: step) }
            case 5:
                Self.announcements.randomElement(using: &chance).map { hub.receive("homeassistant/\($0.0)/config", "") }
            case 6, 7:
                let key = ["a", "b", "c"][Int.random(in: 0..<3, using: &chance)]
                report[key] = (Self.values + [nil]).randomElement(using: &chance) ?? nil
            default:
                let members = report.sorted(by: \.key).shuffled(using: &chance).map { #""\#($0)": \#($1)"# }
                hub.receive(
                    ["d", "d", "x/d", "y/d"][Int.random(in: 0..<4, using: &chance)],
                    "{\(members.joined(separator: ","))}")
            }
        }
        return hub.sent
    }

    @Test(arguments: UInt64(1)...30)
    func skippingWhatIsRepeatedChangesNothing(seed: UInt64) throws {
        let planned = try story(seed: seed, templateStart: "")
        #expect(planned.count > 50)
        #expect(try planned == story(seed: seed, templateStart: "{% set all = value %}"))
    }

    @Test func aMemberIsPrintedAsItsTemplateWouldPrintIt() {
        var chance = SeededGenerator(seed: 1)
        var shortCuts = 0
        for _ in 0..<20000 {
            let json = (0..<Int.random(in: 1...18, using: &chance)).map { _ in
                Array("0000123456789..-e".utf8).randomElement(using: &chance) ?? 0
            }
            guard let value = Value(json: json), let printed = PayloadMember.printed(json[...]) else { continue }
            shortCuts += 1
            #expect(printed == value.text)
        }
        #expect(shortCuts > 2000)
    }

    @Test(arguments: [
        ("{{ value_json.a }}", "a only"), (#" {{value_json["a b"]}} "#, "a b only"), ("{{ value_json.a.b }}", "a"),
        ("{{ 'x' if value_json.a else value_json['a'] }}", "a"), ("{{ value_json.a }}x", "a"),
        ("{{ value_json.a + value_json.b }}", nil), ("{{ value_json.get('a') }}", nil), ("{{ value_json[x] }}", nil),
        ("{{ value_json.a or value }}", nil), ("{{ value_json }}", nil), ("{{ value_json.a ~ name }}", nil),
    ])
    func aTemplateKnowsItsOnlyMember(source: String, member: String?) throws {
        #expect(try Template(source).payloadMember.map { $0.name + ($0.isOnlyPrinted ? " only" : "") } == member)
    }

    @Test func theScanTakesOnlyWhatTheParserTakesAndFindsTheSameMembers() throws {
        var chance = SeededGenerator(seed: 2)
        let whole = Array(#"{"a": -1.5,"b":"x\"y", "c" :[1,{"d":null}],"a":true,"e":1e3,"f":"g"} "#.utf8)
        var taken = 0
        for _ in 0..<5000 {
            var bytes = whole
            for _ in 0..<Int.random(in: 0...2, using: &chance) {
                bytes[Int.random(in: bytes.indices, using: &chance)] = whole.randomElement(using: &chance) ?? 0
            }
            var places: [(key: Range<Int>, value: Range<Int>)] = []
            guard JSONReader.scanObject(bytes, { places.append(($0, $1)) }) else { continue }
            taken += 1
            let members = try places.map {
                (String(decoding: bytes[$0], as: UTF8.self), try JSON(parsing: Array(bytes[$1])))
            }
            #expect(try JSON(parsing: bytes) == .object(Dictionary(members) { $1 }))
        }
        #expect(taken > 1000)
    }
}
