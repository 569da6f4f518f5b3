import HubCore
import Sealing

/// Decides whose commands reach a door.
final class DoorAccess {
    static let pinRequired = Reply.refused("pin_required", "Send it with a PIN, or allow it with trust_broker.")
    private static let trustable = ["open", "close", "stop", "toggle", "hold", "auto_close"]

    private let trusted: Set<String>
    private let obey: (Door.Command, Door.Asker) -> Reply

    init(_ config: Config, cover: Entity, hub: Context, obey: @escaping (Door.Command, Door.Asker) -> Reply) {
        self.obey = obey
        trusted = Set(config.list("trust_broker", Self.trust).joined())
        let master = config.optional("master_pin", PinMessage.pinFormat)
        hub.onPinMessage(for: cover) { message in
            guard let request = PinMessage(message.payload) else { return PinMessage.malformed }
            guard let master, isSameSecret(request.pin, master) else {
                return .refused("wrong_pin", "That PIN is wrong.")
            }
            return obey(request.command, Door.Asker(name: "master", reason: "the master PIN came through the broker"))
        }
    }

    /// Nil if the sender needs a PIN for this.
    func asker(_ origin: Origin, wanting permission: String) -> Door.Asker? {
        switch origin {
        case .local(let name, let reason): Door.Asker(name: name, reason: reason ?? "\(name) asked")
        case .broker:
            trusted.contains(permission) ? Door.Asker(name: "broker", reason: "a client of the broker asked") : nil
        }
    }

    func takeCommands(on entity: Entity, _ commands: KeyValuePairs<String, Door.Command>) {
        entity.onCommand { [self] word, origin in
            guard let command = commands.first(where: { $0.key == word })?.value else {
                return .refused("malformed", "Send one of \(commands.map(\.key).joined(separator: ", ")).")
            }
            let permission = command == .release ? "hold" : command.rawValue.lowercased()
            return asker(origin, wanting: permission).map { obey(command, $0) } ?? Self.pinRequired
        }
    }

    private static var trust: Format<[String]> {
        Format(example: "[close, hold]", placeholder: []) { text throws(BadValue) in
            let word = text.lowercased()
            if trustable.contains(word) { return [word] }
            if ["true", "yes", "on"].contains(word) { return trustable }
            if ["false", "no", "off"].contains(word) { return [] }
            throw BadValue("is no command", fix: "Write true, false, or a list of \(trustable.joined(separator: ", "))")
        }.shown { .string($0.joined(separator: ", ")) }
    }
}
