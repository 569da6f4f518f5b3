import CLinux
import FoundationEssentials
import Glibc

protocol HubClock: AnyObject {
    var uptime: Duration { get }
    /// The date at which `uptime` was zero, as the wall clock now has it.
    var origin: Date { get }
    /// Differs each time that the machine boots.
    var bootID: String { get }
    /// The machine has only just booted, and no time server has answered yet.
    var awaitsTimeServer: Bool { get }
}

final class SystemClock: HubClock {
    var uptime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }

    var origin: Date { Date() - uptime.seconds }
    var bootID: String { (try? String(contentsOfFile: "/proc/sys/kernel/random/boot_id", encoding: .utf8)) ?? "" }
    var awaitsTimeServer: Bool { uptime < .seconds(600) && !Self.isSynchronized }

    static var isSynchronized: Bool {
        var state = timex()
        return ![TIME_ERROR, -1].contains(adjtimex(&state))
    }
}

final class VirtualClock: HubClock {
    var uptime = Duration.zero
    var origin: Date
    var bootID = ""
    var awaitsTimeServer = false

    init(start: Date) { origin = start }
}
