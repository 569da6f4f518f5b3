import FoundationEssentials
import HubCore
import Sealing
import Services

/// The clients that may send sealed commands, and what each has sent already. It answers `hubd key`.
final class Seals {
    private struct Client: Codable, Equatable {
        struct Seen: Codable, Equatable {
            let nonce: Data
            let time: Date
        }

        let sealedKey: Data
        var seen: [Seen] = []
        /// The newest time among the nonces that were forgotten. Nothing up to it is taken, wherever the clock is set.
        var floor = Date(timeIntervalSince1970: 0)
    }

    private static let freshness: TimeInterval = 30
    private static let longestRemembered: TimeInterval = 86400
    private static let noncesKept = 32

    private let hub: Context
    private let vault: Vault
    private let table: StoredTable<Client>

    init(vault: Vault, hub: Context) {
        self.hub = hub
        self.vault = vault
        table = hub.storage.credentials("clients") { name, _ in ["the key of \(name) for sealed commands"] }
        vault.dependents.append { [table] in table.rows.count }
        hub.commandLine.answer("key add") { [unowned self] in try add($0) }
        hub.commandLine.answer("key remove") { [unowned self] in try remove($0) }
        hub.commandLine.answer("key list") { [unowned self] _ in
            let listing = Listing(
                table.rows.sorted(by: \.key).map {
                    ["name": .string($0), "last_used": JSON($1.seen.last?.time.rfc3339)]
                })
            return .ok(["keys": listing.json], display: listing.text(ifEmpty: "No client has a key."))
        }
    }

    /// Returns the message inside a sealed command, once its nonce is on disk.
    func open(_ command: SealedCommand, door: String) throws(Reply) -> [UInt8] {
        guard var client = table.rows[command.client], let key = vault.open(client.sealedKey),
            let content = command.open(key: key), content.door == door
        else { throw .refused("bad_seal", "It is not sealed for this door with a key that the hub knows.") }
        let lead = content.time.timeIntervalSince(hub.now.date)
        let stale = Reply.refused(
            "stale", "Its time is over \(Int(Self.freshness)) s from the hub's. Check both clocks.")
        // A time this far off is a mistake, such as milliseconds for seconds. Remembering it would shut the client out
        // for ever.
        guard abs(lead) <= Self.longestRemembered else { throw stale }
        guard content.time > client.floor, !client.seen.contains(where: { $0.nonce == command.nonce }) else {
            throw .refused("replayed", "The hub has had this message, or many later ones, before.")
        }
        // A message that is dated too early is remembered too, or it could be sent again when its time has come.
        client.seen = (client.seen + [.init(nonce: command.nonce, time: content.time)]).sorted(by: \.time)
        if client.seen.count > Self.noncesKept { client.floor = client.seen.removeFirst().time }
        do { try table.save(client, as: command.client) } catch { throw .refused("not_stored", "\(error)") }
        guard abs(lead) <= Self.freshness else { throw stale }
        return content.message
    }

    private func add(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        guard table.rows[name] == nil else {
            throw Reply.refused("duplicate", "\(name) already has a key. Remove it first.")
        }
        let key = hub.randomBytes(SecretBox.keyLength)
        try table.save(Client(sealedKey: vault.seal(key)), as: name)
        hub.journal.record("client", "\(name) got a key for sealed commands.", by: arguments.user)
        let text = Data(key).base64EncodedString()
        return .ok(
            ["name": .string(name), "key": .string(text)],
            display: """
                # For `hubd send --client FILE`. Keep it private; the key is not shown again.
                name: \(name)
                key: \(text)
                mqtt:
                  url: \(hub.broker.address.usesTLS ? "mqtts" : "mqtt")://\(hub.broker.address)   # as the client reaches it
                  prefix: \(JSON.string(hub.topics.prefix).text)
                  # username, password and ca_file, if the broker needs them
                """)
    }

    private func remove(_ arguments: Arguments) throws -> Reply {
        let name = try arguments.operand("NAME", .name)
        guard table.rows[name] != nil else { throw Reply.refused("no_such_client", "\(name) has no key.") }
        try table.save(nil, as: name)
        hub.journal.record("client", "The key of \(name) for sealed commands was removed.", by: arguments.user)
        return .accepted("Removed the key of \(name).")
    }
}
