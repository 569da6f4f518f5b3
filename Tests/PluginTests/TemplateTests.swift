import BuiltInPlugins
import HubCore
import HubTesting
import Templates
import Testing

/// What templates give is compared with Home Assistant in Tests/Comparison. These are hubd's own limits.
struct TemplateTests {
    private func render(_ template: String, payload: String = "go") throws -> String {
        let hub = try TestHub(
            """
            automations:
              triggers: {trigger: mqtt, topic: in}
              actions: {action: mqtt.publish, data: {topic: out, payload: \(JSON.string(template).text)}}
            """, plugins: builtInPlugins)
        hub.receive("in", payload)
        return hub.sent.last { $0.topic == "out" }?.payload ?? hub.log.last ?? ""
    }

    @Test(arguments: [
        ("{{ closest('garage') }}", "the function closest is not supported"),
        ("{{ 1 | pprint }}", "the filter pprint is not supported"),
        ("{{ [1] | map('wordwrap') }}", "the filter wordwrap is not supported"),
        ("{{ [1] | selectattr('a', 'callable') }}", "the test callable is not supported"),
        ("{{ 'a'.zfill(2) }}", "the method zfill is not supported"),
        ("{% call a() %}{% endcall %}", "the statement call is not supported"),
        ("{{ trigger.to_state.last_reported }}", "the attribute last_reported is not supported"),
        ("{{ 1 | to_json(pretty_print=true) }}", "the argument pretty_print of the filter to_json is not supported"),
        ("{{ 'a' | regex_match('(') }}", "the pattern ( is malformed"),
        ("{{ states(‘light.a’) }}", "a curly quote stands where a straight one is needed"),
        ("{{ states('light.a’) }}", "a curly quote stands where a straight one is needed"),
        ("{{ " + String(repeating: "a", count: 256) + " }}", "a name is over 255 characters"),
        ("{% if 1 %}", "{% endif %} is missing"),
        ("{{ " + String(repeating: "(", count: 40) + "1 }}", "it is nested over 32 deep"),
        ("{{ " + String(repeating: "-", count: 40) + "1 }}", "it is nested over 32 deep"),
        ("{{ 1" + String(repeating: "+1", count: 300) + " }}", "it has over 200 operations in a row"),
    ])
    func whatIsOutsideTheSubsetIsNamed(source: String, problem: String) {
        #expect(throws: Failure(problem)) { try Template(source) }
    }

    @Test(arguments: [
        ("{% for a in range(999) %}{% for b in range(999) %}{% endfor %}{% endfor %}", "over 100000 steps"),
        ("{{ range(10 ** 15) | length }}", "over 100000 steps"),
        ("{{ 'a' * 10 ** 12 }}", "over 64 KiB"),
        ("{{ ('a' * 60000) | replace('a', 'b' * 60000) }}", "over 64 KiB"),
        ("{% for a in range(999) %}{{ 'a' * 99 }}{% endfor %}", "over 64 KiB"),
        ("{% set n = namespace(a=[]) %}{% for i in range(99) %}{% set n.a = [n.a, n.a] %}{% endfor %}", "steps"),
        ("{% set n = namespace(a=[]) %}{% for i in range(99) %}{% set n.a = [n.a] %}{% endfor %}", "over 32 deep"),
        ("{{ ('a' * 50 ~ 'b') | regex_match('(a+)+$') }}", "takes too long"),
        ("{{ ('{:' ~ ',' * 30000 ~ '}').format(1) }}", "too long"), ("{{ 2 ** 64 }}", "too large"),
        ("{{ (-9223372036854775807 - 1) // -1 }}", "too large"),
        ("{{ now() + timedelta(days=9999999) }}", "out of range"), ("{{ '%n' % 1 }}", "not supported"),
    ])
    func aRunawayIsStopped(source: String, problem: String) throws { #expect(try render(source).contains(problem)) }

    @Test(arguments: [
        ("{{ ('a' * 8000) | regex_search('[ab]*[cd]') }}", "takes too long"),
        ("{{ ('a' * 8000) | regex_findall('(?=(.*))' * 100) }}", "steps"),
        ("{{ (('a' * 3999 ~ 'c') * 2) | regex_search('[ab]{4000}') }}", "takes too long"),
        ("{{ 'a' | regex_search('[ -\\U0010FFFF]' * 99, true) }}", "takes too long"),
        ("{{ ('a' * 999) | regex_replace('()', '\\\\1' * 30000) }}", "steps"),
        ("{{ ('{0:.0}' * 9000).format('a' * 60000) }}", "over 64 KiB"),
        ("{{ range(9000) | map(attribute='a' * 60000) | list }}", "steps"),
        ("{% set a = 'a' * 60000 %}{% for i in range(999) %}{% set b = {}[a] %}{% endfor %}", "steps"),
        ("{{ ('é' * 30000) | slugify }}", "steps"),
        ("{{ strptime('1772438400000000', '%s') }}", "does not fit the format"),
    ])
    func workThatGivesASmallResultIsCountedToo(source: String, problem: String) throws {
        #expect(try render(source).contains(problem))
    }

    @Test(arguments: [
        ("{{ ('a' * 30000 ~ 'b') in 'a' * 64000 }}", "False"),
        ("{{ ('ab ' * 2700 ~ 'x=12') | regex_findall('\\\\w+=(\\\\d+)') }}", "['12']"),
        ("{{ ('ab' * 4000) | regex_search('a') }} {{ 'abba' | regex_findall('(.)\\\\1') }}", "True ['b']"),
        ("{{ {'a': 1, 2: [3]} == {2: [3.0], 'a': 1} }} {{ {'1': 1} == {1: 1} }}", "True False"),
        (
            "{% set n = namespace(a='nan' | float) %}{% for i in range(30) %}{% set n.a = [n.a] %}{% endfor %}{{ n.a < n.a }}",
            "False"
        ),
    ])
    func largeWorkWithinTheLimitsGivesItsAnswer(source: String, answer: String) throws {
        #expect(try render(source) == answer)
    }

    @Test func aPayloadStaysText() throws {
        #expect(try render("{{ trigger.payload }}", payload: "{{ 1 + 1 }} %s") == "{{ 1 + 1 }} %s")
        #expect(
            try render("{{ trigger.payload_json }}", payload: #"{"b":21.0,"a":"\ud83d\ude00\/"}"#)
                == "{'b': 21.0, 'a': '😀/'}")
    }

    @Test func noJumbleOfPiecesCrashes() throws {
        let values = [
            "0", "-1", "9223372036854775807", "1e308", "'nan'|float", "'é'", "''", "[]", "[1,'a']", "{}", "none", "x",
            "now()", "timedelta(9)", "states",
        ]
        let filters = [
            "round", "int", "truncate", "timestamp_custom", "as_datetime", "format", "replace", "join", "sum", "sort",
            "regex_findall_index", "strptime", "today_at", "timedelta", "min",
        ]
        var random = SeededGenerator(seed: 5)
        func one(_ choices: [String]) -> String { choices.randomElement(using: &random) ?? "" }
        let sources = (0..<600).map { _ in
            let (a, b) = ("(\(one(values)))", "(\(one(values)))")
            return one([
                "\(a) \(one(["+", "-", "*", "/", "//", "%", "**", "<", "in"])) \(b)", "\(a)|\(one(filters))(\(b))",
                "\(a)[\(b):\(b):\(b)]", "\(a)[\(b)]",
            ])
        }
        let steps = sources.map {
            "{action: mqtt.publish, continue_on_error: true, data: {topic: out, payload: \"{{ \($0) }}\"}}"
        }
        let usable = zip(sources, steps).filter { (try? Template("{{ \($0.0) }}")) != nil }.map(\.1)
        let hub = try TestHub(
            "automations: {triggers: {trigger: mqtt, topic: in}, actions: [\(usable.joined(separator: ",")), {action: mqtt.publish, data: {topic: end}}]}",
            plugins: builtInPlugins)
        hub.receive("in", "go")
        #expect(usable.count > 400 && hub.sent.last?.topic == "end")
    }
}
