import CSystemd

/// The service manager's protocol. Without systemd it does nothing.
enum Systemd {
    static func tell(_ news: String) { sd_notify(0, news) }

    /// Says that the hub is ready, and feeds the watchdog from the loop, so that a loop that hangs is restarted.
    static func keepInformed(from loop: EventLoop) {
        tell("READY=1")
        var microseconds: UInt64 = 0
        guard sd_watchdog_enabled(0, &microseconds) > 0 else { return }
        let timer = loop.timer()
        func feed() {
            tell("WATCHDOG=1")
            timer.start(after: .microseconds(microseconds / 3), feed)
        }
        feed()
    }
}
