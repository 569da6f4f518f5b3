import HubCore

/// A port on which a plugin serves HTTP, as its keys `listen`, `cert_file`, `key_file` and `trusted_proxies` say.
///
///     Listener(config, port: 8080).serve("the pump's API", hub: hub) { $0.respond(WebResponse(.ok)) }
public struct Listener {
    /// The help for those keys but `listen`.
    public static let help = [
        "cert_file": "A certificate in PEM, for HTTPS.", "key_file": "Its key.",
        "trusted_proxies":
            "The addresses or networks of reverse proxies, whose `X-Forwarded-For` and `X-Forwarded-Proto` count. Loopback if left out.",
    ]

    private let address: NetworkAddress
    private let certificate: Certificate?
    private let proxies: [Network]

    public var usesTLS: Bool { certificate != nil }
    /// The address at which clients reach the port.
    public var url: String { "\(usesTLS ? "https" : "http")://\(address.asSeenByClients)" }

    public init(_ config: Config, port: Int) {
        address = config.listenAddress("listen", port: port)
        certificate = config.certificate(listeningOn: address)
        let network = Format<Network?>(example: "192.168.1.5", placeholder: nil) { text throws(BadValue) in
            guard let network = Network(text) else {
                throw BadValue("is not an IP address or a network", fix: "Write it like 192.168.1.5 or 172.17.0.0/16")
            }
            return network
        }
        let listed = config.list("trusted_proxies", network).compactMap(\.self)
        proxies = config.has("trusted_proxies") ? listed : Network.loopback
    }

    /// Once the hub starts, calls `answer` on the loop with each whole request. `name` stands for the server in the log.
    public func serve(_ name: String, at publicURL: String? = nil, hub: Context, answer: @escaping (Exchange) -> Void) {
        let title = name.prefix(1).uppercased() + name.dropFirst()
        let health = DeviceHealth("\(title) at \(address)", hub: hub)
        func take(_ exchange: Exchange) {
            guard let (upgrade, use) = exchange.takeUpgrade() else { return answer(exchange) }
            use(WebSocket(upgrade, hub: hub))
        }
        func start() {
            guard let io = hub.io else { return }
            do {
                let server = try Server(on: address, certificate: certificate, trusting: proxies)
                io.watch(server.inbox.descriptor) {
                    hub.longWork.forEach(of: server.inbox.takeAll(), about: name, take)
                }
                certificate?.watch(for: name, hub: hub, renew: server.startDaemon)
                health.recovered()
                hub.log("\(title) is at \(publicURL ?? url).")
            } catch {
                health.failed(error, retrying: start)
            }
        }
        hub.onStart(start)
    }
}
