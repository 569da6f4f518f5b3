import Glibc

/// The service manager's protocol, which is one datagram for each piece of news. Without systemd it does nothing.
///
/// libsystemd would bring six further libraries into memory for that, and systemd's manual invites programs to do without.
enum Systemd {
    static func tell(_ news: String) {
        guard var path = OS.variable("NOTIFY_SOCKET").map({ Array($0.utf8) }), (2..<108).contains(path.count) else {
            return
        }
        // An @ stands for the zero with which the name of an abstract socket starts.
        if path[0] == UInt8(ascii: "@") { path[0] = 0 }
        let address = withUnsafeBytes(of: sa_family_t(AF_UNIX), Array.init) + path
        let descriptor = socket(AF_UNIX, Int32(SOCK_DGRAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        defer { close(descriptor) }
        _ = address.withUnsafeBytes {
            sendto(
                descriptor, news, news.utf8.count, 0, $0.baseAddress?.assumingMemoryBound(to: sockaddr.self),
                socklen_t($0.count))
        }
    }

    /// Says that the hub is ready, and feeds the watchdog from the loop, so that a loop that hangs is restarted.
    static func keepInformed(from loop: EventLoop) {
        tell("READY=1")
        guard let microseconds = OS.variable("WATCHDOG_USEC").flatMap({ Int($0) }), microseconds > 0,
            OS.variable("WATCHDOG_PID").map({ $0 == "\(getpid())" }) != false
        else { return }
        let timer = loop.timer()
        func feed() {
            tell("WATCHDOG=1")
            timer.start(after: .microseconds(microseconds / 3), feed)
        }
        feed()
    }
}
