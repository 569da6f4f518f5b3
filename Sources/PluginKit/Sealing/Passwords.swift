import CSodium

/// Argon2id of a password that a person chose, with its salt. It takes 16 MiB and a while, so call it off the loop.
public func hashPassword(_ password: String) -> String? {
    var hash = [CChar](repeating: 0, count: Int(crypto_pwhash_STRBYTES))
    guard sodium_init() >= 0, crypto_pwhash_str(&hash, password, UInt64(password.utf8.count), 4, 16 << 20) == 0 else {
        return nil
    }
    return String(decoding: hash.prefix { $0 != 0 }.map(UInt8.init), as: UTF8.self)
}

/// Whether the password fits the hash. This is as slow as ``hashPassword(_:)``.
public func isPassword(_ password: String, of hash: String) -> Bool {
    sodium_init() >= 0 && crypto_pwhash_str_verify(hash, password, UInt64(password.utf8.count)) == 0
}
