import Glibc

/// The bytes that wait for a socket. Small ones are gathered for one write, and large ones are never copied.
struct Outbox {
    private static let smallBytes = 16 << 10

    private(set) var count = 0
    private var chunks: ArraySlice<[UInt8]> = []
    /// How many of the chunks may be written, and how much of the first one has been.
    private var released = 0
    private var written = 0

    var hasReleased: Bool { released > 0 }

    mutating func add(_ bytes: [UInt8]) {
        guard bytes.count > Self.smallBytes else { return bytes.withUnsafeBufferPointer { add(copyOf: $0) } }
        count += bytes.count
        chunks.append(bytes)
    }

    mutating func add(copyOf bytes: UnsafeBufferPointer<UInt8>) {
        if chunks.count == released || chunks[chunks.endIndex - 1].count > Self.smallBytes {
            chunks.append([])
            chunks[chunks.endIndex - 1].reserveCapacity(1000)
        }
        count += bytes.count
        chunks[chunks.endIndex - 1].append(contentsOf: bytes)
    }

    /// Lets all that has been added so far be written.
    mutating func release() { released = chunks.count }

    /// Writes what the socket takes at once. After an error the bytes are given up, and a read finds the end.
    mutating func write(to socket: Int32) {
        while released > 0, let chunk = chunks.first {
            let flags = Int32(MSG_NOSIGNAL | MSG_DONTWAIT | (released > 1 ? MSG_MORE : 0))
            var taken = chunk[written...].withUnsafeBytes { send(socket, $0.baseAddress, $0.count, flags) }
            if taken < 0 { taken = errno == EAGAIN || errno == EINTR ? 0 : chunk.count - written }
            count -= taken
            written += taken
            guard written == chunk.count else { return }
            // A slice would hold on to the chunk that it has passed.
            chunks[chunks.startIndex] = []
            if chunks.count == 1 { chunks.removeAll(keepingCapacity: true) } else { chunks.removeFirst() }
            released -= 1
            written = 0
        }
    }
}
