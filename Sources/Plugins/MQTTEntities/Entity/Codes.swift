import HubCore

/// Knows a lock's or a keypad's code by its name, since no gateway marks it as one.
enum Codes {
    /// The names of codes, as in Zigbee2MQTT's `pin_code`, `action_code` and `admin_code`, and Z-Wave JS's `userCode`.
    private static let names =
        ["password", "passcode"]
        + ["pin", "user", "admin", "master", "action", "access", "entry", "door", "lock", "alarm", "pairing"].map {
            "\($0)code"
        }
    static let platforms = ["sensor", "text", "number"]
    /// The attributes that an entity with a secret state may show, for the field in which the state is set.
    static let harmlessAttributes = ["min", "max", "step", "mode"]

    static func isName(_ name: String) -> Bool {
        let letters = String(decoding: name.lowercased().utf8.filter { $0 >= UInt8(ascii: "a") }, as: UTF8.self)
        if letters.includes("pass") || letters.includes("code"), names.contains(where: letters.includes) { return true }
        guard letters.includes("pin") else { return false }
        // The last word decides, so that `master_pin` is a code and `max_pin_length` is not.
        let phrases = name.lowercased().split { !$0.isLetter && !$0.isNumber && $0 != "_" && $0 != " " }
        return phrases.contains { $0.split { $0 == "_" || $0 == " " }.last == "pin" }
    }

    static func isState(of platform: String, _ settings: Settings) -> Bool {
        guard platforms.contains(platform), !settings.has("unit_of_measurement") else { return false }
        let words = ["name", "value_template"].compactMap { settings.optional($0, .anyText) }
        // Only Z-Wave JS's topic counts. Other gateways' topics hold the device's name, which says nothing of this
        // entity.
        let topics = settings.list("state_topic", .anyText)
        return words.contains(where: isName) || topics.contains { $0.includes("/userCode/") }
    }
}
