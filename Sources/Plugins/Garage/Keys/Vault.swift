import FoundationEssentials
import HubCore
import Sealing

/// Seals secrets under the hub's key before they are stored.
final class Vault {
    private let hub: Context
    private var box: SecretBox?
    /// Each counts stored secrets. While there are any, a missing key file is not replaced by a new one.
    var dependents: [() -> Int] = []

    init(hub: Context) { self.hub = hub }

    @discardableResult
    func unlock() throws(Failure) -> SecretBox {
        if let box { return box }
        let isFirstUse = dependents.allSatisfy { $0() == 0 }
        do {
            let loaded = SecretBox(key: try hub.storage.secretKey(creating: isFirstUse))
            box = loaded
            return loaded
        } catch {
            throw isFirstUse
                ? error
                : Failure("\(error) Only master PINs work. Restore it and restart, or remove every PIN and key.")
        }
    }

    func seal(_ secret: some Sequence<UInt8>) throws(Failure) -> Data {
        Data(try unlock().seal(Array(secret), nonce: hub.randomBytes(SecretBox.nonceLength)))
    }

    /// Nil if the key file is missing, or is not the one that sealed it.
    func open(_ sealed: Data) -> [UInt8]? { (try? unlock())?.open(Array(sealed)) }

    func fingerprint(_ secret: String) -> [UInt8]? { box?.fingerprint(secret) }
}
