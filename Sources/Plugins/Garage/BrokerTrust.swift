import HubCore

/// The setting `trust_broker`: what clients of the broker may do to a door without a PIN.
struct BrokerTrust {
    static let pinRequired = Reply.refused("pin_required", "Send it with a PIN, or allow it with trust_broker.")
    private static let words = ["open", "close", "stop", "toggle", "hold", "auto_close"]

    private let trusted: Set<String>

    var allowsSettingAutoClose: Bool { trusted.contains("auto_close") }

    init(_ config: Config) { trusted = Set(config.list("trust_broker", Self.format).joined()) }

    func allows(_ command: Door.Command) -> Bool {
        trusted.contains(command == .release ? "hold" : command.rawValue.lowercased())
    }

    private static var format: Format<[String]> {
        Format(example: "[close, hold]", placeholder: []) { text throws(BadValue) in
            let word = text.lowercased()
            if words.contains(word) { return [word] }
            if let trustsAll = try? Format.flag.parse(word) { return trustsAll ? words : [] }
            throw BadValue("is no command", fix: "Write true, false, or a list of \(words.joined(separator: ", "))")
        }.shown { $0.count == 1 ? .string($0[0]) : .bool(!$0.isEmpty) }
    }
}
