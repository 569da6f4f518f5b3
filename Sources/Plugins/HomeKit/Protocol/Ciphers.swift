import CCrypto
import CSodium

/// ChaCha20-Poly1305, under a key that HKDF-SHA-512 derives from a shared secret.
struct SessionKey {
    static let tagLength = 16

    let bytes: [UInt8]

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
        bytes = key
    }

    /// Derives the key for one step of pairing, whose name gives the salt and the info.
    init(from secret: [UInt8], for step: String) { self.init(from: secret, salt: "\(step)-Salt", info: "\(step)-Info") }

    /// `nonce` has 8 bytes.
    func seal(_ message: [UInt8], nonce: some Sequence<UInt8>, header: [UInt8] = []) -> [UInt8] {
        var sealed = [UInt8](repeating: 0, count: message.count + Self.tagLength)
        crypto_aead_chacha20poly1305_ietf_encrypt(
            &sealed, nil, message, UInt64(message.count), header, UInt64(header.count), nil, [0, 0, 0, 0] + nonce, bytes
        )
        return sealed
    }

    func open(_ sealed: [UInt8], nonce: some Sequence<UInt8>, header: [UInt8] = []) -> [UInt8]? {
        var message = [UInt8](repeating: 0, count: max(0, sealed.count - Self.tagLength))
        let result = crypto_aead_chacha20poly1305_ietf_decrypt(
            &message, nil, nil, sealed, UInt64(sealed.count), header, UInt64(header.count), [0, 0, 0, 0] + nonce, bytes)
        return result == 0 ? message : nil
    }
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

/// The outcome of an X25519 exchange.
struct KeyExchange {
    let theirs: [UInt8]
    let ours: [UInt8]
    let shared: [UInt8]

    /// Returns nil for a key that is malformed, or that would make the secret known to anyone.
    init?(with theirs: [UInt8], secret: [UInt8]) {
        var ours = [UInt8](repeating: 0, count: 32)
        var shared = [UInt8](repeating: 0, count: 32)
        guard theirs.count == 32, crypto_scalarmult(&shared, secret, theirs) == 0 else { return nil }
        crypto_scalarmult_base(&ours, secret)
        self.theirs = theirs
        self.ours = ours
        self.shared = shared
    }
}
