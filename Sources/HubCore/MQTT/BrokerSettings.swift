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

/// How to reach a broker and log in.
struct BrokerLogin: Sendable {
    let address: BrokerAddress
    var username: String?
    var password: String?
    var caFile: String?
}

extension BrokerLogin {
    init(_ config: Config) {
        self.init(
            address: config.value("url", .brokerURL), username: config.optional("username", .line),
            password: config.optional("password", .line.secret), caFile: config.file("ca_file"))
        if password != nil { config.require("username", example: "hubd") }
        if caFile != nil, !address.usesTLS {
            config.fault("ca_file", "an mqtt:// url uses no TLS", fix: "Start the url with mqtts://")
        }
    }
}

/// The `mqtt` key, as far as a client needs it.
package struct BrokerSettings: Sendable {
    let login: BrokerLogin
    let prefix: String

    /// With `privateAddress` there is no `url`.
    init(_ config: Config, otherwise privateAddress: BrokerAddress?) {
        login = privateAddress.map { BrokerLogin(address: $0) } ?? BrokerLogin(config)
        prefix = config.value("prefix", .topic, default: "hub")
        if prefix.hasSuffix("/") { config.fault("prefix", "it ends in a slash", fix: "Remove the slash") }
        for key in ["username", "password", "ca_file"] where privateAddress != nil && config.has(key) {
            config.fault(key, "this is for a broker of yours, but there is no url", fix: "Add url, or remove this")
        }
    }

    package init(_ config: Config) { self.init(config, otherwise: nil) }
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

    static var listenAddress: Format {
        Format(example: "127.0.0.1:1884", placeholder: BrokerAddress(host: "127.0.0.1", port: 1884)) {
            text throws(BadValue) in
            let address = BrokerAddress.parse(
                "mqtt://\(text.replacing("localhost", with: "127.0.0.1"))", defaultPort: 1884)
            guard let address, SocketAddress(address) != nil else {
                throw BadValue(
                    "is not an IP address and a port",
                    fix: "Write 127.0.0.1:1884 for this machine, or 0.0.0.0:1884 for the network")
            }
            return address
        }
    }
}
