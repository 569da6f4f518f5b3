/// The part of the `mqtt` key that sets up the private broker, and the Mosquitto configuration that follows from it.
struct PrivateBrokerSettings {
    static let socket = "mosquitto.sock"

    let listen: NetworkAddress
    /// Whether a client with no account may do anything.
    let trustsLocalClients: Bool
    let certificate: Certificate?
    let bridge: BridgeSettings?

    var usesTLS: Bool { certificate != nil }

    /// Returns nil if the configuration has a `url`, since the hub then runs no broker of its own.
    init?(_ config: Config, shares: [BridgeShare]) {
        guard !config.has("url") else {
            for key in ["listen", "cert_file", "key_file", "bridge", "trust_local_clients"] where config.has(key) {
                config.fault(key, "with a url the hub runs no broker of its own", fix: "Remove url or \(key)")
            }
            return nil
        }
        listen = config.listenAddress("listen", port: 1884)
        trustsLocalClients = config.value("trust_local_clients", .flag, default: false)
        if trustsLocalClients, !listen.isLoopback {
            config.fault(
                "trust_local_clients", "the broker listens on the network, so it would trust everyone there",
                fix: "Remove this, and make accounts with `hubd client add`")
        }
        certificate = config.certificate(listeningOn: listen)
        let offered = shares + [BridgeShare("states")]
        bridge = config.has("bridge") ? BridgeSettings(config.section("bridge"), shares: offered) : nil
    }

    /// Mosquitto runs in the data folder, where its other files are. It saves its messages in `snapshotFolder`.
    func configuration(snapshotFolder: String?) -> String {
        let lines =
            [
                "# Written by hubd at each start.",
                // Mosquitto started as root would change user, and the kernel would then not end it with the hub.
                "user root",
                // Once this many messages wait for a client, Mosquitto drops further ones silently. A flood reaches its
                // default of 1,000 in a moment.
                "max_queued_messages 100000",
                "set_tcp_nodelay true", "max_packet_size \(Limit.listBytes)", "log_dest stderr", "log_type error",
                "log_type notice", "log_timestamp false",
                "allow_anonymous \(trustsLocalClients)", "password_file mosquitto.passwords", "acl_file mosquitto.acl",
            ]
            + (snapshotFolder.map { ["persistence true", "persistence_location \($0)/", "autosave_interval 0"] } ?? [])
            + ["listener 0 \(Self.socket)", "listener \(listen.port) \(listen.host)"]
            + (certificate.map { ["certfile \($0.file)", "keyfile \($0.key)"] } ?? [])
        return lines.joined(separator: "\n") + "\n"
    }
}
