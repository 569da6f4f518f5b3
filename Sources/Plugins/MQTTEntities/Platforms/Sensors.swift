import HubCore
import Templates

// The platforms that only report.

enum SensorPlatform: NamedByClass {
    static let domain = "sensor"
    /// The member that makes a sensor skip empty texts. Tasmota's sensors need it, as their topics carry other things
    /// too.
    static let passesOverEmpty = "passes_over_empty"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("state_topic")
        wiring.wireExpiry()
        let scale = wiring.shownUnit
        let unit = scale.unit
        let kind = wiring.deviceClass
        let stateClass = settings.optional("state_class", .anyText)
        let options = settings.words("options")
        let suggested = settings.optional("suggested_display_precision", .integer(0...100)).map { min($0, 12) }
        let chosen = settings.isWritten ? settings.optional("precision", .precision) : wiring.ownPrecision
        let precision = chosen ?? suggested.map(scale.precision)
        let isForced = settings.flag("force_update")
        wiring.describe {
            $0.unit = unit
            $0.precision = precision
        }
        let isMeasured = unit != nil || stateClass != nil || suggested != nil || kind != nil && kind != "enum"
        wiring.wired.attributes["state_class"] = stateClass.map(JSON.string)
        if !options.isEmpty { wiring.wired.attributes["options"] = JSON(words: options) }
        let reading: Reading =
            if !options.isEmpty { .oneOf(options) } else if scale.converts {
                converted(by: scale)
            } else if !wiring.wired.readsAsDiscovered {
                .text
            } else if ["timestamp", "uptime", "date"].contains(kind) {
                time(isDay: kind == "date")
            } else if isMeasured {
                measurement
            } else { .text }
        // A discovered text may be empty, as a remote's `action` is between presses.
        let takesEmpty =
            wiring.wired.readsAsDiscovered && !isMeasured && options.isEmpty && !settings.flag(passesOverEmpty)
        let lastReset = wiring.reader("last_reset_value_template", isStrict: true)
        if lastReset.template != nil {
            wiring.listen(to: "state_topic") { sensor, message in
                // A report without a readable time still has its reading, and belongs to the cycle that is running.
                guard let time = (try? lastReset.text(of: message, for: sensor)).flatMap({ Timestamp($0) }) else {
                    return
                }
                sensor.attributes["last_reset"] = .string(time.asState(isDay: false))
            }
        }
        let reader = wiring.reader("value_template", isStrict: true)
        wiring.readEach("state_topic", with: reader, onlySets: !isForced) { sensor, text in
            guard takesEmpty || !text.isEmpty else { return }
            try sensor.report(reading.read(text, !sensor.readsAsDiscovered), isForced: isForced)
        }
    }

    private static func converted(by scale: ShownUnit) -> Reading {
        Reading { text, _ in text == "None" ? .null : JSON(scale.conversion?(state: "\(try text.number())")) }
    }

    /// A number, with its digits as the device wrote them.
    private static var measurement: Reading {
        Reading { text, _ in
            if text.isPlainNumber { return .string(text) }
            return try Reading.number().read(text, false) == .null ? .null : .string(text.trimmed)
        }
    }

    private static func time(isDay: Bool) -> Reading {
        Reading { text, _ in
            JSON(Timestamp(text)?.asState(isDay: isDay))
        }
    }
}

enum BinarySensorPlatform: NamedByClass {
    static let domain = "binary_sensor"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("state_topic")
        wiring.wireExpiry()
        let reading = Reading.onOff(settings.text("payload_on", "ON"), settings.text("payload_off", "OFF"))
        let delay = settings.seconds("off_delay")
        let isForced = settings.flag("force_update")
        wiring.wired.isMomentary = delay != nil
        wiring.read("state_topic", with: wiring.reader("value_template"), onlySets: delay == nil && !isForced) {
            sensor, text in
            try sensor.report(reading.read(text, !sensor.readsAsDiscovered), isForced: isForced)
            sensor.after(sensor.state == "on" ? delay : nil, as: "off_delay") { $0.state = "off" }
        }
    }
}

enum EventPlatform: NamedByClass {
    static let domain = "event"

    static func wire(_ wiring: Wiring, _ settings: Settings) {
        settings.require("state_topic")
        settings.require("event_types", example: "[press, hold]")
        let types = settings.words("event_types")
        let reader = wiring.reader("value_template", isStrict: true)
        wiring.describe { $0.eventTypes = types }
        wiring.wired.isMomentary = true
        wiring.wired.remembersState = true
        wiring.wired.attributes["event_types"] = JSON(words: types)
        wiring.listen(to: "state_topic") { event, message in
            guard !message.isRetained, case let text = try reader.text(of: message, for: event),
                !["", "None", "{}"].contains(text)
            else { return }
            guard text.utf8.count <= DiscoveryLimit.attributeBytes, let members = text.jsonObject,
                members["event_type"]?.scalarText.map(types.contains) == true
            else {
                throw Failure("it is no JSON with one of the event_types")
            }
            event.attributes = members.merging(["event_types": JSON(words: types)]) { $1 }
            event.state = event.hub.now.date.stamp(after: event.state)
            if let id = event.entity?.id { event.parts.assumed.force(event.state, as: id.description, lazily: true) }
        }
    }
}
