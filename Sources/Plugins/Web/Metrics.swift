import HubCore

/// The hub's health and the entities' readings, in Prometheus's text format.
struct Metrics {
    let hub: Context

    private static let attributes = [
        "current_temperature", "temperature", "current_humidity", "humidity", "brightness", "current_position",
        "percentage",
    ]

    /// The health is for those who have the whole house.
    func write(for rights: Rights, then finish: @escaping ([UInt8]) -> Void) {
        var states = Array((rights.hasWholeHouse ? health : "").utf8)
        states.append(text: "# HELP hubd_entity A number, or 0 at rest and 1 otherwise.\n# TYPE hubd_entity gauge\n")
        var attributes = Array(
            "# HELP hubd_attribute A further number of an entity.\n# TYPE hubd_attribute gauge\n".utf8)
        hub.longWork.forEach(of: hub.entities.all, about: "the metrics") { entity in
            guard entity.isPresent, rights.maySee(entity), !entity.isSecret, entity.snapshot.isKnown else { return }
            if let value = Self.value(of: entity) {
                Self.add(value, to: &states, as: "hubd_entity", of: entity, with: ("unit", entity.unit))
            }
            guard entity.id.domain != .sensor, entity.id.domain != .binarySensor else { return }
            for name in Self.attributes {
                guard let value = entity.attributes[name]?.number else { continue }
                Self.add(value, to: &attributes, as: "hubd_attribute", of: entity, with: ("attribute", name))
            }
        } then: {
            finish(exchange(&states, with: []) + attributes)
        }
    }

    private static func add(
        _ value: Double, to bytes: inout [UInt8], as metric: String, of entity: Entity, with label: (String, String?)
    ) {
        bytes.append(text: "\(metric){entity=\"\(entity.id)\"")
        let labels = [
            ("name", entity.label), ("room", entity.area), ("device", entity.device?.label), label,
            ("class", entity.deviceClass),
        ]
        for case (let key, let text?) in labels {
            // Without its control characters, a text is quoted for Prometheus as it is for JSON.
            for part in [",", key, "="] { bytes.append(text: part) }
            JSON.string(text.printable).write(to: &bytes)
        }
        bytes.append(text: "} ")
        JSON.number(value).write(to: &bytes)
        bytes.append(text: "\n")
    }

    private static func value(of entity: Entity) -> Double? {
        if let number = entity.reading ?? ["on": 1, "off": 0, "home": 1, "not_home": 0][entity.state] { return number }
        if entity.id.domain == .person { return 0 }
        let rest = entity.domain.restStates
        return rest.isEmpty || !entity.domain.states.contains(entity.state) ? nil : rest.contains(entity.state) ? 0 : 1
    }

    private var health: String {
        let vitals = hub.status.vitals
        let plugins = vitals.plugins.map { ("{plugin=\"\($0)\"}", vitals.isWorking(plugin: $0) ? 1 : 0 as JSON) }
        let all: [(name: String, help: String, samples: [(labels: String, value: JSON)])] = [
            (
                "uptime_seconds", "Time since the hub started.",
                [("", JSON(Int((hub.now.uptime - vitals.started).seconds)))]
            ),
            ("broker_connected", "Whether the broker is connected.", [("", hub.isBrokerConnected ? 1 : 0)]),
            ("plugin_working", "Whether the plugin started, and its wired devices and servers work.", plugins),
            ("problems", "Things that do not work, the disk among them.", [("", JSON(vitals.sentences.count))]),
            ("messages_received_total", "Messages from the broker.", [("", JSON(vitals.received))]),
            ("messages_sent_total", "Messages to the broker.", [("", JSON(vitals.sent))]),
            (
                "messages_dropped_total", "Messages that were malformed, too large or part of a loop.",
                [("", JSON(vitals.dropped))]
            ),
            (
                "longest_turn_seconds", "The longest that one piece of work has held up all others.",
                [("", .number(vitals.longestTurn?.length.seconds ?? 0))]
            ),
        ]
        return all.map { name, help, samples in
            "# HELP hubd_\(name) \(help)\n# TYPE hubd_\(name) \(name.hasSuffix("_total") ? "counter" : "gauge")\n"
                + samples.map { "hubd_\(name)\($0) \($1.text)\n" }.joined()
        }.joined()
    }
}
