import FoundationEssentials

extension Config {
    /// Where a server listens: on loopback unless the key says otherwise.
    public func listenAddress(_ key: String, port: Int) -> NetworkAddress {
        let loopback = NetworkAddress(host: "127.0.0.1", port: port)
        let format = Format(example: "\(loopback)", placeholder: loopback) { text throws(BadValue) in
            let address = NetworkAddress.parse(
                "tcp://\(text.replacing("localhost", with: "127.0.0.1"))", defaultPort: port)
            guard let address, SocketAddress(address) != nil else {
                throw BadValue(
                    "is not an IP address and a port",
                    fix: "Write \(loopback) for this machine, or 0.0.0.0:\(port) for the network")
            }
            return address
        }
        return value(key, format, default: loopback)
    }

    /// The files for a server's TLS. Without them, one that listens to the network gets a note.
    public func certificate(listeningOn address: NetworkAddress) -> Certificate? {
        let faultsBefore = findings.faults.count
        let (file, key) = (file("cert_file"), file("key_file"))
        for (name, path, mark) in [("cert_file", file, "CERTIFICATE-----"), ("key_file", key, "PRIVATE KEY-----")] {
            guard let content = path.flatMap(FileManager.default.contents),
                content.firstRange(of: Data(mark.utf8)) == nil
            else { continue }
            fault(name, "it holds no \(mark.dropLast(5).lowercased()) in PEM", fix: "Name the right file")
        }
        if file != nil { require("key_file", example: "server.key") }
        if key != nil { require("cert_file", example: "server.pem") }
        if !address.isLoopback, file == nil {
            note("listen", "passwords and PINs cross the network unencrypted", fix: "Add cert_file and key_file")
        }
        guard let file, let key else { return nil }
        let certificate = Certificate(file: file, key: key)
        if findings.faults.count == faultsBefore, !certificate.isUsable {
            fault(
                "key_file", "it is not the key of cert_file, or one of the two is damaged",
                fix: "Name a whole pair, whose key has no passphrase")
        }
        return certificate
    }
}
