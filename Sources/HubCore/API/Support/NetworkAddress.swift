import FoundationEssentials

/// A host and a port.
public struct NetworkAddress: Sendable, CustomStringConvertible {
    /// A name, or an IP address without brackets.
    public let host: String
    public let port: Int
    public internal(set) var usesTLS = false

    public init(host: String, port: Int, usesTLS: Bool = false) {
        self.host = host
        self.port = port
        self.usesTLS = usesTLS
    }

    public var description: String { host.contains(":") ? "[\(host)]:\(port)" : "\(host):\(port)" }

    /// Whether only this machine can reach the address.
    public var isLoopback: Bool { host == "localhost" || SocketAddress(self)?.scope == .loopback }

    /// The address, with this machine's name in place of "all addresses".
    public var asSeenByClients: NetworkAddress {
        SocketAddress(self)?.scope == .unspecified
            ? NetworkAddress(host: "\(OS.hostName).local", port: port, usesTLS: usesTLS) : self
    }

    /// Takes the host and port of a URL that has nothing else.
    public static func parse(_ url: String, defaultPort: Int) -> NetworkAddress? {
        guard let parts = URLComponents(string: url), let host = parts.host, !host.isEmpty, parts.user == nil,
            ["", "/"].contains(parts.path), parts.query == nil, (1...65535).contains(parts.port ?? defaultPort)
        else { return nil }
        return NetworkAddress(host: host.filter { !"[]".contains($0) }, port: parts.port ?? defaultPort)
    }
}
