import CCrypto

/// Whether the key belongs to the first certificate. Both are in PEM, and a key with a passphrase does not count.
public func isKey(_ key: [UInt8], ofCertificate certificate: [UInt8]) -> Bool {
    func parse(_ text: [UInt8], with read: (OpaquePointer?) -> OpaquePointer?) -> OpaquePointer? {
        text.withUnsafeBytes {
            let source = BIO_new_mem_buf($0.baseAddress, Int32(clamping: $0.count))
            defer { BIO_free(source) }
            return source.flatMap(read)
        }
    }
    let parsedCertificate = parse(certificate) { PEM_read_bio_X509($0, nil, nil, nil) }
    // Without a callback OpenSSL would ask for the passphrase on the terminal.
    let parsedKey = parse(key) { PEM_read_bio_PrivateKey($0, nil, { _, _, _, _ in 0 }, nil) }
    defer {
        X509_free(parsedCertificate)
        EVP_PKEY_free(parsedKey)
        // libmosquitto would take an error that is left on this thread for its own.
        ERR_clear_error()
    }
    return parsedCertificate != nil && parsedKey != nil && X509_check_private_key(parsedCertificate, parsedKey) == 1
}
