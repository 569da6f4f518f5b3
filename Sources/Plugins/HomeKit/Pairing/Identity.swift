import FoundationEssentials
import HubCore
import Services

/// Who the bridge is to HomeKit, and who is paired with it. It is stored as one row, so it changes whole or not at all.
final class Identity {
    static let bridgeCategory = 2
    static let mostWrongCodes = 100

    struct Controller: Codable, Equatable {
        let id: String
        let publicKey: Data
        var isAdmin: Bool
        let added: Date
    }

    struct Record: Codable, Equatable {
        /// The bridge's id. It is written like a MAC address, but is not one.
        let deviceID: String
        /// Four characters by which the Home app finds the bridge whose QR code it has scanned.
        let setupID: String
        /// The seed of the signing key, followed by the digits of the setup code.
        let sealedSecrets: Data
        var controllers: [Controller] = []
        var wrongCodes = 0
    }

    /// All that is known once the secrets are unsealed.
    struct Unsealed {
        let record: Record
        let key: SigningKey
        let code: SetupCode
    }

    var onChange: () -> Void = {}
    private let hub: Context
    private let vault: Vault
    private let table: StoredTable<Record>
    let configuredCode: SetupCode?

    var record: Record? { table.rows["bridge"] }
    var controllers: [Controller] { record?.controllers ?? [] }

    init(code: SetupCode?, hub: Context) {
        self.hub = hub
        vault = .shared(in: hub)
        configuredCode = code
        table = hub.storage.credentials("identity") { _, record in
            record.controllers.map { "the pairing of the Apple Home controller \($0.id)" }
        }
        vault.dependents.append { [unowned self] in controllers.count }
    }

    /// Returns the record with its secrets unsealed. It makes the keys on first use.
    func unsealed() throws(Failure) -> Unsealed {
        if let record, let secrets = vault.open(record.sealedSecrets),
            let code = SetupCode(String(decoding: secrets.dropFirst(32), as: UTF8.self))
        {
            return Unsealed(
                record: record, key: SigningKey(seed: Array(secrets.prefix(32))), code: configuredCode ?? code)
        }
        guard controllers.isEmpty else {
            throw Failure("its keys were sealed with another key file. Restore that, or run `hubd homekit reset`")
        }
        try renew()
        return try unsealed()
    }

    /// Becomes a new bridge, which nobody is paired with.
    func renew() throws(Failure) {
        // The pairings go first, since the vault replaces a lost key file only when nothing depends on it.
        try change { $0.controllers = [] }
        let deviceID = hub.randomBytes(6).map { String(0x100 + Int($0), radix: 16, uppercase: true).dropFirst() }
        let setupID = hub.randomBytes(4).map { String($0 % 36, radix: 36, uppercase: true) }
        let secrets = try vault.seal(hub.randomBytes(32) + SetupCode.random().digits.utf8)
        try table.save(
            Record(deviceID: deviceID.joined(separator: ":"), setupID: setupID.joined(), sealedSecrets: secrets),
            as: "bridge")
        onChange()
    }

    func change(_ edit: (inout Record) -> Void) throws(Failure) {
        guard var changed = record else { return }
        edit(&changed)
        try table.save(changed, as: "bridge")
        onChange()
    }

    func note(_ sentence: String, by actor: String = HomeKit.key) { hub.journal.record("homekit", sentence, by: actor) }
}

extension Identity.Controller {
    /// Returns nil unless the message has an id and a key of the right size.
    init?(in message: TLV, isAdmin: Bool, added: Date) {
        guard let id = message.controllerID, let key = message[.publicKey], key.count == 32 else { return nil }
        self.init(id: id, publicKey: Data(key), isAdmin: isAdmin, added: added)
    }
}

extension TLV {
    var controllerID: String? {
        self[.identifier].flatMap { (1...36).contains($0.count) ? String(validating: $0, as: UTF8.self) : nil }
    }
}
