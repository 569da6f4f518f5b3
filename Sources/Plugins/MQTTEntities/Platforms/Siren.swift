import HubCore
import Templates

enum SirenPlatform: Platform {
    static let domain = "siren"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let on = settings.text("payload_on", "ON")
        let off = settings.text("payload_off", "OFF")
        let tones = settings.words("available_tones")
        let traits = [
            ("tone", !tones.isEmpty), ("duration", settings.flag("support_duration", true)),
            ("volume", settings.flag("support_volume_set", true)),
        ].filter(\.1).map(\.0)
        wiring.describe { $0.traits = Set(traits) }
        if !tones.isEmpty { wiring.wired.attributes["available_tones"] = JSON(words: tones) }
        let reading = Reading.onOff(settings.text("state_on", on), settings.text("state_off", off))
        let isReported = wiring.read("state_topic", with: wiring.reader("state_value_template")) { siren, text in
            let members = text.jsonObject ?? ["state": .string(text)]
            for name in ["tone", "duration", "volume_level"] { try members[name].map { try siren.set(name, to: $0) } }
            if let word = members["state"]?.string {
                try siren.set(nil, to: reading.read(word, !siren.readsAsDiscovered))
            }
        }
        let isAssumed = wiring.isOptimistic || !isReported
        let offTemplate = wiring.cachedTemplate("command_off_template")
        guard let start = wiring.outlet("command_topic", template: "command_template", isRequired: true) else { return }
        let end = Outlet(key: start.key, topic: start.topic, template: offTemplate ?? start.template)
        for (state, payload, outlet) in [("on", on, start), ("off", off, end)] {
            wiring.on("turn_\(state)") { siren, command in
                let members = command.data.merging(["state": .string(payload)]) { $1 }
                let text =
                    outlet.template == nil
                    ? JSON.object(members).text
                    : try siren.word(outlet, .string(payload), members.mapValues(Value.init))
                if !text.isEmpty, text != "None" { siren.send(text: text, to: outlet) }
                if isAssumed {
                    (siren.state, siren.attributes) = (state, siren.attributes.merging(command.data) { $1 })
                }
            }
        }
        wiring.allow("toggle")
        if isAssumed { wiring.wired.state = "off" }
    }
}
