import CSodium

/// ChaCha20-Poly1305 under one key, as HomeKit and ESPHome use it.
public struct SessionKey {
    public static let tagLength = 16

    public let bytes: [UInt8]

    public init(bytes: [UInt8]) {
        precondition(bytes.count == 32)
        self.bytes = bytes
    }

    /// `nonce` has 8 bytes.
    public func seal(_ message: [UInt8], nonce: some Sequence<UInt8>, header: [UInt8] = []) -> [UInt8] {
        var sealed = [UInt8](repeating: 0, count: message.count + Self.tagLength)
        crypto_aead_chacha20poly1305_ietf_encrypt(
            &sealed, nil, message, UInt64(message.count), header, UInt64(header.count), nil, [0, 0, 0, 0] + nonce, bytes
        )
        return sealed
    }

    public func open(_ sealed: [UInt8], nonce: some Sequence<UInt8>, header: [UInt8] = []) -> [UInt8]? {
        var message = [UInt8](repeating: 0, count: max(0, sealed.count - Self.tagLength))
        let result = crypto_aead_chacha20poly1305_ietf_decrypt(
            &message, nil, nil, sealed, UInt64(sealed.count), header, UInt64(header.count), [0, 0, 0, 0] + nonce, bytes)
        return result == 0 ? message : nil
    }
}

/// The outcome of an X25519 exchange.
public struct KeyExchange {
    public let theirs: [UInt8]
    public let ours: [UInt8]
    public let shared: [UInt8]

    /// Returns nil for a key that is malformed, or that would make the secret known to anyone.
    public init?(with theirs: [UInt8], secret: [UInt8]) {
        var shared = [UInt8](repeating: 0, count: 32)
        guard theirs.count == 32, crypto_scalarmult(&shared, secret, theirs) == 0 else { return nil }
        self.theirs = theirs
        ours = Self.publicKey(of: secret)
        self.shared = shared
    }

    static func publicKey(of secret: [UInt8]) -> [UInt8] {
        var key = [UInt8](repeating: 0, count: 32)
        crypto_scalarmult_base(&key, secret)
        return key
    }
}
