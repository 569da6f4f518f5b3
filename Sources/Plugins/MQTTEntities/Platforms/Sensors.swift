import FoundationEssentials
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
        let unit = settings.optional("unit_of_measurement", .anyText).flatMap {
            $0.trimmed.isEmpty ? nil : $0.abridged(to: 64).printable
        }
        let kind = wiring.deviceClass
        let stateClass = settings.optional("state_class", .anyText)
        let options = settings.words("options")
        let hasPrecision = settings.has("suggested_display_precision")
        let degrees = Degrees(
            fahrenheit: kind == "temperature" ? ["°C": false, "°F": true][unit] : nil, for: wiring.wired)
        wiring.describe { $0.unit = degrees.converts ? degrees.unit : unit }
        let isMeasured = unit != nil || stateClass != nil || hasPrecision || kind != nil && kind != "enum"
        wiring.wired.attributes["state_class"] = stateClass.map(JSON.string)
        if !options.isEmpty { wiring.wired.attributes["options"] = JSON(words: options) }
        let reading: Reading =
            if !options.isEmpty { .oneOf(options) } else if settings.isWritten {
                .text
            } else if ["timestamp", "uptime", "date"].contains(kind) {
                time(isDay: kind == "date")
            } else if degrees.converts { .number(convert: degrees.shown) } else if isMeasured {
                measurement
            } else { .text }
        // A discovered text may be empty, as a remote's `action` is between presses.
        let takesEmpty = !settings.isWritten && !isMeasured && options.isEmpty && !settings.flag(passesOverEmpty)
        let reader = wiring.reader("value_template", isStrict: true)
        wiring.readEach("state_topic", with: reader, onlySets: true) { sensor, text in
            if takesEmpty || !text.isEmpty { try sensor.set(nil, to: reading.read(text, !sensor.isDiscovered)) }
        }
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
            guard let time = Timestamp(text) else { return .null }
            let whole = Timestamp(utc: Date(timeIntervalSince1970: time.date.timeIntervalSince1970.rounded(.down)))
            return .string(
                isDay ? String(Value.time(time).text.prefix(10)) : Value.time(whole).text.replacing(" ", with: "T"))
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
        wiring.read("state_topic", with: wiring.reader("value_template"), onlySets: delay == nil) { sensor, text in
            try sensor.set(nil, to: reading.read(text, !sensor.isDiscovered))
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
            event.state = event.hub.now.date.rfc3339
        }
    }
}
