import CCrypto

// These are the ciphers that devices prescribe and libsodium does not have.

/// One block of AES-128, with which Bluetooth hides an address.
public final class AESBlock {
    private let context = EVP_CIPHER_CTX_new()

    public init(key: UInt128) {
        withUnsafeBytes(of: key.bigEndian) {
            _ = EVP_EncryptInit_ex(
                context, EVP_aes_128_ecb(), nil, $0.assumingMemoryBound(to: UInt8.self).baseAddress, nil)
        }
    }

    deinit { EVP_CIPHER_CTX_free(context) }

    public func encrypt(_ block: UInt128) -> UInt128 {
        var block = block.bigEndian
        var length = Int32(0)
        withUnsafeMutableBytes(of: &block) {
            let bytes = $0.assumingMemoryBound(to: UInt8.self).baseAddress
            _ = EVP_EncryptUpdate(context, bytes, &length, bytes, 16)
        }
        return UInt128(bigEndian: block)
    }
}

/// A WebSocket's handshake needs this. It is no longer fit to keep anything secret.
public func sha1(_ message: [UInt8]) -> [UInt8] {
    var digest = [UInt8](repeating: 0, count: 20)
    EVP_Digest(message, message.count, &digest, nil, EVP_sha1(), nil)
    return digest
}

public func hmacSHA1(_ message: [UInt8], key: String) -> [UInt8] {
    var digest = [UInt8](repeating: 0, count: 20)
    HMAC(EVP_sha1(), key, Int32(key.utf8.count), message, message.count, &digest, nil)
    return digest
}
