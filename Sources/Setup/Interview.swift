import HubCore

/// The questions of `hubd init`. Each is answered by its flag, or else on the terminal.
struct Interview {
    static var options: [Subcommand.Option] {
        [DeviceQuestion.relay, .sensor, .openSensor, .light, .buzzer].map { .init($0.flag, "DEVICE", help: $0.text) }
            + [
                .init(
                    "--board-key", "KEY", help: "The ESPHome board's key, from `api: encryption:` in its YAML; or none."
                ),
                .init(
                    "--auto-close", "yes|no",
                    help:
                        "Whether the door closes by itself, 2 minutes after the hub opened it. Read door-safety.md first."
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
                    help: "Whether a low level switches the GPIO \($0) on: yes or no. Check your board.")
            }
    }

    let arguments: Arguments
    let plugins: [any Plugin.Type]

    /// Returns the answer to one question. On a terminal it asks again after a mistake. With no answer at all,
    /// `fallback` counts.
    func ask<Value>(
        _ name: String, _ format: Format<Value>, otherwise fallback: String? = nil, saying text: String? = nil
    ) throws -> Value {
        if let value = try arguments.value(name, format) { return value }
        let question = text ?? Self.options.first { $0.name == name }?.help ?? name
        while true {
            let typed = Console.isTerminal ? Console.ask("\n\(question)\n\(fallback.map { "[\($0)] " } ?? "")> ") : nil
            guard let answer = typed?.isEmpty == false ? typed : fallback else {
                if typed == nil { throw UsageError("\(name) is needed. \(question)") }
                continue
            }
            do { return try Arguments.read(answer, format, as: name) } catch { Console.warn(error.description) }
        }
    }

    func ask(_ question: DeviceQuestion, otherwise fallback: String? = nil) throws -> DeviceQuestion.Answer {
        try ask(question.flag, question.format, otherwise: fallback, saying: question.text)
    }

    static var yesOrNo: Format<Bool> {
        Format(example: "", placeholder: false) { text throws(BadValue) in
            guard let answer = ["y": true, "n": false][text.lowercased()] ?? (try? Format.flag.parse(text)) else {
                throw BadValue("is neither yes nor no", fix: "Write yes or no")
            }
            return answer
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
