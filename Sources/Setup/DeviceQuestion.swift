import HubCore

/// One question of `hubd init` about a device. Its text and its check come from the same lists, so it offers what it takes.
struct DeviceQuestion {
    struct Answer {
        let kind: String
        /// What follows the colon, or the id of a discovered entity.
        var name = ""
        /// The device's settings. Nil for a word such as `none`, and for a discovered entity.
        var yaml: String?

        var isDiscovered: Bool { kind == "discovered" }
        var isDevice: Bool { yaml != nil || isDiscovered }
    }

    private static let inputs = ["gpio", "shelly", "tasmota", "zigbee2mqtt", "mqtt"]
    private static let outputs = ["gpio", "tasmota", "shelly", "zigbee2mqtt", "mqtt", "tinkerforge"]
    private static let placeholders = [
        "gpio": "LINE", "shelly": "PREFIX", "zigbee2mqtt": "NAME", "tinkerforge": "UID", "esphome": "BOARD",
        "ratgdo_esphome": "HOST", "konnected": "HOST",
    ]
    private static let keys = ["gpio": "line", "zigbee2mqtt": "name", "tinkerforge": "uid"]

    static let relay = DeviceQuestion(
        "--relay", "The relay across the opener's button", kinds: outputs + ["ratgdo"] + NewBoard.kinds,
        words: ["simulated"])
    static let sensor = DeviceQuestion("--sensor", "The contact that shows the door closed", kinds: inputs)
    static let openSensor = DeviceQuestion(
        "--open-sensor", "A second contact, which shows the door fully open", kinds: inputs)
    static let light = DeviceQuestion(
        "--light", "The light that warns before a closing", kinds: outputs, words: ["simulated", "by_opener", "none"],
        domains: ["light"])
    static let buzzer = DeviceQuestion(
        "--buzzer", "The buzzer that warns before a closing", kinds: outputs, domains: ["siren", "switch"])

    let flag: String
    private let subject: String
    private let kinds: [String]
    private var words: [String]
    /// The domains of the discovered entities that the question takes as an answer.
    private let domains: [String]
    /// The devices that have another job already.
    private var taken: [Answer] = []

    private init(
        _ flag: String, _ subject: String, kinds: [String], words: [String] = ["simulated", "none"],
        domains: [String] = []
    ) {
        self.flag = flag
        self.subject = subject
        self.kinds = kinds
        self.words = words
        self.domains = domains
    }

    var text: String { "\(subject): \(choices)." }

    private var choices: String {
        let all =
            kinds.map { "\($0):\(Self.placeholders[$0] ?? "TOPIC")" } + domains.map { "a discovered \($0).NAME" }
            + words.map { $0 == "by_opener" ? "by_opener if the opener warns" : $0 }
        return all.dropLast().joined(separator: ", ") + " or \(all[all.count - 1])"
    }

    /// Returns the same question without the choices that earlier answers rule out.
    func without(_ unwanted: [String], besides others: [Answer?]) -> DeviceQuestion {
        var narrowed = self
        narrowed.words.removeAll(where: unwanted.contains)
        narrowed.taken = others.compactMap(\.self)
        return narrowed
    }

    var format: Format<Answer> {
        Format(example: "", placeholder: Answer(kind: "")) { text throws(BadValue) in
            let kind = text.prefix { $0 != ":" }.trimmed.lowercased()
            let name = text.drop { $0 != ":" }.dropFirst().trimmed
            if words.contains(kind) { return Answer(kind: kind, yaml: kind == "simulated" ? "simulated: {}" : nil) }
            if let id = EntityID(kind), domains.contains(id.domain.word) {
                return Answer(kind: "discovered", name: kind)
            }
            guard kinds.contains(kind), !name.isEmpty else {
                throw BadValue(
                    "is no answer that fits here", fix: "Write \(choices.replacing(":LINE", with: ":GPIO17"))")
            }
            guard !taken.contains(where: { $0.kind == kind && $0.name == name }) else {
                throw BadValue("has another job already", fix: "Name another device")
            }
            guard !name.hasSuffix("/") else {
                throw BadValue("ends in a slash", fix: "Remove it, and include the device's name")
            }
            if NewBoard.kinds.contains(kind) { return Answer(kind: kind, name: name) }
            let key = Self.keys[kind] ?? "topic"
            if key == "topic" { _ = try Format.topic.parse(name) }
            return Answer(kind: kind, name: name, yaml: "\(kind): {\(key): \(JSON.string(name).text)}")
        }
    }
}
