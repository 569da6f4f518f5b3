/// How to reach a broker and log in.
struct BrokerLogin: Sendable {
    let address: NetworkAddress
    var username: String?
    var password: String?
    var caFile: String?
    /// The configuration key under which this login is written, so that advice can name it.
    var section = "mqtt"
}

extension BrokerLogin {
    init(_ config: Config) {
        self.init(
            address: config.value("url", .brokerURL), username: config.optional("username", .line),
            password: config.optional("password", .line.secret), caFile: config.file("ca_file"),
            section: config.path)
        if password != nil { config.require("username", example: "hubd") }
        if caFile != nil, !address.usesTLS {
            config.fault("ca_file", "an mqtt:// url uses no TLS", fix: "Start the url with mqtts://")
        }
    }
}

/// The `mqtt` key, as far as a client needs it.
struct BrokerSettings: Sendable {
    let login: BrokerLogin
    let prefix: String

    /// `privateAddress` is given when the configuration has no `url`, and the hub runs its own broker.
    init(_ config: Config, otherwise privateAddress: NetworkAddress?) {
        login = privateAddress.map { BrokerLogin(address: $0) } ?? BrokerLogin(config)
        prefix = config.value("prefix", .topic, default: "hub")
        if prefix.hasSuffix("/") { config.fault("prefix", "it ends in a slash", fix: "Remove the slash") }
        for key in ["username", "password", "ca_file"] where privateAddress != nil && config.has(key) {
            config.fault(key, "this is for a broker of yours, but there is no url", fix: "Add url, or remove this")
        }
    }
}

extension Format<NetworkAddress> {
    fileprivate static var brokerURL: Format {
        let placeholder = NetworkAddress(host: "localhost", port: 8883, usesTLS: true)
        var format = Format(example: "mqtt://localhost:1883", placeholder: placeholder) { text throws(BadValue) in
            let usesTLS = text.lowercased().hasPrefix("mqtts://")
            guard usesTLS || text.lowercased().hasPrefix("mqtt://"),
                var address = NetworkAddress.parse(text, defaultPort: usesTLS ? 8883 : 1883)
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
}
