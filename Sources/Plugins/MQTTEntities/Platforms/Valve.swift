import HubCore
import Templates

enum ValvePlatform: Platform {
    static let domain = "valve"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let hasPosition = settings.flag("reports_position")
        let scale = Scale(("position_closed", 0), ("position_open", 100), in: settings)
        let ends = ["position_closed": scale.zero, "position_open": scale.full].mapValues { Value(JSON.number($0)) }
        let reading = Reading.words(
            ["opening", "closing", "open", "closed"].map { (settings.text("state_\($0)", $0), .string($0)) })
        let isReported = wiring.read(
            "state_topic", with: .init(template: wiring.cachedTemplate("value_template"), variables: ends)
        ) { valve, text in
            let members = text.jsonObject
            let word = members?["state"]?.scalarText ?? text
            guard hasPosition, let position = try? (members?["position"]?.scalarText ?? text).number() else {
                return try valve.set(nil, to: reading.read(word, !valve.readsAsDiscovered))
            }
            valve.rest(at: scale.percent(of: position))
            if let moving = try? reading.read(word, false).string, moving.hasSuffix("ing") { valve.state = moving }
        }
        let outlet = wiring.outlet("command_topic", template: "command_template")
        let isAssumed = wiring.isOptimistic || !isReported
        wiring.wireTravel(of: domain, to: outlet, usualStop: nil, isAssumed: isAssumed)
        guard let outlet else { return }
        wiring.allow("toggle")
        guard hasPosition else { return }
        wiring.describe { $0.traits = ["position"] }
        for (action, end) in [("open_valve", 100.0), ("close_valve", 0), ("set_valve_position", nil)] {
            wiring.on(action) { valve, command in
                let percent = end ?? (command["position"].number ?? 0).rounded(.down)
                try valve.send(outlet, scale.value(at: percent), ends.merging(["position": .int(Int(percent))]) { $1 })
                if isAssumed { valve.rest(at: percent) }
            }
        }
    }
}
