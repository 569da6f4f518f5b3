import CLinux
import FoundationEssentials
import Glibc

protocol HubClock: AnyObject {
    var uptime: Duration { get }
    /// The date at which `uptime` was zero, as the wall clock now has it.
    var origin: Date { get }
    /// An id that differs each time that the machine boots.
    var bootID: String { get }
    var timeSinceBoot: Duration { get }
    /// Whether a time server keeps the wall clock right.
    var isSynchronized: Bool { get }
}

final class SystemClock: HubClock {
    var uptime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }

    var origin: Date { Date() - uptime.seconds }
    var bootID: String { (try? String(contentsOfFile: "/proc/sys/kernel/random/boot_id", encoding: .utf8)) ?? "" }
    var timeSinceBoot: Duration { uptime }
    var isSynchronized: Bool { Self.isSynchronized }

    static var isSynchronized: Bool {
        var state = timex()
        return ![TIME_ERROR, -1].contains(adjtimex(&state))
    }
}

final class VirtualClock: HubClock {
    var uptime = Duration.zero
    var origin: Date
    var bootedAt: Duration?
    var isSynchronized = true

    var bootID: String { bootedAt.map { "\($0)" } ?? "" }
    var timeSinceBoot: Duration { uptime - (bootedAt ?? .zero) }

    init(start: Date) { origin = start }
}
