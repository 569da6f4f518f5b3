import Glibc

/// A numeric IP address and a port.
package final class SocketAddress {
    private let info: UnsafeMutablePointer<addrinfo>

    package init?(_ address: NetworkAddress) {
        var hints = addrinfo()
        hints.ai_flags = AI_NUMERICHOST
        var found: UnsafeMutablePointer<addrinfo>?
        guard getaddrinfo(address.host, String(address.port), &hints, &found) == 0, let found else { return nil }
        info = found
    }

    deinit { freeaddrinfo(info) }

    /// A socket that is bound here, and not yet listening.
    package func bound() throws(Failure) -> Int32 {
        let descriptor = socket(info.pointee.ai_family, streamSocket, 0)
        setOption(descriptor, SOL_SOCKET, SO_REUSEADDR, to: 1)
        guard bind(descriptor, info.pointee.ai_addr, info.pointee.ai_addrlen) == 0 else {
            defer { close(descriptor) }
            throw Failure(errno == EADDRINUSE ? "the port is busy" : systemError)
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
