import CCrypto

/// Whether the key belongs to the first certificate, and the chain after that is whole. Both are in PEM, and a key with a passphrase does not count.
public func isKey(_ key: [UInt8], ofCertificate certificate: [UInt8]) -> Bool {
    func parse(_ text: [UInt8], with read: (OpaquePointer?) -> OpaquePointer?) -> OpaquePointer? {
        text.withUnsafeBytes {
            let source = BIO_new_mem_buf($0.baseAddress, Int32(clamping: $0.count))
            defer { BIO_free(source) }
            return source.flatMap(read)
        }
    }
    var chainLength = 1
    let parsedCertificate = parse(certificate) { source in
        let first = PEM_read_bio_X509(source, nil, nil, nil)
        while let next = PEM_read_bio_X509(source, nil, nil, nil) {
            X509_free(next)
            chainLength += 1
        }
        return first
    }
    // Without a callback OpenSSL would ask for the passphrase on the terminal.
    let parsedKey = parse(key) { PEM_read_bio_PrivateKey($0, nil, { _, _, _, _ in 0 }, nil) }
    defer {
        X509_free(parsedCertificate)
        EVP_PKEY_free(parsedKey)
        // libmosquitto would take an error that is left on this thread for its own.
        ERR_clear_error()
    }
    let isWhole = certificate.ranges(of: Array("-----BEGIN CERTIFICATE".utf8)).count == chainLength
    return isWhole && parsedCertificate != nil && parsedKey != nil
        && X509_check_private_key(parsedCertificate, parsedKey) == 1
}
