import Bluetooth
import HubCore
import Signals

/// A door, as those who command it see it.
struct DoorHandle {
    let obey: (Door.Command, Door.Asker) -> Reply
    let wouldOpen: (Door.Command) -> Bool
}

/// Every way in which a command can reach a door, and what each needs.
final class DoorAccess {
    static let pinRequired = Reply.refused("pin_required", "Send it with a PIN, or allow it with trust_broker.")
    private static let trustable = ["open", "close", "stop", "toggle", "hold", "auto_close"]

    private let trusted: Set<String>
    private let door: DoorHandle

    init(_ config: Config, cover: Entity, door: DoorHandle, keyring: Keyring, hub: Context) {
        self.door = door
        trusted = Set(config.list("trust_broker", Self.trust).joined())
        let master = config.optional("master_pin", Pin.format)
        if let master, !master.isEmpty, Pin.isGuessable(master) {
            config.note("master_pin", "it is easy to guess", fix: "Choose 8 or more random digits")
        }
        keyring.masters.updateValue(master, forKey: config.name)

        let keeper = Doorkeeper(cover: cover, door: door, keyring: keyring, hub: hub)
        let seals = hub.shared("seals") { Seals(vault: keyring.vault, hub: $0) }
        let takesPlainPins = config.value("plain_pins", .flag, default: true)
        func answer(_ payload: [UInt8], on channel: Doorkeeper.Channel) -> Reply {
            guard let sealed = SealedCommand(payload) else {
                guard takesPlainPins else { return .refused("seal_required", "This door takes only sealed commands.") }
                return keeper.answer(PinMessage(payload), on: channel)
            }
            do throws(Reply) {
                return keeper.answer(PinMessage(try seals.open(sealed, door: config.name)), on: .sealed(sealed.client))
            } catch {
                hub.complain("A sealed command for door \(config.name) was refused: \(error.error ?? "").")
                return error
            }
        }
        hub.onPinMessage(for: cover) { answer($0.payload, on: .broker) }
        hub.on(WebCall.self, about: "keypad/\(config.name)") { $0.reply = keeper.answer(PinMessage($0.body), on: .web) }
        if let adapter = config.optional("bluetooth", Adapter.format) {
            config.claim("the PIN service on \(adapter)", key: "bluetooth")
            UARTService(name: config.name, on: adapter, hub: hub) { answer($0, on: .bluetooth(isAlone: $1)).json.text }
        }
        if let topic = Self.keypad(config, takesPlainPins: takesPlainPins, hub: hub) {
            hub.onPinMessage(for: cover, on: topic) { keeper.answer(PinMessage(keypad: $0.payload), on: .keypad) }
        }
        for command in Door.Command.allCases {
            hub.onControl("door \(command.rawValue.lowercased())", named: config.name) { arguments in
                door.obey(
                    command,
                    Door.Asker(
                        name: arguments.user, via: "command line", reason: "\(arguments.user) asked on the command line"
                    ))
            }
        }
    }

    func trusts(_ permission: String) -> Bool { trusted.contains(permission) }

    /// Nil if the sender needs a PIN for this.
    func asker(_ origin: Origin, wanting permission: String) -> Door.Asker? {
        switch origin {
        case .local(let name, let via, let reason): Door.Asker(name: name, via: via, reason: reason ?? "\(name) asked")
        case .broker:
            trusts(permission)
                ? Door.Asker(name: "broker", via: "broker", reason: "a client of the broker asked") : nil
        }
    }

    func takeCommands(on entity: Entity, _ commands: KeyValuePairs<String, Door.Command>) {
        func permission(for command: Door.Command) -> String {
            command == .release ? "hold" : command.rawValue.lowercased()
        }
        entity.commandsFromBroker = commands.filter { trusts(permission(for: $1)) }.map(\.key)
        entity.onCommand { [self] word, origin in
            guard let command = commands.first(where: { $0.key == word })?.value else {
                return .refused("malformed", "Send one of \(commands.map(\.key).joined(separator: ", ")).")
            }
            return asker(origin, wanting: permission(for: command)).map { door.obey(command, $0) } ?? Self.pinRequired
        }
    }

    private static func keypad(_ config: Config, takesPlainPins: Bool, hub: Context) -> String? {
        guard let topic = config.optional("keypad", .topic), !topic.isEmpty else { return nil }
        config.claim("the keypad at \(topic)", key: "keypad")
        config.claim(topic: topic)
        if hub.topics.isUnderPrefix(topic) {
            config.fault(
                "keypad", "it is among the hub's own topics, which dashboards read",
                fix: "Choose one like garage/keypad")
        }
        if !takesPlainPins {
            config.note("keypad", "it still sends plain PINs", fix: "Let no other client use its topic")
        }
        return topic
    }

    private static var trust: Format<[String]> {
        Format(example: "[close, hold]", placeholder: []) { text throws(BadValue) in
            let word = text.lowercased()
            if trustable.contains(word) { return [word] }
            if let trustsAll = try? Format.flag.parse(word) { return trustsAll ? trustable : [] }
            throw BadValue("is no command", fix: "Write true, false, or a list of \(trustable.joined(separator: ", "))")
        }.shown { $0.count == 1 ? .string($0[0]) : .bool(!$0.isEmpty) }
    }
}
