import Bluetooth
import HubCore
import Services

/// The ways by which a PIN or the command line can reach a door.
struct DoorAccess {
    static let remoteRole = "remote"
    static let share = "pins"

    private let config: Config
    private let door: DoorHandle
    private let keyring: Keyring
    private let keeper: Doorkeeper
    private let hub: Context

    /// PINs come beside the hub's own topics, where no dashboard reads them.
    static func pinRoot(_ topics: Topics) -> String { "\(topics.prefix)-pin" }

    static func open(_ config: Config, door: DoorHandle, keyring: Keyring, hub: Context) {
        let keeper = Doorkeeper(door: door, keyring: keyring, hub: hub)
        let access = DoorAccess(config: config, door: door, keyring: keyring, keeper: keeper, hub: hub)
        access.readMasterPin()
        access.takePins()
        KeypadRoute.shared(in: hub).keepers[config.name] = keeper
        for command in Door.Command.allCases {
            hub.commandLine.answer("door \(command.rawValue.lowercased())", named: config.name) {
                door.send(command, from: $0.origin)
            }
        }
    }

    private func readMasterPin() {
        let master = config.optional("master_pin", Pin.format)
        if let master, !master.isEmpty, Pin.isGuessable(master) {
            config.note("master_pin", "it is easy to guess", fix: "Choose 8 or more random digits")
        }
        keyring.masters.updateValue(master, forKey: config.name)
        if let master { hub.services.provide(MasterPin(master)) }
    }

    private func takePins() {
        let seals = hub.services.shared("seals") { Seals(vault: keyring.vault, hub: $0) }
        let takesPlainPins = config.value("plain_pins", .flag, default: true)
        func answer(_ payload: [UInt8], on channel: Doorkeeper.Channel) -> Reply {
            let json = (try? JSON(parsing: payload)) ?? .null
            guard let sealed = SealedCommand(json) else {
                guard takesPlainPins else { return .refused("seal_required", "This door takes only sealed commands.") }
                return keeper.answer(PinMessage(json: json) ?? PinMessage(line: payload), on: channel)
            }
            do throws(Reply) {
                return keeper.answer(PinMessage(try seals.open(sealed, door: config.name)), on: .sealed(sealed.client))
            } catch {
                hub.complain("A sealed command for door \(config.name) was refused: \(error.error ?? "").")
                return error
            }
        }
        shareTopics()
        hub.broker.takeSecretCommands(on: "\(Self.pinRoot(hub.topics))/\(config.name)", for: door.cover) {
            answer($0.payload, on: .broker)
        }
        if let adapter = config.optional("bluetooth", Adapter.format) {
            config.claim("the PIN service on \(adapter)", key: "bluetooth")
            UARTService(name: config.name, on: adapter, hub: hub) { answer($0, on: .bluetooth).json.text }
        }
        if let topic = keypad(takesPlainPins: takesPlainPins) {
            hub.broker.takeSecretCommands(on: topic, for: door.cover) {
                keeper.answer(PinMessage(keypad: $0.payload), on: .keypad)
            }
        }
    }

    private func shareTopics() {
        let root = Self.pinRoot(hub.topics)
        let replies = hub.topics.of(EntityID(.cover, "+"), "reply")
        hub.claims.keepSecret(below: root)
        for role in ["dashboard", Self.remoteRole] { hub.accounts.grant(.write, on: "\(root)/+", to: role) }
        hub.accounts.grant(.read, on: replies, to: Self.remoteRole)
        hub.accounts.share("\(root)/+", .in, as: Self.share)
        hub.accounts.share(replies, .out, as: Self.share)
    }

    private func keypad(takesPlainPins: Bool) -> String? {
        guard let topic = config.optional("keypad", .topic), !topic.isEmpty else { return nil }
        config.claim("the keypad at \(topic)", key: "keypad")
        hub.claims.claim(topic: topic)
        if hub.topics.isUnderPrefix(topic) || topic.hasPrefix(Self.pinRoot(hub.topics) + "/") {
            config.fault(
                "keypad", "it is among the hub's own topics, which dashboards read",
                fix: "Choose one like garage/keypad")
        }
        if !takesPlainPins {
            config.note("keypad", "it still sends plain PINs", fix: "Let no other client use its topic")
        }
        return topic
    }
}
