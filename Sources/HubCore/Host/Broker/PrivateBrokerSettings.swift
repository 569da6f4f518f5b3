/// The part of the `mqtt` key that sets up the private broker, and the Mosquitto configuration that follows from it.
struct PrivateBrokerSettings {
    static let socket = "mosquitto.sock"

    private struct Bridge {
        let login: BrokerLogin
        let shares: [BridgeShare]
    }

    let listen: NetworkAddress
    /// Whether a client with no account may do anything.
    let trustsLocalClients: Bool
    private let certificate: (file: String, key: String)?
    private let bridge: Bridge?

    var usesTLS: Bool { certificate != nil }
    var bridgeAddress: NetworkAddress? { bridge?.login.address }

    /// Nil if there is a `url`.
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
        bridge =
            config.has("bridge") ? Self.bridge(config.section("bridge"), shares: shares + [BridgeShare("states")]) : nil
    }

    private static func bridge(_ config: Config, shares: [BridgeShare]) -> Bridge {
        let login = BrokerLogin(config)
        if !login.address.usesTLS, !login.address.isLoopback {
            config.note("url", "the bridge is not encrypted", fix: "Start the url with mqtts://")
        }
        let chosen = config.has("share") ? config.list("share", .word(shares.map(\.name))) : nil
        return Bridge(
            login: login, shares: shares.filter { chosen?.contains($0.name) ?? $0.isUsual }.sorted(by: \.name))
    }

    /// Mosquitto runs in the data folder, where its other files are.
    func configuration(topics: Topics, grants: Grants) throws(Failure) -> String {
        let lines =
            [
                "# Written by hubd at each start.",
                // Mosquitto started as root would change user, and the kernel would then not end it with the hub.
                "user root",
                // So that no stale reading, position or secret outlives it.
                "persistence false",
                // Once this many wait for a client, Mosquitto drops further ones silently. A flood reaches its default
                // of 1,000 in a moment.
                "max_queued_messages 100000",
                "set_tcp_nodelay true", "max_packet_size \(Limit.listBytes)", "log_dest stderr", "log_type error",
                "log_type notice", "log_timestamp false",
                "allow_anonymous \(trustsLocalClients)", "password_file mosquitto.passwords", "acl_file mosquitto.acl",
                "listener 0 \(Self.socket)", "listener \(listen.port) \(listen.host)",
            ] + (certificate.map { ["certfile \($0.file)", "keyfile \($0.key)"] } ?? [])
            + (try bridgeLines(topics, grants))
        return lines.joined(separator: "\n") + "\n"
    }

    /// The connections to the outside broker.
    func links(_ grants: Grants) -> [(name: String, version: String, routes: [(String, String)])] {
        guard let bridge else { return [] }
        // QoS 1 has the outside broker keep messages while the line is down.
        func routes(of share: BridgeShare) -> [(String, String)] {
            (grants.routes[share.name] ?? []).sorted(by: \.filter).map {
                ($0.filter, "\($0.flow) \(share.isKept ? 1 : 0)")
            }
        }
        // Under MQTT 5 Mosquitto's bridge asks for no session, so nothing would be kept. Replies need MQTT 5.
        let kept = bridge.shares.filter(\.isKept).map { (name: $0.name, version: "mqttv311", routes: routes(of: $0)) }
        let rest = (name: "rest", version: "mqttv50", routes: bridge.shares.filter { !$0.isKept }.flatMap(routes))
        return (kept + [rest]).filter { !$0.routes.isEmpty }
    }

    private func bridgeLines(_ topics: Topics, _ grants: Grants) throws(Failure) -> [String] {
        guard let bridge else { return [] }
        let links = links(grants)
        let shared = links.flatMap(\.routes)
        if let (topic, _) = shared.first(where: { $0.0.contains(" ") }) {
            throw Failure("Mosquitto cannot bridge the topic \"\(topic)\", which has a space. Rename it.")
        }
        guard !shared.isEmpty else {
            throw Failure("mqtt.bridge has nothing to share. Set its share to something that this hub has.")
        }
        let login = bridge.login
        let trust = login.caFile.map { "bridge_cafile \($0)" } ?? "bridge_capath /etc/ssl/certs"
        return links.flatMap { name, version, routes in
            [
                "connection \(name)", "address \(login.address.host):\(login.address.port)",
                "remote_clientid hubd-\(topics.prefix.filter { $0.isLetter || $0.isNumber })-\(name)",
                "bridge_protocol_version \(version)", "cleansession false", "restart_timeout 2 30",
                // A private bridge asks for the version 0x84, at which HiveMQ and VerneMQ hang up.
                "try_private false", "notifications true", "notifications_local_only true",
                "notification_topic \(topics.bridgeState)/\(name)",
                login.username.map { "remote_username \($0)" }, login.password.map { "remote_password \($0)" },
                login.address.usesTLS ? trust : nil,
            ].compactMap(\.self) + routes.map { "topic \($0) \($1)" }
        }
    }
}
