import HubCore
import Sealing

/// `/pair-setup`, by which the first controller proves the setup code and swaps long-term keys with the bridge.
final class PairSetup {
    /// For this long after its last step an attempt keeps others out.
    private static let patience = Duration.seconds(60)

    private enum Stage {
        case calculating
        case challenged(SRP)
        case proved(key: [UInt8])
    }

    private let hub: Context
    private let identity: Identity
    private var attempt: (connection: Connection, stage: Stage, since: Duration)?

    init(identity: Identity, hub: Context) {
        self.identity = identity
        self.hub = hub
    }

    /// A reset ends an attempt that was begun with the old code.
    func abandon() { attempt?.connection.close() }

    func answer(_ message: TLV, on connection: Connection, finish: @escaping (TLV) -> Void) {
        do {
            let bridge = try identity.unsealed()
            guard bridge.record.controllers.isEmpty else { throw PairingError.alreadyPaired }
            if case .calculating = attempt?.stage { throw PairingError.busy }
            if let attempt, attempt.connection !== connection, attempt.connection.isOpen,
                hub.now.uptime < attempt.since + Self.patience
            {
                throw PairingError.busy
            }
            // Each stage is good for one message, so that one challenge allows one guess.
            let stage = exchange(&attempt, with: nil).flatMap { $0.connection === connection ? $0.stage : nil }
            switch (message[.state], stage) {
            case ([1], _): try challenge(connection, for: bridge, finish: finish)
            case ([3], .challenged(let srp)): try check(message, against: srp, on: connection, finish: finish)
            case ([5], .proved(let key)): finish(try swapKeys(message, under: key, for: bridge))
            default: throw PairingError.unknown
            }
        } catch { finish(PairingError.refusal(error, of: message)) }
    }

    private func challenge(_ connection: Connection, for bridge: Identity.Unsealed, finish: @escaping (TLV) -> Void)
        throws
    {
        guard bridge.record.wrongCodes < Identity.mostWrongCodes else { throw PairingError.tooManyTries }
        calculate(for: connection, finish: finish) { [code = bridge.code.text] in
            SRP(code: code)
        } conclude: { srp in
            guard let srp else { return (nil, TLV([.state: [2], .error: [PairingError.unknown.rawValue]])) }
            return (.challenged(srp), TLV([.state: [2], .publicKey: srp.publicKey, .salt: srp.salt]))
        }
    }

    private func check(_ message: TLV, against srp: SRP, on connection: Connection, finish: @escaping (TLV) -> Void)
        throws
    {
        guard let proof = message[.proof], let key = message[.publicKey] else { throw PairingError.unknown }
        // A code counts as wrong until it is found right, so that neither a power cut nor a full disk gives a free
        // guess.
        try identity.change { $0.wrongCodes += 1 }
        calculate(for: connection, finish: finish) {
            srp.check(proof, publicKey: key)
        } conclude: { [identity] outcome in
            if let outcome { return (.proved(key: outcome.key), TLV([.state: [4], .proof: outcome.proof])) }
            let left = Identity.mostWrongCodes - (identity.record?.wrongCodes ?? 0)
            identity.note(
                "Someone tried to pair with HomeKit with a wrong code. "
                    + (left > 0 ? "Tries left: \(left)." : "Nobody can pair until `hubd homekit reset`."))
            return (nil, PairingError.refusal(PairingError.authentication, of: message))
        }
    }

    private func swapKeys(_ message: TLV, under secret: [UInt8], for bridge: Identity.Unsealed) throws -> TLV {
        let key = SessionKey(from: secret, for: "Pair-Setup-Encrypt")
        guard let theirs = key.open(message[.encryptedData] ?? [], nonce: "PS-Msg05".utf8).flatMap(TLV.init(parsing:)),
            let controller = Identity.Controller(in: theirs, isAdmin: true, added: hub.now.date),
            SigningKey.verify(
                theirs[.signature] ?? [],
                of: SessionKey(from: secret, for: "Pair-Setup-Controller-Sign").bytes + Array(controller.id.utf8)
                    + Array(controller.publicKey), by: Array(controller.publicKey))
        else { throw PairingError.authentication }
        try identity.change { ($0.controllers, $0.wrongCodes) = ([controller], 0) }
        identity.note("The HomeKit controller \(controller.id.printable) has paired, and can open the doors.")
        let id = Array(bridge.record.deviceID.utf8)
        let signed = SessionKey(from: secret, for: "Pair-Setup-Accessory-Sign").bytes + id + bridge.key.publicKey
        let ours = TLV([.identifier: id, .publicKey: bridge.key.publicKey, .signature: bridge.key.sign(signed)])
        return TLV([.state: [6], .encryptedData: key.seal(ours.bytes, nonce: "PS-Msg06".utf8)])
    }

    /// Runs `work` off the loop. `conclude` gives the next stage, if there is one, and the answer.
    private func calculate<Value: Sendable>(
        for connection: Connection, finish: @escaping (TLV) -> Void, _ work: @escaping @Sendable () -> Value?,
        conclude: @escaping (Value?) -> (Stage?, TLV)
    ) {
        attempt = (connection, .calculating, hub.now.uptime)
        hub.io?.run(work) { [self] result in
            let (stage, answer) = conclude(try? result.get())
            attempt = stage.map { (connection, $0, hub.now.uptime) }
            finish(answer)
        }
    }
}
