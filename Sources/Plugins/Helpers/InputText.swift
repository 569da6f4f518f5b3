import FoundationEssentials
import HubCore
import Services
import Templates

/// A text that can be set.
final class InputText: ReplaceablePlugin {
    static let key = "input_text"
    static let help = Help(
        "A text that can be set.",
        keys: [
            "min": "Its least length.", "max": "Its greatest length.",
            "pattern": "A regular expression that its start must fit.",
            "mode": "`password` hides it from all but automations and templates, and seals it on disk.",
        ]
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        [DomainDescriptor(key, "A text for automations.", like: "text", valueAction: "set_value")]
    }

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        let world = World(hub: hub)
        let least = config.value("min", .integer(0...255), default: 0)
        let most = config.value("max", .integer(1...255), default: 100)
        let pattern = config.optional("pattern", .text)
        helper.entity.attributes = ["min": .number(Double(least)), "max": .number(Double(most))]
        if config.optional("mode", .word("text", "password")) == "password" {
            helper.entity.isSecret = true
            helper.entity.attributes["mode"] = "password"
        }
        let lines = Format(example: "a word", placeholder: "") { $0.printableLines }
        let initial = config.optional("initial", helper.entity.isSecret ? lines.secret : lines)
        let vault = Vault.shared(in: hub)
        let sealed: Stored<Data?> = hub.stored("sealed_state", default: nil)
        vault.dependents.append { [weak sealed] in sealed?.value == nil ? 0 : 1 }
        /// Stores the text, under the hub's key if it is a password.
        func keep(_ text: String) throws(Failure) {
            sealed.value = helper.entity.isSecret && !text.isEmpty ? try vault.seal(text.utf8) : nil
            helper.kept.value = sealed.value == nil ? text : nil
        }
        let stored = helper.forgets ? nil : sealed.value
        let opened = stored.flatMap(vault.open).map { String(decoding: $0, as: UTF8.self) }
        // A password that cannot be opened does not fall back to its first state, which its owner has replaced.
        let isLost = stored != nil && opened == nil
        helper.entity.state = isLost ? "unknown" : opened ?? helper.keptState ?? initial ?? "unknown"
        hub.onStart {
            if helper.forgets { sealed.setSoon(nil) }
            if isLost { hub.log("\(helper.entity.id) is unknown, since the key file that sealed it is missing.") }
            // A password is still in the clear if an earlier version stored it, or if the text had another mode then.
            if helper.entity.isSecret, let plain = helper.kept.value { try? keep(plain) }
        }
        helper.entity.onAction { command in
            let text = command["value"].string ?? ""
            let fits =
                pattern.map {
                    try? Template("{{ text | regex_match(pattern) }}").text(
                        ["text": .string(text), "pattern": .string($0)], in: world)
                } ?? "True"
            guard fits == "True" else { return .refused("malformed", "value does not fit its pattern.") }
            do { try keep(text.printableLines) } catch { return .refused("not_stored", "\(error)") }
            helper.entity.state = text.printableLines
            return .ok
        }
    }
}
