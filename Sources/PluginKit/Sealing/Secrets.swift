import CSodium
import FoundationEssentials

/// Compares two secrets in a time that does not depend on where they differ.
public func isSameSecret(_ a: String, _ b: String) -> Bool {
    sodium_memcmp(sha512(Array(a.utf8)), sha512(Array(b.utf8)), Int(crypto_hash_sha512_BYTES)) == 0
}

public func sha512(_ bytes: [UInt8]) -> [UInt8] {
    var hash = [UInt8](repeating: 0, count: Int(crypto_hash_sha512_BYTES))
    crypto_hash_sha512(&hash, bytes, UInt64(bytes.count))
    return hash
}

/// What to store in place of a long random token, so that the database does not give the token away.
public func fingerprint(_ token: String) -> String { Data(sha512(Array(token.utf8)).prefix(24)).base64EncodedString() }

/// Spells random bytes as a secret that a person can copy. Each byte gives five bits, as one of 32 characters that
/// cannot be mistaken for each other.
public func legibleSecret(from random: [UInt8]) -> String {
    let alphabet = Array("abcdefghijkmnpqrstuvwxyz23456789")
    return String(random.map { alphabet[Int($0) % alphabet.count] })
}
