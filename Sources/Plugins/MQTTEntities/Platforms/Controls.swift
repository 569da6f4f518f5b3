import HubCore
import Templates

// The platforms with one thing to set.

enum SwitchPlatform: Platform {
    static let domain = "switch"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wireSwitching(template: "value_template", hasStateWords: true)
    }
}

enum ButtonPlatform: NamedByClass {
    static let domain = "button"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wirePress("press", payload: settings.text("payload_press", "PRESS"), template: "command_template")
    }
}

enum ScenePlatform: Platform {
    static let domain = "scene"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        wiring.wirePress("turn_on", payload: settings.text("payload_on", "ON"), template: nil)
    }
}

enum NumberPlatform: NamedByClass {
    static let domain = "number"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let own = settings.range(("min", 0), ("max", 100))
        let scale = wiring.shownUnit
        let step = settings.number("step", 1)
        let shown = { scale.shownSetting($0, step: step) }
        let range = shown(own.lowerBound)...shown(own.upperBound)
        wiring.describe { ($0.range, $0.unit) = (range, scale.unit) }
        wiring.wired.attributes = [
            "min": .number(range.lowerBound), "max": .number(range.upperBound),
            "step": .number(step), "mode": .string(settings.text("mode", "auto")),
        ]
        let dial = wiring.dial(
            nil, stem: "", template: "value_template",
            .number(within: range, reset: settings.text("payload_reset", "None"), convert: shown))
        wiring.on("set_value") { number, command in
            let sent = command["value"].number.map {
                Value(JSON.number(min(max(scale.sent($0), own.lowerBound), own.upperBound)))
            }
            try dial.turn(to: command["value"], sending: sent, on: number)
        }
        wiring.wired.remembersState = !dial.isReported
    }
}

enum SelectPlatform: Platform {
    static let domain = "select"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("options", example: "[low, high]")
        let options = settings.words("options")
        wiring.wired.attributes["options"] = JSON(words: options)
        let choice = Reading.oneOf(options)
        let dial = wiring.dial(
            nil, stem: "", template: "value_template",
            Reading { $0.lowercased() == "none" ? .null : try choice.read($0, $1) })
        wiring.on("select_option", turn: dial, to: "option")
        wiring.allow("select_first", "select_last", "select_next", "select_previous")
        wiring.wired.remembersState = !dial.isReported
    }
}

enum TextPlatform: Platform {
    static let domain = "text"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        let lengths = settings.range(("min", 0), ("max", 255))
        let fits = wiring.pattern("pattern")
        let reader = wiring.reader("value_template")
        wiring.wired.attributes = [
            "min": .number(lengths.lowerBound), "max": .number(min(lengths.upperBound, 255)),
            "mode": .string(settings.text("mode", "text")),
        ]
        // Unlike other states, a text may be empty.
        let isReported = wiring.readEach("state_topic", with: reader, onlySets: true) {
            try $0.set(nil, to: .string($1))
        }
        let outlet = wiring.outlet("command_topic", template: "command_template", isRequired: true)
        let dial = Dial(
            attribute: nil, outlet: outlet, isReported: isReported, isAssumed: wiring.isOptimistic || !isReported)
        wiring.on("set_value") { text, command in
            guard try fits(text, command["value"].string ?? "") else {
                throw Reply.refused("malformed", "value does not fit its pattern.")
            }
            try dial.turn(to: command["value"], on: text)
        }
    }
}

extension Wiring {
    /// Wires the action of an entity whose state is the time of its last use.
    fileprivate func wirePress(_ action: String, payload: String, template: String?) {
        guard let outlet = outlet("command_topic", template: template, isRequired: true) else { return }
        wired.isMomentary = true
        wired.remembersState = true
        on(action) { wired, _ in
            try wired.send(outlet, .string(payload))
            wired.state = wired.hub.now.date.stamp(after: wired.state)
        }
    }
}
