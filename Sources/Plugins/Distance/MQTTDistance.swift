import Drivers
import HubCore

/// A distance that a device behind the broker reports.
enum MQTTDistance {
    private static let units = ["m": 1, "cm": 0.01, "mm": 0.001, "in": 0.0254]

    static func listen(_ config: Config, hub: Context, tell: @escaping (Result<Double?, Failure>) -> Void) {
        let topic = config.value("topic", .topic)
        let path = config.optional("member", .line)?.split(separator: ".").map(String.init)
        let scale = units[config.value("unit", .word(units.keys.sorted()))] ?? 1
        let patience = config.value("expire_after", .duration(from: .seconds(5)), default: .seconds(660))
        let availability = Availability(topics: [config.optional("availability", .topic)].compactMap(\.self), hub: hub)
        let silence = hub.timer()
        availability.onChange = { [unowned availability] in
            if !availability.isOnline { tell(.failure(Failure("it is offline"))) }
        }
        func expectMore() {
            silence.start(after: patience) {
                tell(.failure(Failure("nothing has come on \(topic) for \(patience.spoken)")))
            }
        }
        hub.onStart(expectMore)
        hub.claims.claim(topic: topic)
        hub.broker.subscribe(topic) { message in
            // A stored reading can be of any age.
            guard !message.isRetained, !message.payload.isEmpty else { return }
            availability.noteSignOfLife()
            expectMore()
            // With no echo ESPHome sends a word, and Tasmota leaves the member out.
            let value = try path?.reduce(message.json()) { $0[$1] } ?? .string(message.text.trimmed)
            if value.string?.hasPrefix("{") == true { throw Failure("it is JSON, so name its member") }
            tell(.success(value.number.map { $0 * scale }))
        } ifUnreadable: { _ in
            tell(.success(nil))
        }
    }
}
