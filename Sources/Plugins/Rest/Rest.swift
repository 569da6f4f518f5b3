import FoundationEssentials
import HTTPClient
import HubCore
import Services
import Templates

/// Sensors that share one answer of a server, for which the hub asks again and again.
public final class Rest: ReplaceablePlugin {
    public static let key = "rest"
    public static let layout = Layout.list(alsoSpelt: "rest_sensors")
    public static let help = Help(
        "A list of addresses that are polled, as Home Assistant writes them, each with `sensor` or `binary_sensor`.")

    private static let mostBytes = 1 << 20

    /// The values are made on the thread that has fetched them, which keeps no hold on them.
    private struct Answer: @unchecked Sendable {
        let variables: [String: Value]
    }

    public static func instances(in root: Config) -> [Config] { root.sections(root.spelling(key, "rest_sensors")) }

    public init(_ config: Config, hub: Context) {
        let world = World(hub: hub)
        let resource = RestResource(config)
        let sensors = [EntityID.Domain.sensor, .binarySensor].flatMap { domain in
            config.sections(domain.word).map { RestSensor(domain, $0, world: world, hub: hub) }
        }
        if sensors.isEmpty {
            config.require("sensor", example: "[{name: Price, value_template: \"{{ value_json.price }}\"}]")
        }
        let isLatin = config.optional("encoding", .word("utf-8", "iso-8859-1", "latin-1")).map { $0 != "utf-8" } == true
        let interval = config.period("scan_interval", atLeast: .seconds(1)) ?? .seconds(30)
        var hasAnswered = false
        let poller = Poller<Answer>(hub: hub, every: interval) {
            guard hub.isLive else { throw Failure("only a live hub fetches it") }
            var request = try resource.request(in: world)
            request.mostAnswerBytes = Self.mostBytes
            return { [request] () throws(Failure) in
                let body = try request.sendForContent().body
                let text =
                    isLatin
                    ? String(String.UnicodeScalarView(body.map(Unicode.Scalar.init)))
                    : String(decoding: body, as: UTF8.self)
                let clean = String(text.trimmingPrefix("\u{FEFF}"))
                var variables = ["value": Value.string(clean)]
                variables["value_json"] = Value(json: Array(clean.utf8))
                return Fetched(Answer(variables: variables))
            }
        } then: { answer in
            // What the first answer says may have been so for a long time.
            if answer != nil, !exchange(&hasAnswered, with: true) { hub.cause.isDoubtful = true }
            for sensor in sensors { sensor.show(answer?.variables) }
        }
        for sensor in sensors { Refreshers.shared(in: hub).add(sensor.entity, poller.poll) }
    }
}
