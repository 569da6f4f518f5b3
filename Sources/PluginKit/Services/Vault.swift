import FoundationEssentials
import HubCore
import Sealing

/// Seals secrets under the hub's key before they are stored.
public final class Vault {
    private let hub: Context
    private var box: SecretBox?
    /// Functions that each count stored secrets. While there are any secrets, a missing key file is not replaced by a
    /// new one.
    public var dependents: [() -> Int] = []

    /// Returns the vault that all plugins use.
    public static func shared(in hub: Context) -> Vault { hub.services.shared("vault", Vault.init) }

    private init(hub: Context) { self.hub = hub }

    /// Reads the key file, or makes it on first use.
    @discardableResult
    public func unlock() throws(Failure) -> SecretBox {
        if let box { return box }
        let isFirstUse = dependents.allSatisfy { $0() == 0 }
        do {
            let loaded = SecretBox(key: try hub.storage.secretKey(creating: isFirstUse))
            box = loaded
            return loaded
        } catch {
            throw isFirstUse
                ? error
                : Failure(
                    "\(error) Only master PINs work. Restore it and restart, or remove every PIN, key, pairing and password text."
                )
        }
    }

    public func seal(_ secret: some Sequence<UInt8>) throws(Failure) -> Data {
        Data(try unlock().seal(Array(secret), nonce: hub.randomBytes(SecretBox.nonceLength)))
    }

    /// Returns the secret, or nil if the key file is missing or is not the one that sealed it.
    public func open(_ sealed: Data) -> [UInt8]? { (try? unlock())?.open(Array(sealed)) }

    /// A keyed hash to look a secret up by. Nil until the vault is unlocked.
    public func fingerprint(_ secret: String) -> [UInt8]? { box?.fingerprint(secret) }
}
