import HubCore
import Synchronization

/// The IP addresses that start with the same bits, such as `192.168.1.0/24`. A single address is a network too.
struct Network {
    static let loopback = ["127.0.0.0/8", "::1"].compactMap(Network.init)

    private let prefix: [UInt8]
    private let length: Int

    init?(_ text: String) {
        let parts = text.split(separator: "/", maxSplits: 1, omittingEmptySubsequences: false).map(String.init)
        guard let bytes = Self.bytes(of: parts[0]), let length = parts.count > 1 ? Int(parts[1]) : bytes.count * 8,
            (1...bytes.count * 8).contains(length)
        else { return nil }
        prefix = bytes
        self.length = length
    }

    func contains(_ address: String) -> Bool {
        guard let bytes = Self.bytes(of: address), bytes.count == prefix.count else { return false }
        return (0..<length).allSatisfy { (bytes[$0 / 8] ^ prefix[$0 / 8]) & (0x80 >> ($0 % 8)) == 0 }
    }

    private static func bytes(of address: String) -> [UInt8]? {
        SocketAddress(NetworkAddress(host: address, port: 0))?.bytes
    }
}

/// Works out who a server's clients are, and keeps any one of them from taking all its connections.
///
/// A direct client is counted by its connections. A trusted proxy has no limit, since all its clients share its
/// address. Each of those clients is counted by its open requests instead.
final class Clients: Sendable {
    private static let connectionsPerAddress = 48

    private let proxies: [Network]
    private let serverUsesTLS: Bool
    private let counts = Mutex<[String: Int]>([:])

    init(trusting proxies: [Network], serverUsesTLS: Bool) {
        self.proxies = proxies
        self.serverUsesTLS = serverUsesTLS
    }

    /// Returns the address and the scheme of a request's client. `peer` is the other end of the request's connection.
    func client(behind peer: String, headers: [String: String]) -> (address: String, usesTLS: Bool) {
        guard isProxy(peer) else { return (peer, serverUsesTLS) }
        // A proxy puts its own entry last. The client may have forged the entries before it.
        func entry(_ name: String) -> String? { headers[name]?.split(separator: ",").last?.trimmed }
        return (
            entry("x-forwarded-for")?.abridged(to: 50).printable ?? peer,
            entry("x-forwarded-proto").map { $0.lowercased() == "https" } ?? serverUsesTLS
        )
    }

    func hasRoom(for address: String) -> Bool {
        counts.withLock { $0[address] ?? 0 } < Self.connectionsPerAddress || isProxy(address)
    }

    func count(_ change: Int, for address: String) {
        counts.withLock {
            let count = $0[address, default: 0] + change
            $0[address] = count > 0 ? count : nil
        }
    }

    private func isProxy(_ address: String) -> Bool { proxies.contains { $0.contains(address) } }
}
