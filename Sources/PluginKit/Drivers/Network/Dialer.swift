import HubCore

/// A connection to a device. Each of its handlers runs as one event of the hub.
public protocol ByteStream: AnyObject {
    var onBytes: ([UInt8]) -> Void { get set }
    /// Called once, if the connection ends without `close`.
    var onLoss: (Failure) -> Void { get set }

    /// Sends what `make` gives, after a delay that no stalled loop can stretch. So `make` may run on another thread.
    ///
    /// The bytes are made only as they go out, since those of an encrypted connection are good only in their order.
    func send(after delay: Duration, _ make: @escaping @Sendable () -> [UInt8])
    /// Ends the connection. With `discarding`, what has not reached the device yet never will.
    func close(discarding: Bool)
}

/// Opens connections to devices. A test or a simulation provides one as a service, in place of the real network.
///
///     Dialer.of(hub)?.connect(NetworkAddress(host: "garage.local", port: 6053)) { result in … }
public struct Dialer {
    public typealias Answer = (Result<any ByteStream, Failure>) -> Void

    public let connect: (NetworkAddress, _ then: @escaping Answer) -> Void

    public init(connect: @escaping (NetworkAddress, _ then: @escaping Answer) -> Void) { self.connect = connect }

    /// Returns nil where the hub may touch no network, and nothing stands in for one. Ask once all plugins are made.
    public static func of(_ hub: Context) -> Dialer? {
        hub.services.all(Dialer.self).first
            ?? hub.io.map { io in
                Dialer { address, then in
                    io.run { () throws(Failure) in
                        try OS.connectTCP(host: address.host, port: address.port, patience: .seconds(10))
                    } then: { result in
                        then(result.map { TCPStream($0, io: io) })
                    }
                }
            }
    }
}
