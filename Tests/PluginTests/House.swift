import BuiltInPlugins
import FoundationEssentials
import HubCore
import HubTesting

/// A house to tell stories in. It starts with the door closed and both people at home; times are seconds from then.
final class House {
    static let master = "04726"
    static let tag = "iBeacon:5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4-7-258"
    static let configuration = """
        people:
          mira: {owntracks: owntracks/mira/phone}
          theo: {owntracks: owntracks/theo/phone}
        geofence:
          home: {latitude: 47.1, longitude: 8.2}
        beacon:
          driveway: {uuid: 2f6d0c4e-8b1a-4e57-a3c9-71d05be84f26, heard_by: phones}
          car:
            uuid: 5b1e7a90-3c42-4d8f-9a61-0e2f7c55d3b4
            major: 7
            minor: 258
            heard_by: [{espresense: garage}]
        door_sensor:
          reed: {mqtt: {topic: reed, availability: reed/status}}
          top: {mqtt: {topic: top, availability: top/status}}
          beam: {mqtt: {topic: beam, availability: beam/status}}
        lights:
          ceiling: {mqtt: {topic: light, availability: light/status}, follows: main}
          bench: {mqtt: {topic: bench, availability: bench/status}}
        garage:
          main:
            relay: {mqtt: {topic: relay, availability: relay/status}}
            closed_sensor: reed
            auto_close: 30s
            warning: {light: ceiling, buzzer: {mqtt: {topic: buzzer, availability: buzzer/status}}}
            master_pin: 04726
        arrival:
          mira: {person: mira, beacon: driveway, door: main, arrives_by: anything}
          theo: {person: theo, beacon: car, door: main}
        """
    static let warning = "warning: {light: ceiling, buzzer: {mqtt: {topic: buzzer, availability: buzzer/status}}}"
    static let relay = "{mqtt: {topic: relay, availability: relay/status}}"
    static let reed = "{mqtt: {topic: reed, availability: reed/status}}"
    static let notify = "notify: {family: {webhook: 'http://127.0.0.1:9/'}}\n"

    let hub: TestHub

    /// `door` adds settings to the door, and `edits` replaces text in the configuration.
    init(door: String..., edits: KeyValuePairs<String, String> = [:], reed: String? = "closed") throws {
        hub = try TestHub(Self.configuration(door: door, edits: edits), plugins: builtInPlugins + [Visitor.self])
        if let reed { hub.receive("reed", reed, retained: true) }
        hub.receive("top", "open", retained: true)
        hub.receive("beam", "closed", retained: true)
        for person in ["mira", "theo"] { position(person, metres: 5, retained: true) }
    }

    static func configuration(door: [String] = [], edits: KeyValuePairs<String, String> = [:]) -> String {
        var text = configuration.replacing("  main:\n", with: "  main:\n" + door.map { "    \($0)\n" }.joined())
        for (old, new) in edits {
            precondition(text.contains(old), "the house has no \(old)")
            text.replace(old, with: new)
        }
        return text
    }

    // MARK: What happens

    @discardableResult
    func at(_ seconds: Double) -> House {
        precondition(.seconds(seconds) >= hub.elapsed, "time only moves on")
        hub.advance(by: .seconds(seconds) - hub.elapsed)
        return self
    }

    func send(_ topic: String, _ payload: String) { hub.receive(topic, payload) }

    /// As a scenario's `set` does.
    func pretend(_ entity: String, _ state: String) throws {
        if let refusal = hub.virtual.pretend(state, of: entity) { throw Failure(refusal) }
    }

    @discardableResult
    func command(_ word: String, to door: String = "main") -> JSON {
        pin(#"{"pin":"\#(Self.master)","command":"\#(word)"}"#, to: door)
    }

    @discardableResult
    func pin(_ message: String, to door: String = "main") -> JSON { ask("hub-pin/\(door)", message) }

    /// The reply to a message from the broker.
    @discardableResult
    func ask(_ topic: String, _ payload: String) -> JSON {
        let before = hub.sent.count
        hub.receive(topic, payload)
        let reply = hub.sent[before...].first { $0.topic.hasSuffix("/reply") }
        return reply.flatMap { try? JSON(parsing: Array($0.payload.utf8)) } ?? .null
    }

    /// Runs a command of the command line, and returns its answer in JSON.
    @discardableResult
    func hubd(_ words: String..., typing secret: String? = nil) throws -> JSON { try hubd(words, typing: secret) }

    func hubd(_ words: [String], typing secret: String? = nil) throws -> JSON {
        let commands = Subcommand.all(for: builtInPlugins, besides: [])
        guard
            let command = commands.filter({ words.starts(with: $0.words) }).max(by: { $0.words.count < $1.words.count })
        else {
            return .null
        }
        var arguments = try Arguments(
            Array(words.dropFirst(command.words.count)) + (words[0] == "states" ? ["--json"] : []), for: command)
        arguments.secret = secret
        arguments.user = "pi"
        return hub.virtual.control(arguments)?.json ?? .null
    }

    /// The hub opens the door at 100. It is open at 115, warns from 145, and pulses at 150.
    func openAt100() {
        at(100).command("OPEN")
        at(101).send("reed", "open")
    }

    func restart(at seconds: Double, reed: String?, configuration: String? = nil) throws {
        hub.cutPower()
        try at(seconds).hub.start(configuration: configuration)
        if let reed { hub.receive("reed", reed, retained: true) }
    }

    func position(
        _ person: String, metres: Double, age: Double = 0, retained: Bool = false, _ more: [String: JSON] = [:]
    ) {
        let fix: [String: JSON] = [
            "_type": "location", "lat": .number(47.1 + metres / 111_195), "lon": .number(8.2), "acc": 10,
            "tst": time(age),
        ]
        hub.receive("owntracks/\(person)/phone", JSON.object(fix.merging(more) { $1 }).text, retained: retained)
    }

    /// As on iOS, `tst` belongs to the last fix and `created_at` to the event.
    func transition(
        _ person: String, _ event: JSON, _ region: JSON, kind: JSON, age: Double = 0, retained: Bool = false
    ) {
        let message: JSON = [
            "_type": "transition", "event": event, "desc": region, "t": kind, "tst": time(age + 240),
            "created_at": time(age),
        ]
        hub.receive("owntracks/\(person)/phone/event", message.text, retained: retained)
    }

    func fence(_ person: String, _ event: JSON, age: Double = 0) {
        transition(person, event, "Home", kind: "c", age: age)
    }

    func beacon(_ event: JSON, age: Double = 0) { transition("mira", event, "driveway", kind: "b", age: age) }

    /// The gateway hears the car every five seconds.
    func tag(from start: Double, to end: Double? = nil, id: String = House.tag) {
        for time in stride(from: start, through: end ?? start, by: 5) {
            at(time).send("espresense/devices/\(id)/garage", #"{"id":"\#(id)","rssi":-71.25,"distance":2.84}"#)
        }
    }

    func drivesOff(_ person: String) { position(person, metres: 3000) }

    func time(_ age: Double) -> JSON { .number(hub.now.timeIntervalSince1970.rounded(.down) - age) }

    // MARK: What followed

    var pulses: [Double] { times("relay", "ON") }
    var door: String? { hub.state(of: "cover.main") }
    var problems: [String] { hub.events("door_problem").compactMap { $0["problem"].string } }
    var notices: [String] { hub.sent.filter { $0.topic == "hub/notify/family/sent" }.map(\.payload) }
    var lastDecision: String { hub.events("arrival").last?["reason"].string ?? "" }

    func attribute(_ name: String) -> JSON? { hub.attributes(of: "cover.main")[name] }
    func isReady(_ rule: String) -> Bool { hub.state(of: "binary_sensor.\(rule)_ready") == "on" }
    func last(_ topic: String) -> String? { hub.sent.last { $0.topic == topic }?.payload }

    func times(_ topic: String, _ payload: String? = nil) -> [Double] {
        hub.sent.filter { $0.topic == topic && $0.payload == payload ?? $0.payload }
            .map { ($0.time.seconds * 1000).rounded() / 1000 }
    }
}
