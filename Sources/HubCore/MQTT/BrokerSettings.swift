import FoundationEssentials

struct BrokerAddress: Sendable, CustomStringConvertible {
    let host: String
    let port: Int
    var usesTLS = false

    var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }
    var isLoopback: Bool {
        host == "::1" || host == "localhost" || SocketAddress(self) != nil && host.hasPrefix("127.")
    }

    /// Takes the host and port of a URL that has nothing else.
    fileprivate static func parse(_ url: String, defaultPort: Int) -> BrokerAddress? {
        guard let parts = URLComponents(string: url), let host = parts.host, !host.isEmpty, parts.user == nil,
            ["", "/"].contains(parts.path), parts.query == nil, (1...65535).contains(parts.port ?? defaultPort)
        else { return nil }
        return BrokerAddress(host: host.filter { !"[]".contains($0) }, port: parts.port ?? defaultPort)
    }
}

/// The `mqtt` key.
struct BrokerSettings: Sendable {
    /// The hub runs this broker itself.
    let isPrivate: Bool
    let address: BrokerAddress
    let username: String?
    let password: String?
    let caFile: String?
    let prefix: String

    init(_ config: Config) {
        let url = config.optional("url", .brokerURL)
        isPrivate = url == nil
        address = url ?? config.value("listen", .listenAddress, default: BrokerAddress(host: "127.0.0.1", port: 1884))
        username = config.optional("username", .text)
        password = config.optional("password", .text.secret)
        caFile = config.has("ca_file") ? config.path("ca_file", default: "") : nil
        prefix = config.value("prefix", .topic, default: "hub")

        if url != nil, config.has("listen") {
            config.fault("listen", "with a url the hub runs no broker of its own", fix: "Remove url or listen")
        }
        for key in ["username", "password", "ca_file"] where isPrivate && config.has(key) {
            config.fault(key, "this is for a broker of yours, but there is no url", fix: "Add url, or remove this")
        }
        if !isPrivate, password != nil, username == nil { config.require("username", example: "hubd") }
        if let caFile, !FileManager.default.isReadableFile(atPath: caFile) {
            config.fault("ca_file", "cannot read \(caFile)", fix: "Check the path and its permissions")
        }
        if caFile != nil, url?.usesTLS == false {
            config.fault("ca_file", "an mqtt:// url uses no TLS", fix: "Start the url with mqtts://")
        }
        if prefix.hasSuffix("/") { config.fault("prefix", "it ends in a slash", fix: "Remove the slash") }
    }
}

extension Format<BrokerAddress> {
    fileprivate static var brokerURL: Format {
        let placeholder = BrokerAddress(host: "localhost", port: 8883, usesTLS: true)
        var format = Format(example: "mqtt://localhost:1883", placeholder: placeholder) { text throws(BadValue) in
            let usesTLS = text.lowercased().hasPrefix("mqtts://")
            guard usesTLS || text.lowercased().hasPrefix("mqtt://"),
                var address = BrokerAddress.parse(text, defaultPort: usesTLS ? 8883 : 1883)
            else {
                throw BadValue(
                    "is not a broker's address",
                    fix: "Write mqtt://HOST:PORT or mqtts://HOST:PORT, with any login under username and password")
            }
            address.usesTLS = usesTLS
            return address
        }.shown { "\($0.usesTLS ? "mqtts" : "mqtt")://\($0)" }
        format.hidesFaultyValue = true
        return format
    }

    fileprivate static var listenAddress: Format {
        Format(example: "127.0.0.1:1884", placeholder: BrokerAddress(host: "", port: 0)) { text throws(BadValue) in
            let address = BrokerAddress.parse(
                "mqtt://\(text.replacing("localhost", with: "127.0.0.1"))", defaultPort: 1884)
            guard let address, address.isLoopback else {
                throw BadValue("is not a loopback address", fix: "Write it like 127.0.0.1:1884")
            }
            return address
        }
    }
}
