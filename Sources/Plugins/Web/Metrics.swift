import HubCore

/// The hub's health and the entities' readings, in Prometheus's text format.
struct Metrics {
    let hub: Context

    /// The health is for those who have the whole house.
    func write(for rights: Rights, then finish: @escaping ([UInt8]) -> Void) {
        var bytes = Array((rights.hasWholeHouse ? health : "").utf8)
        bytes.append(text: "# HELP hubd_entity A number, or 0 at rest and 1 otherwise.\n# TYPE hubd_entity gauge\n")
        hub.longWork.forEach(of: hub.entities.all, about: "the metrics") { entity in
            guard entity.isPresent, rights.maySee(entity), let value = Self.value(of: entity) else { return }
            bytes.append(text: "hubd_entity{entity=\"\(entity.id)\"")
            let labels = [
                ("name", entity.label), ("room", entity.area), ("device", entity.device?.label), ("unit", entity.unit),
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
        } then: {
            finish(exchange(&bytes, with: []))
        }
    }

    /// An entity that is unknown or unavailable has no sample, which leaves a gap in its plot.
    private static func value(of entity: Entity) -> Double? {
        guard !entity.isSecret, entity.snapshot.isKnown else { return nil }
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
