import HubCore

/// The hub's health in Prometheus's text format.
func metrics(of hub: Context) -> String {
    let vitals = hub.status.vitals
    let plugins = vitals.plugins.map { ("{plugin=\"\($0)\"}", vitals.isWorking(plugin: $0) ? 1 : 0 as JSON) }
    let all: [(name: String, help: String, samples: [(labels: String, value: JSON)])] = [
        ("uptime_seconds", "Time since the hub started.", [("", JSON(Int((hub.now.uptime - vitals.started).seconds)))]),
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
