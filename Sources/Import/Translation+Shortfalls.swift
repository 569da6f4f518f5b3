import HubCore

// This file finds what passes every check, and yet relied on something that stays behind in Home Assistant.
extension Translation {
    /// The events of Home Assistant's that the hub fires too.
    private static let sharedEvents: Set = [
        "state_changed", "call_service", "tag_scanned", "automation_triggered", "script_started",
        "mobile_app_notification_action",
    ]
    /// The platforms of `notify` that do something else than reach a person's phone.
    private static let otherNotifiers = [
        "alexa_media", "command_line", "file", "google_assistant_sdk", "kodi", "mastodon", "mqtt", "nfandroidtv",
        "rest",
        "tts", "twitter", "webostv",
    ]

    mutating func noteShortfalls() {
        var fired = Self.sharedEvents
        for piece in pieces { piece.node.visit { if let type = $0.value("event")?.text { fired.insert(type) } } }
        let doors = storage.entities.filter {
            ["garage", "gate"].contains($0["device_class"].string ?? $0["original_device_class"].string)
        }
        .compactMap { $0["entity_id"].string }
        for (index, piece) in pieces.enumerated() {
            if piece.key == "shell_command", piece.node.text?.contains("/config/") == true {
                pieces[index].shortfalls.append(
                    Obstacle(
                        "\(piece.label) names /config, which is a folder inside Home Assistant",
                        change: "bring over what the shell commands need from /config"))
            }
            guard piece.isRoutine || piece.key == "template" else { continue }
            let mentions = piece.mentions
            if mentions.contains(where: { $0.hasPrefix("cover.") && ($0.hasSuffix("_cover") || $0 == "cover.toggle") })
            {
                pieces[index].shortfalls += doors.filter(mentions.contains).map {
                    Obstacle(
                        "\($0) is a garage door, which moves only under garage",
                        change: "put \($0) under garage, as `hubd devices` shows")
                }
            }
            piece.node.renaming(["id": nil]).visit { pieces[index].shortfalls += Self.shortfalls(of: $0, given: fired) }
        }
    }

    /// Returns what is lost when the notifier's messages go to ntfy, if they did not go to a person before.
    func shortfall(ofNotifier name: String) -> Obstacle? {
        let written = sections.filter { $0.domain == "notify" }.flatMap(\.node.items).first {
            ($0.value("name") ?? $0.value("platform"))?.text?.slug == name
        }
        let origin = written?.value("platform")?.text ?? name
        return Self.otherNotifiers.first { origin == $0 || origin.hasPrefix("\($0)_") }.map {
            Obstacle("notify.\(name) went to \($0), and now goes to ntfy", change: "do without the notifiers of \($0)")
        }
    }

    private static func shortfalls(of node: YAMLNode, given fired: Set<String>) -> [Obstacle] {
        var found: [Obstacle] = []
        if (node.value("trigger") ?? node.value("platform"))?.text == "event" {
            let types = (node.value("options") ?? node).value("event_type")?.items.compactMap(\.text) ?? []
            found += types.filter {
                !fired.contains($0) && !$0.contains("{")
                    && !["timer.", "esphome.", "shelly.click"].contains(where: $0.hasPrefix)
            }.map {
                Obstacle("nothing in the hub fires the event \($0)", change: "replace the event \($0)")
            }
        }
        let values = node.entries.filter { $0.key.includes("device") }.flatMap(\.value.items)
        if values.contains(where: {
            $0.reference == nil && $0.text?.count == 32 && $0.text?.allSatisfy(\.isHexDigit) == true
        }) {
            found.append(
                Obstacle("only Home Assistant knows this device's id", change: "write its name, from `hubd devices`"))
        }
        return found
    }
}
