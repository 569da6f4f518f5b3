import HubCore

/// Knows a lock's or a keypad's code by its name, since no gateway marks it as one.
enum Codes {
    /// The names of codes, as in Zigbee2MQTT's `pin_code`, `action_code` and `admin_code`, and Z-Wave JS's `userCode`.
    private static let names =
        ["password", "passcode"]
        + [
            "pin", "user", "admin", "master", "action", "access", "entry", "door", "lock", "alarm", "pairing", "keypad",
            "gate",
        ].map {
            "\($0)code"
        }
    /// The words after which `code` is no secret. Any other code is hidden, since a list of the secret ones has gaps.
    private static let harmlessKinds: Set<Substring> = [
        "error", "err", "fault", "failure", "warning", "alert", "status", "state", "result", "return", "response",
        "exit",
        "reason", "event", "diagnostic", "trouble", "http", "weather", "condition", "icon", "color", "colour",
        "country",
        "region", "area", "zip", "postal", "post", "language", "currency", "tariff", "product", "model", "manufacturer",
        "date", "version", "mode", "type", "ir",
    ]
    static let platforms = ["sensor", "text", "number"]
    /// The attributes that an entity with a secret state may show, for the field in which the state is set.
    static let harmlessAttributes = ["min", "max", "step", "mode"]

    static func isName(_ name: String) -> Bool { isName(name, takingAnyCode: true) }

    /// Whether the name is surely that of a code, as `pin_code` is and a bare `code` is not.
    static func isSureName(_ name: String) -> Bool { isName(name, takingAnyCode: false) }

    private static func isName(_ name: String, takingAnyCode: Bool) -> Bool {
        let letters = String(decoding: name.lowercased().utf8.filter { $0 >= UInt8(ascii: "a") }, as: UTF8.self)
        if letters.includes("pass") || letters.includes("code"), names.contains(where: letters.includes) { return true }
        guard letters.includes("pin") || letters.includes("code") else { return false }
        // The last word decides, so that `master_pin` is a code and `max_pin_length` is not.
        let phrases = name.lowercased().split { !$0.isLetter && !$0.isNumber && $0 != "_" && $0 != " " }
        if phrases.contains(where: { $0.split { $0 == "_" || $0 == " " }.last == "pin" }) { return true }
        return takingAnyCode && kindsOfCode(in: name).contains { !harmlessKinds.contains($0) }
    }

    /// Returns the word before each `code` that ends a phrase, numbers aside. It is empty where there is none.
    private static func kindsOfCode(in text: String) -> [Substring] {
        var kinds: [Substring] = []
        var words: [Substring] = [""]
        let spaced = text.replacing("Code", with: " code").lowercased()
        for phrase in spaced.split(whereSeparator: { !$0.isLetter && !$0.isNumber && !"_- ".contains($0) }) {
            let own = phrase.split { !$0.isLetter }
            words += own
            if own.last == "code" || own.last == "codes" { kinds.append(words[words.count - 2]) }
        }
        return kinds
    }

    static func isState(of platform: String, _ settings: Settings) -> Bool {
        guard platforms.contains(platform), !settings.has("unit_of_measurement") else { return false }
        let name = settings.optional("name", .anyText) ?? ""
        let template = settings.optional("value_template", .anyText) ?? ""
        // Only Z-Wave JS's topic counts. Other gateways' topics hold the device's name, which says nothing of this
        // entity.
        let topics = settings.list("state_topic", .anyText)
        // A name such as "Error code" says which code a template's `value_json.code` is.
        return isName(name) || isName(template) && (isSureName(template) || kindsOfCode(in: name).isEmpty)
            || topics.contains { $0.includes("/userCode/") }
    }
}
