import FoundationEssentials
import Glibc

/// What drivers need from Linux.
public enum OS {
    /// Why the last system call failed.
    public static var lastError: String { String(cString: strerror(errno)) }

    /// This machine's name, without its domain.
    public static var hostName: String { String(ProcessInfo.processInfo.hostName.lowercased().prefix { $0 != "." }) }

    /// The value of an environment variable.
    package static func variable(_ name: String) -> String? { getenv(name).map { String(cString: $0) } }

    /// Returns bytes from the kernel's generator, for use off the loop. On the loop, use ``Context/randomBytes(_:)``,
    /// which also works in tests.
    public static func randomBytes(_ count: Int) -> [UInt8] { (0..<count).map { _ in .random(in: .min ... .max) } }

    /// Reads the bytes that are waiting. The result is empty at the end or on an error, and nil if a descriptor that
    /// does not block has nothing yet.
    public static func readSome(from descriptor: Int32, upTo most: Int = 65536) -> [UInt8]? {
        var count = 0
        let bytes = [UInt8](unsafeUninitializedCapacity: most) { buffer, filled in
            count = read(descriptor, buffer.baseAddress, most)
            filled = max(0, count)
        }
        return count < 0 && errno == EAGAIN ? nil : bytes
    }

    /// Opens a TCP connection, which blocks. On the socket, reading and unconfirmed data time out after `patience`, and
    /// closing discards what is unsent.
    public static func connectTCP(host: String, port: Int, patience: Duration) throws(Failure) -> Int32 {
        var (hints, found): (addrinfo, UnsafeMutablePointer<addrinfo>?) = (addrinfo(), nil)
        hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
        guard getaddrinfo(host, String(port), &hints, &found) == 0, let found else {
            let advice = host.hasSuffix(".local") ? ". Such a name needs the packages avahi-daemon and libnss-mdns" : ""
            throw Failure("the host \(host) is not known\(advice)")
        }
        defer { freeaddrinfo(found) }
        let milliseconds = Int(patience / .milliseconds(1))
        var timeout = timeval(tv_sec: milliseconds / 1000, tv_usec: milliseconds % 1000 * 1000)
        var abort = linger(l_onoff: 1, l_linger: 0)
        var cause = ""
        for address in sequence(first: found.pointee, next: { $0.ai_next?.pointee }) {
            let descriptor = socket(address.ai_family, streamSocket, 0)
            for option in [SO_RCVTIMEO, SO_SNDTIMEO] {
                setsockopt(descriptor, SOL_SOCKET, option, &timeout, socklen_t(MemoryLayout<timeval>.size))
            }
            setsockopt(descriptor, SOL_SOCKET, SO_LINGER, &abort, socklen_t(MemoryLayout<linger>.size))
            setOption(descriptor, Int32(IPPROTO_TCP), TCP_NODELAY, to: 1)
            setOption(descriptor, Int32(IPPROTO_TCP), TCP_USER_TIMEOUT, to: Int32(milliseconds))
            if connect(descriptor, address.ai_addr, address.ai_addrlen) == 0 { return descriptor }
            cause = errno == EINPROGRESS ? "no answer" : OS.lastError
            close(descriptor)
        }
        throw Failure("cannot connect to \(host):\(port): \(cause). Check the host and the port")
    }

    /// Writes a file that is not there yet.
    package static func createFile(_ path: String, _ text: String, mode: mode_t) throws {
        let file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
        defer { close(file) }
        guard file >= 0, fchmod(file, mode) == 0, writeWhole(text, to: file), fsync(file) == 0 else {
            throw Failure("Cannot write \(path): \(lastError).")
        }
    }

    /// Runs `work` on a new thread. Returns false if the system has none to give.
    public static func runOnThread(_ work: @escaping @Sendable () -> Void) -> Bool {
        let job = Unmanaged.passRetained(Job(work))
        var thread = pthread_t()
        guard pthread_create(&thread, nil, runJob, job.toOpaque()) == 0 else {
            job.release()
            return false
        }
        pthread_detach(thread)
        return true
    }

}

private final class Job {
    let run: @Sendable () -> Void

    init(_ run: @escaping @Sendable () -> Void) { self.run = run }
}

private func runJob(_ job: UnsafeMutableRawPointer?) -> UnsafeMutableRawPointer? {
    if let job { Unmanaged<Job>.fromOpaque(job).takeRetainedValue().run() }
    return nil
}
