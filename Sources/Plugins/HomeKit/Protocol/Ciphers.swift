import CCrypto
import CSodium
import Sealing

extension SessionKey {
    /// Derives a key from a shared secret, with HKDF-SHA-512.
    init(from secret: [UInt8], salt: String, info: String) {
        let context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, nil)
        defer { EVP_PKEY_CTX_free(context) }
        EVP_PKEY_derive_init(context)
        EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha512())
        EVP_PKEY_CTX_set1_hkdf_key(context, secret, Int32(secret.count))
        EVP_PKEY_CTX_set1_hkdf_salt(context, salt, Int32(salt.utf8.count))
        EVP_PKEY_CTX_add1_hkdf_info(context, info, Int32(info.utf8.count))
        var key = [UInt8](repeating: 0, count: 32)
        var length = 32
        precondition(EVP_PKEY_derive(context, &key, &length) == 1)
        self.init(bytes: key)
    }

    /// Derives the key for one step of pairing, whose name gives the salt and the info.
    init(from secret: [UInt8], for step: String) { self.init(from: secret, salt: "\(step)-Salt", info: "\(step)-Info") }
}

/// An Ed25519 key pair.
struct SigningKey {
    private(set) var publicKey = [UInt8](repeating: 0, count: 32)
    private var secretKey = [UInt8](repeating: 0, count: 64)

    init(seed: [UInt8]) {
        precondition(seed.count == 32)
        var publicKey = publicKey
        var secretKey = secretKey
        crypto_sign_seed_keypair(&publicKey, &secretKey, seed)
        self.publicKey = publicKey
        self.secretKey = secretKey
    }

    func sign(_ message: [UInt8]) -> [UInt8] {
        var signature = [UInt8](repeating: 0, count: 64)
        crypto_sign_detached(&signature, nil, message, UInt64(message.count), secretKey)
        return signature
    }

    static func verify(_ signature: [UInt8], of message: [UInt8], by publicKey: [UInt8]) -> Bool {
        signature.count == 64 && publicKey.count == 32
            && crypto_sign_verify_detached(signature, message, UInt64(message.count), publicKey) == 0
    }
}
