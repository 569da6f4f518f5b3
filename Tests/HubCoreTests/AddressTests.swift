import HubCore
import Testing

@Test(
    arguments: [
        ("127.0.0.1", .loopback), ("127.9.9.9", .loopback), ("::1", .loopback), ("0:0:0:0:0:0:0:1", .loopback),
        ("::ffff:127.0.0.1", .loopback), ("::ffff:7f00:1", .loopback), ("0.0.0.0", .unspecified), ("::0", .unspecified),
        ("10.1.2.3", .local), ("172.31.0.1", .local), ("192.168.1.9", .local), ("169.254.1.1", .local),
        ("FD12::1", .local), ("fc00::1", .local), ("fe80::1", .local), ("::ffff:10.0.0.1", .local),
        ("172.32.0.1", .global), ("100.0.0.1", .global), ("fd::1", .global), ("2001:db8::1", .global),
        ("127.example.org", nil),
    ] as [(String, SocketAddress.Scope?)])
func anAddressIsJudgedByItsBytes(host: String, scope: SocketAddress.Scope?) {
    #expect(SocketAddress(NetworkAddress(host: host, port: 1))?.scope == scope)
}
