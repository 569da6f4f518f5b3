import CSodium

/// Compares two secrets of up to 32 bytes in a time that depends on neither their content nor their lengths.
package func isSameSecret(_ a: String, _ b: String) -> Bool {
    func padded(_ text: String) -> [UInt8] { Array((text.utf8 + Array(repeating: 0, count: 32)).prefix(32)) }
    return sodium_memcmp(padded(a), padded(b), 32) == 0
}

package func sha512(_ bytes: [UInt8]) -> [UInt8] {
    var hash = [UInt8](repeating: 0, count: Int(crypto_hash_sha512_BYTES))
    crypto_hash_sha512(&hash, bytes, UInt64(bytes.count))
    return hash
}
