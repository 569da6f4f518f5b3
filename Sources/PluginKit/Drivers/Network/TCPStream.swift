import Glibc
import HubCore

/// A socket on the hub's loop.
final class TCPStream: ByteStream {
    /// One event takes no more than this, so that a device which floods the hub gets only its turn among the others.
    private static let mostAtOnce = 4096
    private static let mostUnsent = 256 * 1024

    var onBytes: ([UInt8]) -> Void = { _ in }
    var onLoss: (Failure) -> Void = { _ in }
    private let io: HostIO
    private var descriptor: Int32?
    private var unsent: [UInt8] = []
    /// Whether a thread has bytes to send, which nothing may overtake.
    private var isHeld = false
    private var waitsForRoom = false

    init(_ descriptor: Int32, io: HostIO) {
        self.descriptor = descriptor
        self.io = io
        _ = fcntl(descriptor, F_SETFL, O_NONBLOCK)
        watch(descriptor)
    }

    func send(_ bytes: [UInt8], after delay: Duration) {
        guard let descriptor else { return }
        guard delay > .zero, unsent.isEmpty, !isHeld, case let copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0), copy >= 0
        else {
            unsent += bytes
            return unsent.count > Self.mostUnsent ? lose(Failure("it does not read what the hub sends")) : flush()
        }
        isHeld = true
        io.run { () throws(Failure) in
            usleep(UInt32(delay.seconds * 1e6))
            defer { Glibc.close(copy) }
            guard Glibc.send(copy, bytes, bytes.count, Int32(MSG_NOSIGNAL)) == bytes.count else {
                throw Failure("the connection broke: \(OS.lastError)")
            }
        } then: { [self] result in
            isHeld = false
            if case .failure(let failure) = result { lose(failure) } else { flush() }
        }
    }

    func close(discarding: Bool) {
        guard let descriptor = exchange(&descriptor, with: nil) else { return }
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
            if waitsForRoom { flush() }
            read()
        }
    }

    private func flush() {
        guard let descriptor, !isHeld, !unsent.isEmpty else { return }
        let count = Glibc.send(descriptor, unsent, unsent.count, Int32(MSG_NOSIGNAL))
        guard count >= 0 || errno == EAGAIN else { return lose(Failure("the connection broke: \(OS.lastError)")) }
        unsent.removeFirst(max(0, count))
        if exchange(&waitsForRoom, with: !unsent.isEmpty) != waitsForRoom { watch(descriptor) }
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
