import FoundationEssentials
import Glibc

protocol HubClock: AnyObject {
    var uptime: Duration { get }
    /// The date at which `uptime` was zero, as the wall clock now has it.
    var origin: Date { get }
}

final class SystemClock: HubClock {
    var uptime: Duration {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return .seconds(time.tv_sec) + .nanoseconds(time.tv_nsec)
    }

    var origin: Date { Date() - uptime.seconds }
}

final class VirtualClock: HubClock {
    var uptime = Duration.zero
    var origin: Date

    init(start: Date) { origin = start }
}
