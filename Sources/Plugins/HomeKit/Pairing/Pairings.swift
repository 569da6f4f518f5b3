import FoundationEssentials
import HubCore
import Sealing

/// `/pair-verify`, by which a paired controller opens each connection, and `/pairings`, by which an admin manages others.
struct Pairings {
    private static let most = 16

    let identity: Identity
    let hub: Context

    /// With the last answer comes the secret under which all that follows it is encrypted.
    func verify(_ message: TLV, on connection: Connection) throws -> (answer: TLV, secret: [UInt8]?) {
        let begun = exchange(&connection.keyExchange, with: nil)
        if message[.state] == [1] {
            guard let keys = KeyExchange(with: message[.publicKey] ?? [], secret: hub.randomBytes(32)) else {
                throw PairingError.authentication
            }
            let bridge = try identity.unsealed()
            let id = Array(bridge.record.deviceID.utf8)
            let proof = TLV([.identifier: id, .signature: bridge.key.sign(keys.ours + id + keys.theirs)])
            connection.keyExchange = keys
            let sealed = keys.sessionKey.seal(proof.bytes, nonce: "PV-Msg02".utf8)
            return (TLV([.state: [2], .publicKey: keys.ours, .encryptedData: sealed]), nil)
        }
        guard message[.state] == [3], let keys = begun else { throw PairingError.unknown }
        let opened = keys.sessionKey.open(message[.encryptedData] ?? [], nonce: "PV-Msg03".utf8)
        guard let proof = opened.flatMap(TLV.init(parsing:)),
            let controller = identity.controllers.first(where: { $0.id == proof.controllerID }),
            SigningKey.verify(
                proof[.signature] ?? [], of: keys.theirs + Array(controller.id.utf8) + keys.ours,
                by: Array(controller.publicKey))
        else { throw PairingError.authentication }
        connection.controller = controller.id
        return (TLV([.state: [4]]), keys.shared)
    }

    func manage(_ message: TLV, for sender: String) throws -> TLV {
        guard identity.controllers.contains(where: { $0.id == sender && $0.isAdmin }) else {
            throw PairingError.authentication
        }
        var answer = TLV([.state: [2]])
        switch (message[.state], message[.method]) {
        case ([1], [3]): try add(message)
        case ([1], [4]): try remove(message)
        case ([1], [5]):
            for (index, controller) in identity.controllers.enumerated() {
                if index > 0 { answer.append(TLV([.separator: []])) }
                answer.append(
                    TLV([
                        .identifier: Array(controller.id.utf8), .publicKey: Array(controller.publicKey),
                        .permissions: [controller.isAdmin ? 1 : 0],
                    ]))
            }
        default: throw PairingError.unknown
        }
        return answer
    }

    /// Adds a controller. For one that is already known, it changes only whether that controller is an admin.
    private func add(_ message: TLV) throws {
        guard let new = Identity.Controller(in: message, isAdmin: message[.permissions] == [1], added: hub.now.date)
        else { throw PairingError.unknown }
        var all = identity.controllers
        if let known = all.firstIndex(where: { $0.id == new.id }) {
            guard all[known].publicKey == new.publicKey else { throw PairingError.unknown }
            all[known].isAdmin = new.isAdmin
        } else {
            guard all.count < Self.most else { throw PairingError.tooManyControllers }
            all.append(new)
        }
        try keep(all, "The HomeKit controller \(new.id.printable) was added\(new.isAdmin ? " as an admin" : "").")
    }

    private func remove(_ message: TLV) throws {
        guard let id = message.controllerID else { throw PairingError.unknown }
        try keep(identity.controllers.filter { $0.id != id }, "The HomeKit controller \(id.printable) was removed.")
    }

    /// Stores the controllers. Without an admin nobody could remove the others, so they all go with the last admin.
    private func keep(_ controllers: [Identity.Controller], _ news: String) throws(Failure) {
        guard controllers != identity.controllers else { return }
        let hasAdmin = controllers.contains(where: \.isAdmin)
        try identity.change { $0.controllers = hasAdmin ? controllers : [] }
        identity.note(hasAdmin ? news : "\(news) No admin is left, so the bridge is unpaired.")
    }
}

extension KeyExchange {
    fileprivate var sessionKey: SessionKey { SessionKey(from: shared, for: "Pair-Verify-Encrypt") }
}
