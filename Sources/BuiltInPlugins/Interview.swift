import HubCore

/// The questions of `hubd init`. Each is answered by its flag, or else on the terminal.
struct Interview {
    private static let devices = "gpio:GPIO17, tasmota:TOPIC, shelly:PREFIX, zigbee2mqtt:NAME, mqtt:TOPIC"

    static var options: [Subcommand.Option] {
        [
            .init(
                "--relay", "DEVICE",
                help: "The relay across the opener's button: \(devices), tinkerforge:UID, ratgdo:TOPIC or simulated."),
            .init(
                "--sensor", "DEVICE",
                help:
                    "The contact that is closed while the door is: gpio:GPIO27, shelly:PREFIX, zigbee2mqtt:NAME, mqtt:TOPIC, simulated or none."
            ),
            .init(
                "--open-sensor", "DEVICE",
                help: "A second contact, closed while the door is fully open, such as gpio:GPIO24; or none."),
            .init(
                "--light", "DEVICE",
                help:
                    "The light that warns before a closing: a device as for the relay, by_opener if the opener warns, or none."
            ),
            .init("--buzzer", "DEVICE", help: "The buzzer that warns: a device as for the relay, or none."),
            .init(
                "--auto-close", "yes|no",
                help: "Whether the door closes by itself, 2 minutes after the hub opened it. Read door-safety.md first."
            ),
            .init("--home", "LAT,LON", help: "Where the garage is, such as 47.1,8.2; or none."),
            .init("--people", "NAMES", help: "Whose phones open the door, such as mira,theo; or none."),
            .init(
                "--arrives-by", "MEANS",
                help: "What they must come home by for the door to open: car, bicycle (or car), or anything."),
        ]
            + ["relay", "light", "buzzer"].map {
                .init(
                    "--\($0)-active-low", "yes|no",
                    help: "Whether a low level switches the GPIO \($0) on. Check your board.")
            }
    }

    let arguments: Arguments

    /// On a terminal it asks again after a mistake. With no answer at all, `fallback` counts.
    func ask<Value>(_ name: String, _ format: Format<Value>, otherwise fallback: String? = nil) throws -> Value {
        if let value = try arguments.value(name, format) { return value }
        let question = Self.options.first { $0.name == name }?.help ?? name
        while true {
            let typed = Console.isTerminal ? Console.ask("\n\(question)\n\(fallback.map { "[\($0)] " } ?? "")> ") : nil
            guard let answer = typed?.isEmpty == false ? typed : fallback else {
                if typed == nil { throw UsageError("\(name) is needed. \(question)") }
                continue
            }
            do { return try Arguments.read(answer, format, as: name) } catch { Console.warn(error.description) }
        }
    }

    /// The device's settings as YAML, and its kind. One of `words` has no YAML.
    static func device(_ kinds: [String], or words: [String] = ["none"]) -> Format<(kind: String, yaml: String?)> {
        Format(example: "", placeholder: ("", nil)) { text throws(BadValue) in
            let kind = text.prefix { $0 != ":" }.lowercased()
            let value = JSON.string(text.dropFirst(kind.count + 1).trimmed).text
            if words.contains(kind) { return (kind, nil) }
            if kind == "simulated" { return (kind, "simulated: {}") }
            guard kinds.contains(kind), value != "\"\"" else {
                throw BadValue(
                    "is no device",
                    fix:
                        "Write KIND:NAME with one of \(kinds.joined(separator: ", ")), or \((["simulated"] + words).joined(separator: " or "))"
                )
            }
            return (
                kind,
                "\(kind): {\(["gpio": "line", "zigbee2mqtt": "name", "tinkerforge": "uid"][kind] ?? "topic"): \(value)}"
            )
        }
    }

    static var position: Format<[Double]> {
        Format(example: "", placeholder: []) { text throws(BadValue) in
            if text.lowercased() == "none" { return [] }
            let numbers = text.split { ", ".contains($0) }.map { $0.contains(".") ? Double($0) ?? .nan : .nan }
            guard numbers.count == 2, abs(numbers[0]) <= 90, abs(numbers[1]) <= 180 else {
                throw BadValue("is no position", fix: "Write latitude and longitude with decimal points, like 47.1,8.2")
            }
            return numbers
        }
    }

    static var names: Format<[String]> {
        Format(example: "", placeholder: []) { text throws(BadValue) in
            let names =
                text.lowercased() == "none" ? [] : text.lowercased().split { ", ".contains($0) }.map(String.init)
            return try Set(names).subtracting(["and"]).sorted().map(Format.name.parse)
        }
    }
}
