import Glibc

/// A numeric IP address and a port.
public final class SocketAddress {
    /// Who can use an address.
    public enum Scope: Sendable {
        /// `0.0.0.0` or `::`, which stand for all of this machine's addresses.
        case unspecified
        case loopback
        /// A private or link-local network.
        case local
        case global
    }

    private let info: UnsafeMutablePointer<addrinfo>

    /// Returns nil if the host is a name rather than an IP address.
    public init?(_ address: NetworkAddress) {
        var hints = addrinfo()
        hints.ai_flags = AI_NUMERICHOST
        var found: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(address.host, String(address.port), &hints, &found) == 0, let found else { return nil }
        info = found
    }

    deinit { freeaddrinfo(info) }

    /// The 4 bytes of an IPv4 address, or the 16 of an IPv6 address.
    public var bytes: [UInt8] {
        let raw = UnsafeRawBufferPointer(start: info.pointee.ai_addr, count: Int(info.pointee.ai_addrlen))
        var bytes = Array(info.pointee.ai_family == AF_INET ? raw[4..<8] : raw[8..<24])
        // A server on IPv6 sees IPv4 clients as ::ffff:a.b.c.d.
        if bytes.starts(with: Array(repeating: 0, count: 10) + [0xFF, 0xFF]) { bytes.removeFirst(12) }
        return bytes
    }

    public var scope: Scope {
        let bytes = bytes
        if bytes.allSatisfy({ $0 == 0 }) { return .unspecified }
        return switch (bytes.count, bytes[0], bytes[1]) {
        case (4, 127, _): .loopback
        case (16, 0, 0) where bytes.drop { $0 == 0 } == [1]: .loopback
        case (4, 10, _), (4, 172, 16...31), (4, 192, 168), (4, 169, 254), (16, 0xFC...0xFD, _), (16, 0xFE, 0x80...0xBF):
            .local
        default: .global
        }
    }

    /// A socket that is bound here, and not yet listening.
    public func bound() throws(Failure) -> Int32 {
        let descriptor = socket(info.pointee.ai_family, streamSocket, 0)
        setOption(descriptor, SOL_SOCKET, SO_REUSEADDR, to: 1)
        guard bind(descriptor, info.pointee.ai_addr, info.pointee.ai_addrlen) == 0 else {
            defer { close(descriptor) }
            throw Failure(errno == EADDRINUSE ? "the port is busy" : OS.lastError)
        }
        return descriptor
    }

    /// Binds for a moment, to learn whether a server could listen here. Returns the port, chosen by the system for 0.
    func tryBinding() throws(Failure) -> Int {
        let descriptor = try bound()
        defer { close(descriptor) }
        // The port is at the same place in IPv4 and IPv6 addresses.
        var bound = sockaddr_in6()
        var size = socklen_t(MemoryLayout<sockaddr_in6>.size)
        withUnsafeMutablePointer(to: &bound) { pointer in
            pointer.withMemoryRebound(to: sockaddr.self, capacity: 1) { _ = getsockname(descriptor, $0, &size) }
        }
        return Int(UInt16(bigEndian: bound.sin6_port))
    }
}

/// A loopback port that is free just now: `preferred` if it is, or else any.
package func freePort(preferring preferred: Int = 0) -> Int? {
    [preferred, 0].lazy.compactMap { try? SocketAddress(NetworkAddress(host: "127.0.0.1", port: $0))?.tryBinding() }
        .first
}
