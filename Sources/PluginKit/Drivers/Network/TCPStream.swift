import Glibc
import HubCore
import Synchronization

/// A socket on the hub's loop.
final class TCPStream: ByteStream {
    /// One event takes no more than this, so that a device which floods the hub gets only its turn among the others.
    private static let mostAtOnce = 4096
    private static let mostUnsent = 256 * 1024

    var onBytes: ([UInt8]) -> Void = { _ in }
    var onLoss: (Failure) -> Void = { _ in }
    private let io: HostIO
    private var descriptor: Int32?
    private let outbox: Outbox
    private var waitsForRoom = false

    /// The sending half, which the loop shares with the threads that wait out a delay.
    private final class Outbox: Sendable {
        let state: Mutex<(descriptor: Int32?, unsent: [UInt8])>

        init(_ descriptor: Int32) { state = Mutex((descriptor, [])) }

        /// Returns how many bytes the socket had no room for.
        func send(_ make: () -> [UInt8]) -> Result<Int, Failure> {
            state.withLock { state in
                guard let descriptor = state.descriptor else { return .success(0) }
                state.unsent += make()
                guard !state.unsent.isEmpty else { return .success(0) }
                let count = Glibc.send(descriptor, state.unsent, state.unsent.count, Int32(MSG_NOSIGNAL))
                guard count >= 0 || errno == EAGAIN else {
                    return .failure(Failure("the connection broke: \(OS.lastError)"))
                }
                state.unsent.removeFirst(max(0, count))
                return .success(state.unsent.count)
            }
        }
    }

    init(_ descriptor: Int32, io: HostIO) {
        self.descriptor = descriptor
        self.io = io
        outbox = Outbox(descriptor)
        _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
        watch(descriptor)
    }

    func send(after delay: Duration, _ make: @escaping @Sendable () -> [UInt8]) {
        guard delay > .zero else { return follow(outbox.send(make)) }
        io.run { [outbox] () throws(Failure) in
            usleep(UInt32(delay.seconds * 1e6))
            return try outbox.send(make).get()
        } then: { [self] in
            follow($0)
        }
    }

    func close(discarding: Bool) {
        guard let descriptor = exchange(&descriptor, with: nil) else { return }
        outbox.state.withLock { $0 = (nil, []) }
        var usual = linger(l_onoff: 0, l_linger: 0)
        if !discarding { setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &usual, socklen_t(MemoryLayout<linger>.size)) }
        io.unwatch(descriptor)
        Glibc.close(descriptor)
        onBytes = { _ in }
        onLoss = { _ in }
    }

    /// The loop asks a writer for its wishes in each round, so the stream is one only while it must wait.
    private func watch(_ descriptor: Int32) {
        io.watch(descriptor, wantsToWrite: waitsForRoom ? { true } : nil) { [self] in
            if waitsForRoom { follow(outbox.send { [] }) }
            read()
        }
    }

    private func follow(_ sending: Result<Int, Failure>) {
        guard let descriptor else { return }
        switch sending {
        case .failure(let failure): lose(failure)
        case .success(Self.mostUnsent...): lose(Failure("it does not read what the hub sends"))
        case .success(let unsent): if exchange(&waitsForRoom, with: unsent > 0) != waitsForRoom { watch(descriptor) }
        }
    }

    private func read() {
        guard let bytes = descriptor.flatMap({ OS.readSome(from: $0, upTo: Self.mostAtOnce) }) else { return }
        if bytes.isEmpty { lose(Failure("the connection has ended")) } else { onBytes(bytes) }
    }

    private func lose(_ failure: Failure) {
        let tell = onLoss
        close(discarding: true)
        tell(failure)
    }
}
