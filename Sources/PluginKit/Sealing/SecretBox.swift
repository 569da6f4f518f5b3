import CSodium

/// libsodium's secretbox, as bytes that travel: the nonce, the tag, then the ciphertext.
public struct SecretBox {
    public static let keyLength = Int(crypto_secretbox_KEYBYTES)
    public static let nonceLength = Int(crypto_secretbox_NONCEBYTES)
    private static let tagLength = Int(crypto_secretbox_MACBYTES)

    private let key: [UInt8]

    /// Pads the key with zeros or cuts it to length, as OwnTracks does.
    public init(key: some Sequence<UInt8>) {
        precondition(sodium_init() >= 0)
        self.key = Array((key + Array(repeating: 0, count: Self.keyLength)).prefix(Self.keyLength))
    }

    public func seal(_ message: [UInt8], nonce: [UInt8]) -> [UInt8] {
        precondition(nonce.count == Self.nonceLength)
        var sealed = [UInt8](repeating: 0, count: Self.tagLength + message.count)
        crypto_secretbox_easy(&sealed, message, UInt64(message.count), nonce, key)
        return nonce + sealed
    }

    /// Returns the message, or nil unless the box was sealed with this key and is unchanged.
    public func open(_ box: [UInt8]) -> [UInt8]? {
        guard box.count > Self.nonceLength + Self.tagLength else { return nil }
        let sealed = Array(box[Self.nonceLength...])
        var message = [UInt8](repeating: 0, count: sealed.count - Self.tagLength)
        return crypto_secretbox_open_easy(&message, sealed, UInt64(sealed.count), box, key) == 0 ? message : nil
    }

    /// A keyed hash, by which a secret can be looked up without the search's timing telling anything about it.
    public func fingerprint(_ secret: String) -> [UInt8] {
        var subkey = [UInt8](repeating: 0, count: Self.keyLength)
        crypto_kdf_derive_from_key(&subkey, Self.keyLength, 1, "hubd-idx", key)
        var hash = [UInt8](repeating: 0, count: 16)
        crypto_generichash(&hash, 16, Array(secret.utf8), UInt64(secret.utf8.count), subkey, subkey.count)
        return hash
    }
}
