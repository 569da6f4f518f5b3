import FoundationEssentials
import HubCore
import Sealing

/// Seals secrets under the hub's key before they are stored.
final class Vault {
    private let hub: Context
    private var box: SecretBox?

    init(hub: Context) { self.hub = hub }

    /// Reads the key file, or with `creating` makes one if there is none.
    @discardableResult
    func unlock(creating: Bool) throws(Failure) -> SecretBox {
        if let box { return box }
        let loaded = SecretBox(key: try hub.secretKey(creating: creating))
        box = loaded
        return loaded
    }

    func seal(_ secret: some Sequence<UInt8>) throws(Failure) -> Data {
        Data(try unlock(creating: true).seal(Array(secret), nonce: hub.randomBytes(SecretBox.nonceLength)))
    }

    /// Nil if the key file is missing, or is not the one that sealed it.
    func open(_ sealed: Data) -> [UInt8]? { (try? unlock(creating: false))?.open(Array(sealed)) }

    func fingerprint(_ secret: String) -> [UInt8]? { box?.fingerprint(secret) }
}
