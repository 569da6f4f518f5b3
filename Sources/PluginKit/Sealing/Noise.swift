import CSodium

/// One direction of a Noise session: a key, and the count of the messages so far.
public struct NoiseCipher {
    fileprivate let key: SessionKey
    private var count: UInt64 = 0

    fileprivate init(key: [UInt8]) { self.key = SessionKey(bytes: key) }

    public mutating func seal(_ message: [UInt8]) -> [UInt8] { key.seal(message, nonce: nextNonce()) }
    public mutating func open(_ sealed: [UInt8]) -> [UInt8]? { key.open(sealed, nonce: nextNonce()) }

    private mutating func nextNonce() -> [UInt8] {
        defer { count += 1 }
        return withUnsafeBytes(of: count.littleEndian, Array.init)
    }
}

/// The initiator's side of `Noise_NNpsk0_25519_ChaChaPoly_SHA256`, with empty payloads.
public struct NoiseHandshake {
    private static let firstNonce = [UInt8](repeating: 0, count: 8)

    public private(set) var firstMessage: [UInt8] = []
    private let secret: [UInt8]
    private var hash: [UInt8]
    private var chainingKey: [UInt8]

    /// `key` is the shared one, and `secret` is random. Both have 32 bytes.
    public init(key: [UInt8], prologue: [UInt8], secret: [UInt8]) {
        self.secret = secret
        hash = Self.sha256(Array("Noise_NNpsk0_25519_ChaChaPoly_SHA256".utf8))
        chainingKey = hash
        mixHash(prologue)
        mixHash(mixKey(key))
        let ours = KeyExchange.publicKey(of: secret)
        mixHash(ours)
        let tag = SessionKey(bytes: mixKey(ours)).seal([], nonce: Self.firstNonce, header: hash)
        mixHash(tag)
        firstMessage = ours + tag
    }

    /// Takes the responder's message. Returns nil unless that proves that the responder has the shared key.
    public consuming func finish(with message: [UInt8]) -> (sending: NoiseCipher, receiving: NoiseCipher)? {
        guard let exchange = KeyExchange(with: Array(message.prefix(32)), secret: secret) else { return nil }
        mixHash(exchange.theirs)
        mixKey(exchange.theirs)
        let key = SessionKey(bytes: mixKey(exchange.shared))
        guard key.open(Array(message.dropFirst(32)), nonce: Self.firstNonce, header: hash) != nil else { return nil }
        let receiving = mixKey([])
        return (NoiseCipher(key: chainingKey), NoiseCipher(key: receiving))
    }

    private mutating func mixHash(_ data: [UInt8]) { hash = Self.sha256(hash + data) }

    /// Runs Noise's HKDF. The first output becomes the chaining key, and the second is returned.
    @discardableResult
    private mutating func mixKey(_ material: [UInt8]) -> [UInt8] {
        let key = Self.hmac(material, key: chainingKey)
        chainingKey = Self.hmac([1], key: key)
        return Self.hmac(chainingKey + [2], key: key)
    }

    private static func sha256(_ data: [UInt8]) -> [UInt8] {
        var digest = [UInt8](repeating: 0, count: 32)
        crypto_hash_sha256(&digest, data, UInt64(data.count))
        return digest
    }

    private static func hmac(_ data: [UInt8], key: [UInt8]) -> [UInt8] {
        var digest = [UInt8](repeating: 0, count: 32)
        crypto_auth_hmacsha256(&digest, data, UInt64(data.count), key)
        return digest
    }
}
