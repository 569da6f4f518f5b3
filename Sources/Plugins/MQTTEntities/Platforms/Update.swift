import HubCore

enum UpdatePlatform: NamedByClass {
    static let domain = "update"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let shown = [
            "installed_version", "latest_version", "title", "release_summary", "release_url", "in_progress",
            "update_percentage",
        ]
        for name in ["title", "release_summary", "release_url"] {
            wiring.wired.attributes[name] = settings.optional(name, .anyText).map(JSON.string)
        }
        wiring.read("state_topic", with: wiring.reader("value_template", isStrict: true)) { update, text in
            for (name, value) in text.jsonObject ?? ["installed_version": .string(text)] where shown.contains(name) {
                update.attributes[name] =
                    value.string.map { .string($0.abridged(to: 255)) } ?? (value.scalarText == nil ? .null : value)
            }
            compare(update)
        }
        wiring.read("latest_version_topic", with: wiring.reader("latest_version_template")) { update, text in
            try update.set("latest_version", to: .string(text))
            compare(update)
        }
        wiring.on("install", send: settings.payload("payload_install", nil), to: wiring.outlet("command_topic"))
    }

    /// Sets the state by comparing the numbers in the two versions. If those are equal, any difference counts as newer.
    private static func compare(_ update: MQTTEntity) {
        let versions = ["installed_version", "latest_version"].compactMap { update.attributes[$0]?.scalarText }
        guard versions.count == 2 else {
            update.state = "unknown"
            return
        }
        let numbers = versions.map { $0.split { !$0.isNumber }.compactMap { Int($0) } }
        update.state = versions[0] == versions[1] || numbers[1].lexicographicallyPrecedes(numbers[0]) ? "off" : "on"
    }
}
